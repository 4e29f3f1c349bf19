package service

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// launchInBackground starts a supervisor that outlives this process and its terminal.
func launchInBackground(_ context.Context, l folders.Layout, r *installed.Record) (ended func() error, err error) {
	// A file with no name, because a pipe would break when this process ends.
	lastWords, err := namelessFile()
	if err != nil {
		lastWords, err = os.OpenFile(os.DevNull, os.O_RDWR, 0)
	}
	if err != nil {
		return nil, err
	}
	var as *installed.Account
	if r.Account != nil && !r.Account.IsCaller() {
		as = r.Account
	}
	cmd := exec.Command(l.Binary(), "start")
	cmd.Env = backgroundEnv(l, r, os.Environ(), as != nil)
	cmd.Stderr = lastWords
	if err = detach(cmd, as); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		lastWords.Close()
		return nil, fault.New(fault.Failed, "cannot start the supervisor: %w", err).Hint("run `rulith install` again to repair it")
	}
	return func() error {
		defer lastWords.Close()
		_ = cmd.Wait()
		text, _ := io.ReadAll(io.NewSectionReader(lastWords, 0, 4096))
		lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
		return diedEarly(cmd.ProcessState.ExitCode()).Detail(lines...).Hint("run `rulith start` to see why")
	}, nil
}

// backgroundEnv keeps the caller's environment, since a deployment may give its
// credentials there. Another account gets only what was meant for Rulith.
func backgroundEnv(l folders.Layout, r *installed.Record, caller []string, otherAccount bool) []string {
	spec := Spec(l, r)
	if otherAccount {
		meant := slices.DeleteFunc(slices.Clone(caller), func(variable string) bool {
			name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
			return !strings.HasPrefix(name, "RULITH_") && !strings.HasSuffix(name, "_PROXY") && name != "LANG" && name != "TZ"
		})
		return slices.Concat(meant, spec.Env, []string{"USER=" + spec.User, "LOGNAME=" + spec.User})
	}
	// Of two values for one name, os/exec passes the later.
	env := slices.Concat(caller, spec.Env)
	for _, variable := range caller {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok && path != "" {
			env = append(env, "PATH="+searchPath(r, filepath.SplitList(path)))
		}
	}
	return env
}
