package release

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/rulith-dev/rulith/internal/blockgzip"
	"github.com/rulith-dev/rulith/manifest"
)

const (
	// A tar may spend this much on headers and padding, and tarEntryOverhead more
	// for each entry. Without a bound they would be a bomb that no size declares.
	tarOverhead      = 16 << 20
	tarEntryOverhead = 4 << 10
	// maxZipIndex and maxZipEntries bound the memory that a zip's list of names can take.
	maxZipIndex   = 64 << 20
	maxZipEntries = 2*manifest.MaxFiles + 2
)

var errUnknownFormat = errors.New("is not a .tar.gz, .tar or .zip archive")

// meter is an archive's bytes, counted as they are read.
type meter struct {
	ctx        context.Context
	data       io.ReaderAt
	size, done int64
	progress   Progress
	watch      func(read []byte) error // if set, may refuse each read
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.data.ReadAt(p, offset)
	m.done += int64(n)
	m.progress(min(m.done, m.size), m.size)
	if m.watch != nil {
		if err := m.watch(p[:n]); err != nil {
			return 0, err
		}
	}
	return n, err
}

// readEntries tells the format by content, because downloads get renamed.
func readEntries(archive *meter, each func(entry) error) error {
	stream := bufio.NewReaderSize(io.NewSectionReader(archive, 0, archive.size), 128<<10)
	head, err := stream.Peek(512)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(head) == 512 && string(head[257:262]) == "ustar":
		return readTar(archive, stream, each)
	case blockgzip.Marked(head):
		return readTar(archive, blockgzip.NewReader(stream), each)
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		inflated, err := gzip.NewReader(stream)
		if err != nil {
			return err
		}
		return readTar(archive, inflated, each)
	case bytes.HasPrefix(head, []byte("PK")):
		return readZip(archive, each)
	case len(head) == 0:
		return io.ErrUnexpectedEOF
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")):
		return fmt.Errorf("%w: it looks like a web page", errUnknownFormat)
	}
	return errUnknownFormat
}

// counter counts the bytes that are read through it.
type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

func readTar(archive *meter, stream io.Reader, each func(entry) error) error {
	yield := &counter{Reader: stream}
	// Empty gzip members and deflate blocks take time, and yield nothing to count.
	archive.watch = func([]byte) error {
		if archive.done > 2*yield.n+tarOverhead {
			return tooMuchPadding()
		}
		return nil
	}
	budget := &io.LimitedReader{R: yield, N: tarOverhead}
	members := tar.NewReader(budget)
	for {
		header, err := members.Next()
		ended := errors.Is(err, io.EOF)
		if ended {
			// gzip's checksum comes after the last entry. What follows that is
			// padding, which bsdtar adds when it writes to a pipe.
			if inflated, ok := stream.(*gzip.Reader); ok {
				inflated.Multistream(false)
			}
			if _, err = io.Copy(io.Discard, budget); errors.Is(err, gzip.ErrHeader) {
				err = nil
			}
		}
		switch {
		case budget.N <= 0:
			return tooMuchPadding()
		case ended, err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		case header.Typeflag == tar.TypeXGlobalHeader: // git archive's commit id
			continue
		}
		left := budget.N
		budget.N = math.MaxInt64 // the entry's size bounds its content
		if err := each(entry{header.Name, tarMode(header), header.Size, members}); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, members); err != nil {
			return err
		}
		budget.N = left + tarEntryOverhead
	}
}

func tooMuchPadding() error {
	return pastLimit("it has over %d MiB of headers or padding", tarOverhead>>20)
}

func tarMode(header *tar.Header) fs.FileMode {
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		return fs.FileMode(header.Mode).Perm()
	case tar.TypeDir:
		return fs.ModeDir
	case tar.TypeSymlink, tar.TypeLink:
		return fs.ModeSymlink
	case tar.TypeChar, tar.TypeBlock:
		return fs.ModeDevice
	case tar.TypeFifo:
		return fs.ModeNamedPipe
	}
	return fs.ModeIrregular
}

func readZip(archive *meter, each func(entry) error) error {
	// Package zip reads the whole index at once, whatever count the archive declares.
	entries := 0
	archive.watch = func(read []byte) error {
		if entries += bytes.Count(read, []byte("PK\x01\x02")); entries > maxZipEntries {
			return pastLimit("it holds more than %d files or folders", manifest.MaxFiles)
		}
		if archive.done > maxZipIndex {
			return pastLimit("its list of names is larger than %d MiB", maxZipIndex>>20)
		}
		return nil
	}
	index, err := zip.NewReader(archive, archive.size)
	archive.watch, archive.done = nil, 0
	if errors.Is(err, zip.ErrFormat) {
		return io.ErrUnexpectedEOF // its index is the last thing in a zip
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	if err := checkZipSizes(index, archive.size); err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(nil, 64<<10)
	inflater := flate.NewReader(buffered)
	index.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		buffered.Reset(r)
		_ = inflater.(flate.Resetter).Reset(buffered, nil) // fails only for a dictionary
		return inflater
	})
	members, err := zipMembers(index)
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := readZipMember(member, each); err != nil {
			return err
		}
	}
	return nil
}

// checkZipSizes bounds the compressed bytes that will be read, as readTar does.
func checkZipSizes(index *zip.Reader, size int64) error {
	left, padding := uint64(size), uint64(0)
	for _, f := range index.File {
		if f.CompressedSize64 > left {
			return errors.New("its entries overlap, or reach past its end")
		}
		left -= f.CompressedSize64
		padding += f.CompressedSize64 - min(f.CompressedSize64, 2*f.UncompressedSize64+tarEntryOverhead)
	}
	if padding > tarOverhead {
		return tooMuchPadding()
	}
	return nil
}

// zipMembers puts the manifest and its signature first, which a zip allows, so
// that a stranger's archive is refused before it is unpacked.
func zipMembers(index *zip.Reader) ([]*zip.File, error) {
	var papers, others []*zip.File
	var declared tally
	depth := 1
	for _, f := range index.File {
		f.Name = strings.ReplaceAll(f.Name, `\`, "/") // as Windows PowerShell writes them
		if isPaper(path.Clean(f.Name)) {
			depth = 0
		}
	}
	for _, f := range index.File {
		switch name := path.Clean(f.Name); {
		case strings.HasPrefix(f.Name, "__MACOSX/"): // the Finder's own notes
		case isPaper(path.Base(name)) && strings.Count(name, "/") == depth:
			papers = append(papers, f)
		case f.Mode().IsDir():
			others = append(others, f)
		default:
			if err := declared.addFile(f.Name, int64(f.UncompressedSize64)); err != nil {
				return nil, err
			}
			others = append(others, f)
		}
	}
	return slices.Concat(papers, others), nil
}

func readZipMember(member *zip.File, each func(entry) error) error {
	if member.Flags&1 != 0 {
		return fmt.Errorf("%w that can be read: %s needs a password", errUnknownFormat, member.Name)
	}
	content, err := member.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", member.Name, err)
	}
	defer content.Close()
	if err := each(entry{member.Name, member.Mode(), int64(member.UncompressedSize64), content}); err != nil {
		return err
	}
	// Only a read at the end checks the member's length and checksum.
	if _, err := content.Read(make([]byte, 1)); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", member.Name, err)
	}
	return nil
}
