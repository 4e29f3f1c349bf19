package pack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/manifest"
)

// Contents is a folder as a release would hold it.
type Contents struct {
	Manifest *manifest.Manifest
	Encoded  []byte // the bytes to sign
	Bytes    int64
	LeftOut  []string // in the folder, but not in the manifest
	Allowed  []string // in the manifest only because of Options.Allow
}

// Describe lists, hashes and checks a folder, and writes nothing. A fault in
// the folder has exit code 4, and every cause is named.
func Describe(ctx context.Context, o Options) (*Contents, error) {
	if _, err := semver.NewVersion(o.Version); err != nil || manifest.CheckVersion(o.Version) != nil {
		return nil, fault.New(fault.Usage, "the version %.100q cannot be compared with others", o.Version).
			Hint("give --version a semantic version, like 1.4.0 or 2.0.0-rc.1")
	}
	root, err := os.OpenRoot(o.Dir)
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read the folder to pack: %w", err).
			Hint("give the folder that holds the release's files")
	}
	defer root.Close()

	m, err := existingManifest(root)
	if err != nil {
		return nil, fault.New(fault.Unverified, "cannot pack %s: %w", o.Dir, err)
	}
	found := &findings{}
	files, leftOut, err := list(ctx, root, pathInside(o.Dir, o.Out), found)
	if err == nil {
		err = readAll(ctx, root, files)
	}
	if err != nil {
		return nil, interrupted(fault.New(fault.CodeOf(err), "cannot pack %s: %w", o.Dir, err))
	}

	contents := &Contents{Manifest: m, LeftOut: leftOut}
	contents.Allowed = judgeSecrets(files, o, found)
	m.Version, m.Files = o.Version, relist(m.Files, files, found)
	checkStart(m, found)
	if err := found.err(o.Dir); err != nil {
		return nil, err
	}
	for _, f := range files {
		contents.Bytes += f.size
	}
	contents.Encoded = m.Encode()
	// Nothing is signed that an installer would refuse.
	if _, err := manifest.Parse(contents.Encoded); err != nil {
		return nil, fault.New(fault.Unverified, "cannot pack %s: %w", o.Dir, err)
	}
	return contents, nil
}

// existingManifest is the folder's own manifest, or an empty one.
func existingManifest(root *os.Root) (*manifest.Manifest, error) {
	// The listing names one that is not a regular file.
	if info, err := root.Lstat(manifest.FileName); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return &manifest.Manifest{}, nil
	}
	f, err := root.Open(manifest.FileName)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, manifest.MaxManifestBytes+1))
	if err != nil {
		return nil, err
	}
	return manifest.Parse(data)
}

// relist describes every file, and checks those that were listed before.
func relist(before map[string]manifest.File, files []file, found *findings) map[string]manifest.File {
	const stale = "restore the files that differ from the folder's " + manifest.FileName + ", or build that manifest again"
	now := make(map[string]manifest.File, len(files))
	for _, f := range files {
		was, listed := before[f.path]
		switch {
		case f.err != nil:
			found.unreadable(f.path, f.err)
		case listed && (was.SHA256 != f.sha256 || was.Size != nil && *was.Size != f.size):
			found.add("changed", f.path, stale)
		}
		// Windows has no mode to read, so a manifest's word for it counts.
		now[f.path] = manifest.File{SHA256: f.sha256, Size: new(f.size), Executable: f.executable || was.Executable}
	}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if _, present := now[path]; !present {
			found.add("missing", path, stale)
		}
	}
	return now
}

func judgeSecrets(files []file, o Options, found *findings) (allowed []string) {
	allow := map[string]bool{}
	for _, path := range o.Allow {
		allow[filepath.ToSlash(filepath.Clean(path))] = true
		allow[pathInside(o.Dir, path)] = true
	}
	hint := ""
	for _, f := range files {
		switch {
		case f.secret == "":
		case allow[f.path]:
			allowed = append(allowed, f.path)
		default:
			if hint == "" {
				hint = "move secrets out of the folder; name each file that everyone may read, as in --allow " + printable.Word(f.path)
			}
			found.add("secret", f.path+": "+f.secret, hint)
		}
	}
	return allowed
}

// checkStart checks what the manifest says about starting the release, and
// marks each role's program executable.
func checkStart(m *manifest.Manifest, found *findings) {
	const hint = "correct the folder's " + manifest.FileName
	for _, name := range slices.Sorted(maps.Keys(m.Roles)) {
		role := m.Roles[name]
		entry, present := m.Files[role.Entry()]
		if !present {
			found.add("missing", fmt.Sprintf("%s: roles.%s starts it", role.Entry(), name), hint)
		} else if role.Program != "" {
			entry.Executable = true
			m.Files[role.Program] = entry
		}
	}
	if m.Requires.Node != "" {
		if _, err := semver.NewConstraint(m.Requires.Node); err != nil {
			found.add("invalid", fmt.Sprintf(`requires.node is %.80q: expected a range like ">=20"`, m.Requires.Node), hint)
		}
	}
}

// interrupted puts plain words in the place of a cancelled context's.
func interrupted(err error) error {
	if errors.Is(err, context.Canceled) {
		return fault.New(fault.Failed, "interrupted; no archive was written")
	}
	return err
}
