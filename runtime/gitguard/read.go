package gitguard

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rulith-dev/rulith/internal/ondisk"
)

// Limits that no real repository meets, and that keep a hostile one from stalling a walk.
const (
	maxFile    = 1 << 20
	maxEntries = 4096
	maxSteps   = 50000
	maxLinks   = 40
)

var (
	errNotPlain = errors.New("it is not a plain file of at most 1 MiB")
	errCrowded  = errors.New("it holds more than 4096 entries")
)

// readFile never waits, as opening a FIFO otherwise would.
func readFile(path string) (string, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", errNotPlain
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if len(data) > maxFile {
		return "", errNotPlain
	}
	return string(data), err
}

func readDir(path string) ([]fs.DirEntry, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(maxEntries + 1)
	if len(entries) > maxEntries {
		return nil, errCrowded
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}

// readPointer is the path that a .git, commondir or gitdir file names, or "".
func readPointer(file, prefix string) string {
	text, _ := readFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), prefix)
	if !ok || target == "" || strings.ContainsRune(target, 0) {
		return ""
	}
	return from(filepath.Dir(file), target)
}

// from is filepath.Join without its cleaning, which is wrong for ".." after a link.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

func has(dir, name string) bool { return ondisk.Exists(filepath.Join(dir, name)) }

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// stamp changes when a file's content does, or when a folder is replaced.
func stamp(path string, info fs.FileInfo) string {
	if info.IsDir() {
		return identity(info)
	}
	if text, err := readFile(path); err == nil {
		return digest(text)
	}
	return identity(info) + " " + info.ModTime().UTC().String()
}
