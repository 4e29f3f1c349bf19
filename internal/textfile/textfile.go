// Package textfile reads files as people really save them: with a byte order
// mark, with CRLF line ends, or in the UTF-16 that Windows shells write.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf16"
	"unicode/utf8"
)

// Read returns the file as UTF-8 with LF line ends and no byte order mark. It
// reads no more than limit bytes. Every error is an *fs.PathError.
func Read(path string, limit int64) ([]byte, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		err = fmt.Errorf("it is larger than the limit of %s", Size(limit))
	} else {
		data, err = Decode(data)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, nil
}

// Size spells a limit as the manual does.
func Size(limit int64) string {
	switch {
	case limit%(1<<30) == 0:
		return fmt.Sprintf("%d GiB", limit>>30)
	case limit%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", limit>>20)
	}
	return fmt.Sprintf("%d KiB", limit>>10)
}

// Decode is Read for bytes that are already in memory.
func Decode(data []byte) ([]byte, error) {
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return nil, errors.New("it is UTF-16 that ends in the middle of a character; save it as UTF-8")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	// TrimLeft alone would make nil of an empty file, which callers take for a missing one.
	data = data[len(data)-len(bytes.TrimLeft(data, "\ufeff")):]
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return data, nil
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(data[i:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			line, column := Position(data, i)
			return nil, fmt.Errorf("line %d, column %d is neither UTF-8 nor UTF-16 text; save the file as UTF-8", line, column)
		}
		i += size
	}
}

// Without a mark, UTF-16 shows in its first character: every format that
// Rulith reads starts with ASCII.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// Position is the line and column, both from 1, of the byte at offset.
func Position(text []byte, offset int) (line, column int) {
	before := text[:min(max(offset, 0), len(text))]
	start := bytes.LastIndexByte(before, '\n') + 1
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[start:]) + 1
}
