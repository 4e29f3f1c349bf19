package installer

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/builtin"
)

func carriedName() string { return builtin.Release{Platform: runtime.GOOS + "/"}.ProgramName() }

// carriesProgram says whether a release brings its own supervisor.
func carriesProgram(m *manifest.Manifest) bool {
	_, listed := m.Files[carriedName()]
	return listed
}

// programSource is what the service should run: the release's own program, or
// else this one. It is "" in a dry run, which has unpacked nothing.
func (in *install) programSource() (string, error) {
	switch {
	case carriesProgram(in.manifest) && in.result.Release.Path == "":
		return "", nil
	case carriesProgram(in.manifest):
		return filepath.Join(in.result.Release.Path, filepath.FromSlash(carriedName())), nil
	case in.upgrading && ondisk.Exists(in.Layout.Binary()):
		return in.Layout.Binary(), nil
	}
	return runningProgram()
}

// tryProgram runs a release's own program before it becomes the supervisor: it
// must start here, and be able to read and verify what is installed.
func (in *install) tryProgram(ctx context.Context) error {
	program, err := in.programSource()
	if err != nil || in.DryRun || !carriesProgram(in.manifest) || in.record.Current.BuiltIn || isCopy(in.Layout.Binary(), program) {
		return err
	}
	trials := []string{"--version"}
	if in.switching {
		trials = append(trials, "verify")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for _, arg := range trials {
		cmd := exec.CommandContext(ctx, program, arg)
		cmd.Env = append(in.Layout.Env(), "HOME="+in.Layout.User, "USERPROFILE="+in.Layout.User)
		cmd.WaitDelay = time.Second
		if said, err := cmd.CombinedOutput(); err != nil {
			line, _, _ := strings.Cut(string(said[:min(len(said), 300)]), "\n")
			return fault.New(fault.Failed, "the program in %s failed its trial run: `rulith %s`: %v", title(in.record.Current.Version), arg, err).
				Detail(printable.Line(line)).Hint("nothing was changed; tell the release's publisher")
		}
	}
	return nil
}
