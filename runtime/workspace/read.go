package workspace

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/rulith-dev/rulith/internal/textfile"
)

// Content is a stretch of a file.
type Content struct {
	Text      string `json:"text"`
	Binary    bool   `json:"binary,omitempty"` // Text only names the kind of content
	Size      int64  `json:"size"`             // of the whole file
	Next      int64  `json:"next"`             // the offset at which to read on
	Truncated bool   `json:"truncated"`
}

// Read gives at most limit bytes from offset. A limit of 0, or past MaxRead, is MaxRead.
func (p Project) Read(path string, offset, limit int64) (_ Content, err error) {
	defer explain(&err, "read", path)
	if offset < 0 || limit < 0 {
		return Content{}, errors.New("the offset and the limit may not be negative")
	}
	at, err := p.reach(path)
	if err != nil {
		return Content{}, err
	}
	defer at.close()
	if at.file == nil {
		return Content{}, at.notAFile()
	}
	if !at.file.Mode().IsRegular() {
		return Content{}, errSpecial
	}
	// Without O_NONBLOCK, a FIFO put here meanwhile would never open.
	f, err := at.dir().OpenFile(at.rest[0], os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return Content{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || !os.SameFile(info, at.file) {
		return Content{}, errChanged
	}
	if hasOtherNames(f) {
		if err := p.judgeOtherNames(info); err != nil {
			return Content{}, err
		}
	}
	return excerpt(f, info.Size(), offset, min(cmp.Or(limit, MaxRead), MaxRead))
}

func excerpt(f io.ReaderAt, size, offset, limit int64) (Content, error) {
	offset = min(offset, size)
	if c, ok := wideExcerpt(f, size, offset, limit); ok {
		return c, nil
	}
	data, err := io.ReadAll(io.NewSectionReader(f, offset, limit))
	if err != nil {
		return Content{}, err
	}
	c := Content{Size: size, Next: offset + int64(len(data))}
	c.Truncated = c.Next < size
	if c.Truncated {
		// Leave a character that the limit split to the next read.
		for cut := 1; cut < min(utf8.UTFMax, len(data)); cut++ {
			if end := len(data) - cut; !utf8.FullRune(data[end:]) {
				data, c.Next = data[:end], c.Next-int64(cut)
				break
			}
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return Content{Text: "[binary content, not shown: " + http.DetectContentType(data) + "]", Binary: true, Size: size, Next: size}, nil
	}
	c.Text = strings.ToValidUTF8(string(data), "\ufffd")
	return c, nil
}

// wideExcerpt reads a stretch of UTF-16, which only the mark at the file's start gives away.
func wideExcerpt(f io.ReaderAt, size, offset, limit int64) (Content, bool) {
	mark := make([]byte, 2)
	_, _ = f.ReadAt(mark, 0) // a file too short for a mark has none
	if string(mark) != "\xff\xfe" && string(mark) != "\xfe\xff" {
		return Content{}, false
	}
	var order binary.ByteOrder = binary.LittleEndian
	if mark[0] == 0xfe {
		order = binary.BigEndian
	}
	offset &^= 1
	data, err := io.ReadAll(io.NewSectionReader(f, offset, max(limit&^1, 4)))
	if end := len(data) - 2; end > 0 && offset+int64(len(data)) < size {
		// Leave a surrogate pair or a CRLF that the limit split to the next read.
		if last := order.Uint16(data[end:]); last&0xfc00 == 0xd800 || last == '\r' {
			data = data[:end]
		}
	}
	text, undecodable := textfile.Decode(append(mark, data...))
	next := offset + int64(len(data))
	return Content{Text: string(text), Size: size, Next: next, Truncated: next < size}, err == nil && undecodable == nil
}
