package pack

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

const (
	bufferBytes = 256 << 10
	maxReaders  = 8
)

var errChanged = errors.New("it changed while it was being packed")

// file is one regular file of the folder. list sets the first group of fields, readAll the second.
type file struct {
	path       string
	size       int64
	executable bool

	sha256 string
	secret string // why it should not be published
	err    error
}

// list finds the files that belong in the release. out is the archive's own path in the folder, if any.
func list(ctx context.Context, root *os.Root, out string, found *findings) (files []file, leftOut []string, err error) {
	names := manifest.ReservedNames(0)
	var total int64
	err = fs.WalkDir(root.FS(), ".", func(p string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			found.unreadable(p, err)
		case isLeftOut(p):
			leftOut = append(leftOut, p)
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case isArchive(p, out):
		case entry.Type()&fs.ModeSymlink != 0:
			target, _ := root.Readlink(p)
			found.add("link", p+" -> "+target, "a release holds no links: replace each with a copy (npm does so with --install-links)")
		case !entry.Type().IsRegular():
			found.add("special", p+": a device, pipe or socket", "a release holds regular files only: remove the others")
		case p == manifest.FileName || p == manifest.BundleName:
		default:
			if err := names.Add(p); err != nil {
				found.add("name", err.Error(), "rename files so that Linux, macOS and Windows can all store them")
			}
			info, err := entry.Info()
			if err != nil {
				found.unreadable(p, err)
				break
			}
			files = append(files, file{path: p, size: info.Size(), executable: info.Mode()&0o100 != 0})
			total += info.Size()
		}
		if len(files) > manifest.MaxFiles || total > manifest.MaxBytes {
			return fault.New(fault.Unverified, "with %s it passes the limit of %d files or %d GiB", p, manifest.MaxFiles, manifest.MaxBytes>>30).
				Hint("pack a folder that holds only what the release needs")
		}
		return ctx.Err()
	})
	if err == nil && len(files) == 0 {
		found.add("empty", "it holds no files", "give the folder that holds the release's files")
	}
	return files, leftOut, err
}

// pathInside is the slash-separated path of file in dir, or "" when it lies elsewhere.
// It compares folders by identity, since links and letter case give one folder many names.
func pathInside(dir, file string) string {
	top, err := os.Stat(dir)
	if err != nil || file == "" {
		return ""
	}
	parent, err := filepath.Abs(filepath.Dir(file))
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return ""
	}
	for rel := filepath.Base(file); ; rel, parent = filepath.Base(parent)+"/"+rel, filepath.Dir(parent) {
		if info, err := os.Stat(parent); err == nil && os.SameFile(info, top) {
			return rel
		}
		if parent == filepath.Dir(parent) {
			return ""
		}
	}
}

// readAll hashes each file and looks for secrets in those same bytes.
func readAll(ctx context.Context, root *os.Root, files []file) error {
	var next atomic.Int64
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxReaders) {
		readers.Go(func() {
			buffer := make([]byte, bufferBytes)
			var sniff sniffer
			for i := next.Add(1) - 1; i < int64(len(files)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				f := &files[i]
				sniff.reset()
				f.sha256, f.err = copyFile(ctx, &sniff, root, f.path, f.size, buffer)
				f.secret = sniff.verdict(f.path)
			}
		})
	}
	readers.Wait()
	return ctx.Err()
}

// copyFile copies a file that must still have the given size, and returns the SHA-256 of what it copied.
func copyFile(ctx context.Context, to io.Writer, root *os.Root, name string, size int64, buffer []byte) (string, error) {
	f, err := root.Open(filepath.FromSlash(name))
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	for ctx.Err() == nil {
		n, err := f.Read(buffer)
		size -= int64(n)
		switch {
		case size < 0, err == io.EOF && size > 0:
			return "", errChanged
		case err == io.EOF:
			return hex.EncodeToString(hash.Sum(nil)), nil
		case err != nil:
			return "", err
		}
		hash.Write(buffer[:n])
		if _, err := to.Write(buffer[:n]); err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

// isLeftOut reports whether p is npm's folder of links, or a version control
// system's store: that holds every secret ever committed, in a form that no search sees.
func isLeftOut(p string) bool {
	switch path.Base(p) {
	case ".git", ".hg", ".svn":
		return true
	case ".bin":
		return path.Base(path.Dir(p)) == "node_modules"
	}
	return false
}

// isArchive reports whether p is the archive, or the temporary file that a killed pack left beside it.
func isArchive(p, out string) bool {
	dir, name := path.Split(out)
	return out != "" && (p == out || strings.HasPrefix(p, dir+atomicfile.TempPrefix(name)))
}
