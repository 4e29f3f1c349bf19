package release

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

// readFolder checks a source that is a folder. Its signature comes first, so
// that nothing is copied from a stranger.
func readFolder(ctx context.Context, source string, p Policy, out *staging, progress Progress) (*listing, *contents, error) {
	if p.SHA256 != "" {
		return nil, nil, fault.New(fault.Usage, "--sha256 is the digest of an archive, and %s is a folder", source).
			Hint("name the archive, or trust a signed folder with --key PUB alone")
	}
	dir := belowTop(source)
	signed, err := folderListing(dir, p)
	if err != nil {
		return nil, nil, err
	}
	held, err := (&walk{only: signed.manifest, out: out, progress: progress}).run(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	if err := held.match(signed.manifest); err != nil {
		return nil, nil, fault.From(err).Hint(freshCopyHint)
	}
	return signed, held, nil
}

const freshCopyHint = "get a fresh copy from its publisher, or make the release again with `rulith release pack`"

// belowTop is the one folder that dir holds, if it holds nothing else.
func belowTop(dir string) string {
	f, err := os.Open(dir)
	if err != nil {
		return dir
	}
	defer f.Close()
	if entries, err := f.ReadDir(2); err == nil && len(entries) == 1 && entries[0].IsDir() {
		return filepath.Join(dir, entries[0].Name())
	}
	return dir
}

func folderListing(path string, p Policy) (*listing, error) {
	dir, err := openFolder(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer dir.Close()
	text, err := readPaper(dir, manifest.FileName)
	if err != nil {
		return nil, err
	}
	bundle, err := readPaper(dir, manifest.BundleName)
	if err != nil {
		return nil, err
	}
	return authenticate(path, text, bundle, p)
}

// readPaper returns nil for a file that is not there.
func readPaper(dir folder, name string) ([]byte, error) {
	path := filepath.Join(dir.Name(), name)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return nil, unreadable(path, errNotRegular)
	}
	in, size, _, err := dir.open(name)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer in.Close()
	if err := checkPaperSize(name, size); err != nil {
		return nil, err
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(in, text); err != nil {
		return nil, unreadable(path, err)
	}
	return text, nil
}

var errNotRegular = errors.New("it is not a regular file")

// unreadable blames the release, unless this machine ran short of something:
// that may pass, and a service manager does not try again after exit 4.
func unreadable(path string, err error) error {
	code := fault.Unverified
	if isShortage(err) {
		code = fault.Failed
	}
	return fault.New(code, "cannot read %s: %w", path, fault.Bare(err))
}
