package release

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

// maxStrayBytes is how much that a signed manifest rules out is still read
// past, in order to name the causes that come after it.
const maxStrayBytes = 256 << 20

// entry is one member of an archive, of whatever format.
type entry struct {
	name    string
	mode    fs.FileMode
	size    int64
	content io.Reader
}

// unpacker judges an archive's entries as they come.
type unpacker struct {
	source string
	policy Policy
	belt   *conveyor

	tally  tally
	names  manifest.Names
	held   contents
	count  int               // of entries other than folders
	kept   map[string][]byte // what may turn out to be the manifest, its signature or package.json
	signed *listing          // known early if the archive opens with it; held.top is then settled
	stray  int64
}

func readArchive(ctx context.Context, source string, p Policy, out *staging, progress Progress) (*listing, *contents, error) {
	f, err := os.Open(source)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	size := info.Size()
	var data io.ReaderAt = f
	if p.SHA256 != "" {
		if data, err = pinFile(ctx, source, io.NewSectionReader(f, 0, size), p.SHA256); err != nil {
			return nil, nil, err
		}
	}

	u := &unpacker{source: source, policy: p, belt: startConveyor(ctx, out), kept: map[string][]byte{}}
	err = readEntries(&meter{data: data, size: size, progress: progress}, u.add)
	if err := errors.Join(u.belt.wait(), ctx.Err()); err != nil {
		return nil, nil, err
	}
	u.dropTop()
	if err != nil {
		return nil, nil, u.held.explain(u.describe(err))
	}
	signed, err := u.conclude()
	if err != nil {
		return nil, nil, err
	}
	progress(size, size)
	return signed, &u.held, nil
}

func (u *unpacker) add(e entry) error {
	name := e.name
	for strings.HasPrefix(name, "./") {
		name = name[2:]
	}
	if e.mode.IsDir() {
		// Folders are made for the files in them, so only the name matters.
		if name = strings.TrimSuffix(name, "/"); name != "" && name != "." {
			if err := manifest.CheckPath(name); err != nil {
				u.refuseName(err)
			}
		}
		return u.tally.addFolder()
	}

	u.count++
	nameErr := u.names.Add(name)
	if nameErr == nil {
		u.narrowTop(name)
	}
	inner, inside := strings.CutPrefix(name, u.held.top)
	paper := isPaper(inner) && inside && nameErr == nil && e.mode.IsRegular()
	err := checkPaperSize(inner, e.size)
	if !paper {
		err = u.tally.addFile(inner, e.size)
	}
	switch {
	case err != nil:
		return err
	case nameErr != nil:
		u.refuseName(nameErr)
		return u.skip(e)
	case !e.mode.IsRegular():
		u.held.problems = append(u.held.problems, irregular(name, e.mode))
		return u.skip(e)
	case u.signed != nil && !paper:
		if kind := u.ruledOut(inner, inside, e.size); kind != "" {
			u.held.problems = append(u.held.problems, problem{kind: kind, name: name})
			return u.skip(e)
		}
	}

	if paper || inner == npmPackageFile && e.size <= maxNpmPackageBytes {
		text := make([]byte, e.size)
		if _, err := io.ReadFull(e.content, text); err != nil {
			return err
		}
		u.kept[name], e.content = text, bytes.NewReader(text)
	}
	if paper && u.opensSigned() {
		if u.signed, err = u.authenticate(); err != nil {
			return err
		}
	}
	f := &found{name: name, size: e.size, executable: e.mode&0o100 != 0}
	u.held.files = append(u.held.files, f)
	return u.belt.load(f, e.content)
}

// narrowTop keeps held.top the one folder that all names so far lie in.
func (u *unpacker) narrowTop(name string) {
	switch {
	case u.signed != nil:
	case len(u.held.files) == 0:
		u.held.top = name[:strings.IndexByte(name, '/')+1]
	case !strings.HasPrefix(name, u.held.top):
		u.held.top = ""
	}
}

// opensSigned says whether the entries so far are the manifest and its signature, and no other.
func (u *unpacker) opensSigned() bool {
	if u.policy.seals() || u.signed != nil || u.kept[u.held.top+manifest.FileName] == nil {
		return false
	}
	if u.kept[u.held.top+manifest.BundleName] != nil {
		return u.count == 2
	}
	// A manifest alone in a folder may be an ordinary file of a release without a top folder.
	return u.count == 1 && u.policy.Bundle != "" && u.held.top == ""
}

// ruledOut says what is wrong with a file, if its name and size are enough to tell.
func (u *unpacker) ruledOut(name string, inside bool, size int64) string {
	switch want, listed := u.signed.manifest.Files[name]; {
	case !listed || !inside:
		return "unlisted"
	case want.Size != nil && *want.Size != size:
		return "changed"
	}
	return ""
}

func (u *unpacker) refuseName(err error) {
	u.held.problems = append(u.held.problems, problem{kind: "bad name", name: err.Error()})
}

func (u *unpacker) skip(e entry) error {
	if u.stray += e.size; u.stray > maxStrayBytes {
		return fault.New(fault.Unverified, "%s holds over %d MiB that cannot belong to it, and was read no further",
			u.source, maxStrayBytes>>20).Hint(freshCopyHint)
	}
	return u.belt.ctx.Err()
}

func (u *unpacker) authenticate() (*listing, error) {
	return authenticate(u.source, u.kept[u.held.top+manifest.FileName], u.kept[u.held.top+manifest.BundleName], u.policy)
}

// dropTop gives files and problems the names that the manifest knows them by.
func (u *unpacker) dropTop() {
	for _, f := range u.held.files {
		f.name = strings.TrimPrefix(f.name, u.held.top)
	}
	for i, p := range u.held.problems {
		u.held.problems[i].name = strings.TrimPrefix(p.name, u.held.top)
	}
	u.held.files = slices.DeleteFunc(u.held.files, func(f *found) bool { return isPaper(f.name) })
}

// conclude judges an archive that was read to its end.
func (u *unpacker) conclude() (signed *listing, err error) {
	if u.policy.seals() {
		top := u.held.top
		return seal(u.source, &u.held, u.kept[path.Join(top, manifest.FileName)], u.kept[path.Join(top, npmPackageFile)])
	}
	if signed = u.signed; signed == nil {
		if signed, err = u.authenticate(); err != nil {
			return nil, u.held.explain(fault.From(err))
		}
	}
	if err := u.held.match(signed.manifest); err != nil {
		return nil, fault.From(err).Hint(freshCopyHint)
	}
	return signed, nil
}

// describe says why an archive could not be read to its end.
func (u *unpacker) describe(err error) *fault.Error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fault.From(err)
	}
	switch {
	case errors.Is(err, errUnknownFormat):
		return fault.New(fault.Unverified, "%s %w", u.source, err).Hint(sourceHint)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fault.New(fault.Unverified, "%s is truncated", u.source).Hint("download it again")
	}
	return fault.New(fault.Unverified, "%s is damaged: %w", u.source, err).Hint("download it again")
}
