// Package workspace reads, writes and lists the files of one open project.
// It runs outside the sandbox, beside commands that may be rearranging the
// project, so it holds each folder open on the way and judges the file that it
// really reaches. No link leads out, what the sandbox protects is protected,
// and nothing under a .git name is written. A refusal has the code fault.Refused.
package workspace

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/textfile"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

// The limits of one call.
const (
	MaxRead    = 256 << 10
	MaxWrite   = 8 << 20
	MaxEntries = 2000
)

// Project is an open project. Root is a real path.
type Project struct {
	Root   string
	Policy sandbox.Policy
}

// Content is a stretch of a file.
type Content struct {
	Text      string `json:"text"`
	Binary    bool   `json:"binary,omitempty"` // Text only names the kind of content
	Size      int64  `json:"size"`             // of the whole file
	Next      int64  `json:"next"`             // the offset at which to read on
	Truncated bool   `json:"truncated"`
}

// Listing is a folder's entries, by name.
type Listing struct {
	Entries   []Entry `json:"entries"`
	Truncated bool    `json:"truncated"`
}

// Entry is one name in a folder.
type Entry struct {
	Name string `json:"name"`
	Kind string `json:"kind"` // "file", "folder", "link" or "special"
	Size int64  `json:"size"` // of a file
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

// Write makes or replaces a file in one step, with any folders that it needs.
func (p Project) Write(path string, data []byte) (err error) {
	defer explain(&err, "write", path)
	if len(data) > MaxWrite {
		return errors.New("the content is larger than 8 MiB")
	}
	at, err := p.reach(path)
	if err != nil {
		return err
	}
	defer at.close()
	if err := p.judgeWrite(at.path()); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(split(path), gitName):
		return errGit
	case len(at.rest) == 0 || os.IsPathSeparator(path[len(path)-1]):
		return errFolder
	case at.file != nil && !at.file.Mode().IsRegular():
		return errSpecial
	case at.file != nil && at.file.Mode()&0o200 == 0:
		return errors.New("it is read-only")
	}
	for ; len(at.rest) > 1; at.rest = at.rest[1:] {
		if err := at.dir().Mkdir(at.rest[0], 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, err := at.dir().Lstat(at.rest[0])
		if err != nil {
			return err
		}
		if err := at.enter(at.rest[0], info); err != nil {
			return err
		}
	}
	return replace(at.dir(), at.rest[0], data, at.file)
}

// replace renames a new file into place, which never writes through a link of either kind.
func replace(dir *os.Root, name string, data []byte, old fs.FileInfo) error {
	temp := ".rulith-" + rand.Text()
	f, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permOf(old))
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && old != nil {
		err = f.Chmod(permOf(old)) // the umask may have taken bits away
	}
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

func permOf(old fs.FileInfo) fs.FileMode {
	if old == nil {
		return 0o666
	}
	return old.Mode().Perm()
}

// List names what a folder holds, less what is hidden. An empty path is the project itself.
func (p Project) List(path string) (_ Listing, err error) {
	defer explain(&err, "list", path)
	at, err := p.reach(path)
	if err != nil {
		return Listing{}, err
	}
	defer at.close()
	if at.file != nil {
		return Listing{}, errors.New("it is not a folder")
	}
	if len(at.rest) > 0 {
		return Listing{}, fs.ErrNotExist
	}
	f, err := at.dir().Open(".")
	if err != nil {
		return Listing{}, err
	}
	defer f.Close()
	names, err := f.Readdirnames(MaxEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return Listing{}, err
	}
	slices.Sort(names)
	list := Listing{Entries: []Entry{}, Truncated: len(names) > MaxEntries}
	for _, name := range names[:min(len(names), MaxEntries)] {
		if info, err := at.dir().Lstat(name); err == nil && p.Policy.CanRead(filepath.Join(at.path(), name)) {
			list.Entries = append(list.Entries, entry(name, info))
		}
	}
	return list, nil
}

func entry(name string, info fs.FileInfo) Entry {
	switch {
	case info.Mode().IsRegular():
		return Entry{Name: name, Kind: "file", Size: info.Size()}
	case info.IsDir():
		return Entry{Name: name, Kind: "folder"}
	case ondisk.IsLink(info):
		return Entry{Name: name, Kind: "link"}
	}
	return Entry{Name: name, Kind: "special"}
}

// refusal is why a path is off limits, as the end of a sentence about it.
type refusal string

func (r refusal) Error() string { return string(r) }

func explain(err *error, verb, path string) {
	if *err == nil {
		return
	}
	if why, ok := errors.AsType[refusal](*err); ok {
		*err = fault.New(fault.Refused, "refused: %.200q %w", path, why)
		return
	}
	*err = fault.New(fault.Failed, "cannot %s %.200q: %w", verb, path, fault.Bare(*err))
}
