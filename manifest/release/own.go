package release

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/rulith-dev/rulith/manifest"
)

// Own is a release that this program makes itself, so that there is no
// signature to check. It is sealed.
type Own struct {
	Manifest *manifest.Manifest
	Files    fs.FS
}

// Inspect is the package's Inspect for a release of our own.
func (o Own) Inspect(ctx context.Context) (Summary, *manifest.Manifest, error) {
	signed, held, err := o.read(ctx, nil)
	if err != nil {
		return Summary{}, nil, err
	}
	return signed.summary(held), signed.manifest, nil
}

// Stage is the package's Stage for a release of our own. What it copies must still match the manifest.
func (o Own) Stage(ctx context.Context, dir string) (*Verified, error) {
	return stage(dir, func(out *staging) (*listing, *contents, error) { return o.read(ctx, out) })
}

func (o Own) read(ctx context.Context, out *staging) (*listing, *contents, error) {
	// Parsing proves each name safe to create.
	text := o.Manifest.Encode()
	if _, err := manifest.Parse(text); err != nil {
		return nil, nil, err
	}
	to := newIntake(out)
	defer to.abandon()
	held, buffer := &contents{}, make([]byte, readSize)
	for name, entry := range o.Manifest.Files {
		f := &found{name: name, executable: entry.Executable}
		if err := o.take(ctx, f, to, buffer); err != nil {
			return nil, nil, err
		}
		held.files = append(held.files, f)
	}
	signed, err := seal("the built-in release", held, text, nil)
	return signed, held, err
}

func (o Own) take(ctx context.Context, f *found, to *intake, buffer []byte) error {
	in, err := o.Files.Open(f.name)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := to.begin(f); err != nil {
		return err
	}
	for ctx.Err() == nil {
		n, err := in.Read(buffer)
		f.size += int64(n)
		if err := to.write(buffer[:n]); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return to.end(f)
		}
		if err != nil {
			return unreadable(f.name, err)
		}
	}
	return ctx.Err()
}
