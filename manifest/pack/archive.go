package pack

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/blockgzip"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

// writeArchive replaces o.Out and returns its SHA-256.
func writeArchive(ctx context.Context, o Options, contents *Contents, bundle []byte) (string, error) {
	root, err := os.OpenRoot(o.Dir)
	if err != nil {
		return "", err
	}
	defer root.Close()

	hash := sha256.New()
	reader, writer := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := writeTarball(ctx, io.MultiWriter(writer, hash), root, contents, bundle)
		writer.CloseWithError(err)
		packed <- err
	}()
	saveErr := atomicfile.WriteFrom(o.Out, reader, 0o644)
	reader.Close()
	if err := <-packed; err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return "", interrupted(err)
	}
	if saveErr != nil {
		return "", fault.New(fault.Failed, "cannot save the archive: %w", saveErr).Hint("make room, or choose another place with --out")
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// writeTarball puts the manifest and its signature first, so that an installer
// can refuse a release before it unpacks anything.
func writeTarball(ctx context.Context, to io.Writer, root *os.Root, contents *Contents, bundle []byte) error {
	buffered := bufio.NewWriterSize(to, bufferBytes)
	compressed := blockgzip.NewWriter(buffered)
	archive := tar.NewWriter(compressed)
	if err := writeBytes(archive, manifest.FileName, contents.Encoded); err != nil {
		return err
	}
	if err := writeBytes(archive, manifest.BundleName, bundle); err != nil {
		return err
	}
	buffer := make([]byte, bufferBytes)
	for _, path := range slices.Sorted(maps.Keys(contents.Manifest.Files)) {
		signed := contents.Manifest.Files[path]
		if err := archive.WriteHeader(header(path, *signed.Size, signed.Executable)); err != nil {
			return err
		}
		written, err := copyFile(ctx, archive, root, path, *signed.Size, buffer)
		if err == nil && written != signed.SHA256 {
			err = errChanged
		}
		if err != nil {
			return fault.New(fault.Unverified, "cannot pack %s: %w", path, err).
				Hint("let nothing write to the folder while it is packed")
		}
	}
	return errors.Join(archive.Close(), compressed.Close(), buffered.Flush())
}

func writeBytes(archive *tar.Writer, name string, data []byte) error {
	if err := archive.WriteHeader(header(name, int64(len(data)), false)); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return err
}

func header(name string, size int64, executable bool) *tar.Header {
	// Any fixed time would do, but GNU tar warns of 1970.
	h := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644, ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
	if executable {
		h.Mode = 0o755
	}
	return h
}
