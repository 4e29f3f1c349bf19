package worker

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"
)

// capture is a pipe from a command into a writer.
//
// An unisolated command can leave a job behind that holds the pipe open, so
// the end of the pipe is not the end of the command's output. A random mark,
// written after the command has ended, is.
type capture struct {
	file *os.File // for the command
	mark []byte
	done chan struct{}
}

func newCapture(into io.Writer) (*capture, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{file: w, mark: []byte("\x00" + rand.Text()), done: make(chan struct{})}
	go func() {
		defer r.Close()
		copyUntil(into, r, c.mark)
		close(c.done)
		// A job that was left behind would die of a pipe with no reader.
		_, _ = io.Copy(io.Discard, r)
	}()
	return c, nil
}

// finish returns once all that the command wrote has been passed on.
func (c *capture) finish() {
	_, _ = c.file.Write(c.mark)
	_ = c.file.Close()
	<-c.done
}

// copyUntil copies what comes before mark, whose first byte occurs in it only once.
func copyUntil(w io.Writer, r io.Reader, mark []byte) {
	// Most commands say little, so the buffer grows only for those that fill it.
	const small, large = 1 << 10, 64 << 10
	buffer, held := make([]byte, small), 0
	for {
		n, err := r.Read(buffer[held:])
		data := buffer[:held+n]
		if before, _, found := bytes.Cut(data, mark); found || err != nil {
			_, _ = w.Write(before)
			return
		}
		sure := len(data)
		if i := bytes.LastIndexByte(data, mark[0]); i >= 0 && bytes.HasPrefix(mark, data[i:]) {
			sure = i
		}
		_, _ = w.Write(data[:sure])
		if len(data) == small && len(buffer) == small {
			buffer = make([]byte, large)
		}
		held = copy(buffer, data[sure:])
	}
}

// excerpt keeps the head and the tail of what is written to it: a build names
// its first error at the top, and a test run its verdict at the bottom.
type excerpt struct {
	limit      int
	head, tail []byte
	total      int64
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	half := e.limit / 2
	n := min(half-len(e.head), len(p))
	e.head = append(e.head, p[:n]...)
	if e.tail = append(e.tail, p[n:]...); len(e.tail) > e.limit {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-half:]...)
	}
	return len(p), nil
}

func (e *excerpt) truncated() bool { return e.total > int64(e.limit) }

// String is valid UTF-8, and says where and how much was left out.
func (e *excerpt) String() string {
	if !e.truncated() {
		return validText(string(e.head) + string(e.tail))
	}
	head, tail := e.head[:wholeRunes(e.head)], e.tail[len(e.tail)-e.limit/2:]
	for i := 1; i < utf8.UTFMax && len(tail) > 0 && !utf8.RuneStart(tail[0]); i++ {
		tail = tail[1:]
	}
	return validText(fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, e.total-int64(len(head)+len(tail)), tail))
}

func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// wholeRunes is the length of p without a last character that is only begun.
func wholeRunes(p []byte) int {
	for i := len(p) - 1; i >= max(len(p)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}
