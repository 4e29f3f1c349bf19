// Package blockgzip is gzip that several cores can inflate at once, since one
// core inflating is most of an install's time.
//
// The stream is a row of ordinary gzip members, which any gzip reads. Each holds
// at most blockSize bytes, and gives its own length in an extra field.
package blockgzip

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime"

	"github.com/klauspost/compress/gzip"
)

const (
	blockSize = 1 << 20
	// maxMember allows for data that does not compress.
	maxMember = blockSize + blockSize/16
	// extraField is its id, RL, and the length of the four bytes that follow.
	extraField = "RL\x04\x00"
	lengthAt   = 16
	headerSize = lengthAt + 4
)

// Marked says whether head is the start of such a member.
func Marked(head []byte) bool {
	return len(head) >= headerSize && string(head[:4]) == "\x1f\x8b\x08\x04" && string(head[10:lengthAt]) == "\x08\x00"+extraField
}

// Writer compresses. The same input gives the same bytes.
type Writer struct {
	to            io.Writer
	deflate       *gzip.Writer
	block, member bytes.Buffer
}

// NewWriter writes to to. Close writes the last member.
func NewWriter(to io.Writer) *Writer { return &Writer{to: to, deflate: gzip.NewWriter(nil)} }

func (w *Writer) Write(p []byte) (int, error) {
	for done := 0; ; {
		n, _ := w.block.Write(p[done:min(len(p), done+blockSize-w.block.Len())])
		if done += n; done == len(p) {
			return done, nil
		}
		if err := w.writeMember(); err != nil {
			return done, err
		}
	}
}

// Close does not close the writer below.
func (w *Writer) Close() error { return w.writeMember() }

func (w *Writer) writeMember() error {
	w.deflate.Reset(&w.member)
	w.deflate.Extra = []byte(extraField + "\x00\x00\x00\x00")
	_, err := w.block.WriteTo(w.deflate)
	if err = errors.Join(err, w.deflate.Close()); err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(w.member.Bytes()[lengthAt:], uint32(w.member.Len()))
	_, err = w.member.WriteTo(w.to)
	return err
}

// Reader inflates a few members ahead of its caller. It needs no closing, and
// its errors are gzip's. Whatever follows that is no such member is gzip.ErrHeader.
type Reader struct {
	from  io.Reader
	ahead []*block
	spare *block
	ended error // why there is no member after those ahead
}

type block struct {
	member, content, unread []byte
	inflater                gzip.Reader
	err                     error
	done                    chan struct{}
}

// NewReader reads a stream whose start is Marked.
func NewReader(from io.Reader) *Reader { return &Reader{from: from} }

func (r *Reader) Read(p []byte) (int, error) {
	for {
		for r.ended == nil && len(r.ahead) < 2*min(runtime.GOMAXPROCS(0), 3) {
			r.ended = r.startNext()
		}
		if len(r.ahead) == 0 {
			return 0, r.ended
		}
		b := r.ahead[0]
		if <-b.done; b.err != nil {
			return 0, b.err
		}
		if len(b.unread) > 0 {
			n := copy(p, b.unread)
			b.unread = b.unread[n:]
			return n, nil
		}
		r.ahead, r.spare = r.ahead[1:], b
	}
}

func (r *Reader) startNext() error {
	var header [headerSize]byte
	if _, err := io.ReadFull(r.from, header[:]); err != nil {
		return err
	}
	length := binary.LittleEndian.Uint32(header[lengthAt:])
	if !Marked(header[:]) || length <= headerSize || length > maxMember {
		return gzip.ErrHeader
	}
	b := r.spare
	if r.spare = nil; b == nil {
		// One byte more, to notice a member that holds too much.
		b = &block{member: make([]byte, maxMember), content: make([]byte, blockSize+1)}
	}
	b.member, b.done = b.member[:length], make(chan struct{})
	copy(b.member, header[:])
	if _, err := io.ReadFull(r.from, b.member[headerSize:]); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	r.ahead = append(r.ahead, b)
	go func() {
		defer close(b.done)
		b.err = b.inflate()
	}()
	return nil
}

func (b *block) inflate() error {
	member := bytes.NewReader(b.member)
	if err := b.inflater.Reset(member); err != nil {
		return err
	}
	b.inflater.Multistream(false)
	var size, n int
	var err error
	for ; err == nil && size <= blockSize; size += n {
		n, err = b.inflater.Read(b.content[size:])
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if size > blockSize || member.Len() > 0 {
		// It is not what its header says, so another gzip would read something else.
		return gzip.ErrChecksum
	}
	b.unread = b.content[:size]
	return nil
}
