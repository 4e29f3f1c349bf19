package release

import (
	"archive/tar"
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

const (
	// maxStrayBytes is how much is taken in that no signature vouches for. It
	// lets a refusal name the causes that come after the first.
	maxStrayBytes = 256 << 20
	// nameWeight is what a byte of a name counts toward that: content passes
	// through, but a name stays in memory in several spellings.
	nameWeight = 16
)

// errScouted ends a reading that has found the manifest and its signature.
var errScouted = errors.New("scouted")

// entry is one member of an archive, of whatever format.
type entry struct {
	name    string
	mode    fs.FileMode
	size    int64
	content io.Reader
}

// unpacker judges an archive's entries as they come. It writes none before it
// knows a trusted signature or digest. If the signature does not come first, it
// only scouts for it, and a second unpacker reads the archive again.
type unpacker struct {
	source string
	policy Policy
	out    *staging
	belt   *conveyor

	tally    tally
	names    manifest.Names
	held     contents
	count    int               // of entries other than folders
	kept     map[string][]byte // what may turn out to be the manifest, its signature or package.json
	signed   *listing          // once it is known, held.top is settled
	topSeen  bool
	scouting bool
	stray    int64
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
	if size > maxArchiveBytes {
		return nil, nil, pastLimit("%s is larger than %d GiB", source, maxArchiveBytes>>30)
	}
	var data io.ReaderAt = f
	if p.SHA256 != "" {
		if data, err = pinFile(ctx, source, io.NewSectionReader(f, 0, size), p.SHA256); err != nil {
			return nil, nil, err
		}
	}

	u := &unpacker{source: source, policy: p, out: out}
	if err := u.read(ctx, data, size, progress); err != nil {
		return nil, nil, err
	}
	if u.unproven() && (u.scouting || out != nil) {
		signed, err := u.authenticate()
		if err != nil {
			return nil, nil, u.held.explain(fault.From(err))
		}
		u = &unpacker{source: source, policy: p, out: out, signed: signed, held: contents{top: u.held.top}}
		if err := u.read(ctx, data, size, progress); err != nil {
			return nil, nil, err
		}
	}
	signed, err := u.conclude()
	if err != nil {
		return nil, nil, err
	}
	progress(size, size)
	return signed, &u.held, nil
}

func (u *unpacker) read(ctx context.Context, data io.ReaderAt, size int64, progress Progress) error {
	u.belt, u.kept = startConveyor(ctx, u.out), map[string][]byte{}
	err := readEntries(&meter{ctx: ctx, data: data, size: size, progress: progress}, u.add)
	if err := errors.Join(u.belt.wait(), ctx.Err()); err != nil {
		return err
	}
	u.dropTop()
	if err != nil && !errors.Is(err, errScouted) {
		return u.held.explain(u.describe(err))
	}
	return nil
}

// unproven says that nothing vouches for the archive yet.
func (u *unpacker) unproven() bool { return u.signed == nil && !u.policy.seals() }

func (u *unpacker) add(e entry) error {
	for strings.HasPrefix(e.name, "./") {
		e.name = e.name[2:]
	}
	// A name from a tar's extended header would keep that whole header in memory.
	e.name = strings.Clone(e.name)
	switch {
	case e.mode.IsDir():
		return u.addFolder(strings.TrimSuffix(e.name, "/"))
	case u.scouting:
		return u.scout(e)
	}
	return u.addFile(e)
}

// addFolder judges only the name: folders are made for the files in them.
func (u *unpacker) addFolder(name string) error {
	if err := u.tally.addFolder(); err != nil || name == "" || name == "." || u.scouting {
		return err
	}
	if err := manifest.CheckPath(name); err != nil {
		return u.skip(badName(err), nameWeight*int64(len(name)))
	}
	return nil
}

func (u *unpacker) addFile(e entry) error {
	u.count++
	_, before := u.names.Folders()
	nameErr := u.names.Add(e.name)
	if nameErr == nil {
		u.narrowTop(e.name)
	}
	folders, after := u.names.Folders()
	weight := e.size + nameWeight*int64(len(e.name)+after-before)
	inner, inside := strings.CutPrefix(e.name, u.held.top)
	paper := isPaper(inner) && inside && nameErr == nil && e.mode.IsRegular()
	switch err := u.measure(inner, e.size, paper); {
	case err != nil:
		return err
	case folders > manifest.MaxFiles:
		return tooManyFolders()
	case nameErr != nil:
		return u.skip(badName(nameErr), weight)
	case !e.mode.IsRegular():
		return u.skip(irregular(e.name, e.mode), weight)
	case u.signed != nil && paper:
		return nil
	case u.signed != nil:
		if kind := u.ruledOut(inner, inside, e.size); kind != "" {
			return u.skip(problem{kind: kind, name: e.name}, weight)
		}
	case u.unproven() && !paper:
		// Hashing alone harms nothing, and spares most archives a second reading.
		if u.stray += weight; u.out != nil || u.stray > maxStrayBytes {
			u.scouting = true
			return nil
		}
	}

	if paper || inner == npmPackageFile && e.size <= maxNpmPackageBytes {
		if err := u.keep(e); err != nil {
			return err
		}
		e.content = bytes.NewReader(u.kept[e.name])
	}
	if paper && u.opensSigned() {
		var err error
		u.signed, err = u.authenticate()
		return err
	}
	if u.unproven() && u.out != nil {
		return nil
	}
	f := &found{name: e.name, size: e.size, executable: e.mode&0o100 != 0}
	u.held.files = append(u.held.files, f)
	return u.belt.load(f, e.content)
}

// scout keeps the manifest and its signature, and of all else only the count.
func (u *unpacker) scout(e entry) error {
	if manifest.CheckPath(e.name) == nil {
		u.narrowTop(e.name)
	}
	inner, inside := strings.CutPrefix(e.name, u.held.top)
	paper := isPaper(inner) && inside && e.mode.IsRegular() && u.kept[e.name] == nil
	err := u.measure(inner, e.size, paper)
	if err == nil && paper {
		err = u.keep(e)
	}
	// A top folder is certain only at the end, and the lack of one at once.
	if err == nil && u.kept[manifest.FileName] != nil && (u.kept[manifest.BundleName] != nil || u.policy.Bundle != "") {
		return errScouted
	}
	return err
}

func (u *unpacker) measure(name string, size int64, paper bool) error {
	if paper {
		return checkPaperSize(name, size)
	}
	return u.tally.addFile(name, size)
}

func (u *unpacker) keep(e entry) error {
	u.kept[e.name] = make([]byte, e.size)
	_, err := io.ReadFull(e.content, u.kept[e.name])
	return err
}

// narrowTop keeps held.top the one folder that all names so far lie in.
func (u *unpacker) narrowTop(name string) {
	switch {
	case u.signed != nil:
	case !u.topSeen:
		u.held.top, u.topSeen = name[:strings.IndexByte(name, '/')+1], true
	case !strings.HasPrefix(name, u.held.top):
		u.held.top = ""
	}
}

// opensSigned says whether the entries so far are the manifest and its signature, and no other.
func (u *unpacker) opensSigned() bool {
	if !u.unproven() || u.kept[u.held.top+manifest.FileName] == nil {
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

func badName(err error) problem { return problem{kind: "bad name", name: err.Error()} }

// skip notes why an entry is passed over.
func (u *unpacker) skip(p problem, weight int64) error {
	u.held.problems = append(u.held.problems, p)
	if u.stray += weight; u.stray > maxStrayBytes {
		return fault.New(fault.Unverified, "%s holds too much that cannot belong to it (over %d MiB, or %d MiB of names), and was read no further",
			u.source, maxStrayBytes>>20, maxStrayBytes/nameWeight>>20).Hint(freshCopyHint)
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
	case errors.Is(err, tar.ErrFieldTooLong):
		return pastLimit("one of its headers is larger than 1 MiB")
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fault.New(fault.Unverified, "%s is truncated", u.source).Hint("download it again")
	}
	return fault.New(fault.Unverified, "%s is damaged: %w", u.source, err).Hint("download it again")
}
