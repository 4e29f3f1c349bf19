//go:build unix

package osservice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

// fakeLaunchd keeps state as launchctl(1) describes.
type fakeLaunchd struct {
	domains  []string
	jobs     map[string]*fakeJob // by service target
	override string              // "", "enabled" or "disabled"
	readOnly bool                // the caller lacks the right to change anything
}

type fakeJob struct {
	plist               string
	pid, runs, exitCode int
	draining            int // how many more looks it outlasts
}

func (f *fakeLaunchd) launchctl(_ context.Context, args ...string) (string, int, error) {
	verb, target := args[0], args[1]
	domain, job := strings.TrimSuffix(target, "/"+launchdLabel), f.jobs[target]
	switch {
	case !slices.Contains(f.domains, domain):
		return "Domain does not support specified action", 125, nil
	case verb == "print-disabled":
		return fmt.Sprintf("disabled services = {\n\t\"other\" => disabled\n\t%q => %s\n}", launchdLabel, f.override), 0, nil
	case verb != "print" && f.readOnly:
		return "Operation not permitted", 1, nil
	case verb == "enable":
		f.override = "enabled"
	case verb == "bootstrap":
		plist, _ := os.ReadFile(args[2])
		unfit := strings.HasPrefix(domain, "user/") && !strings.Contains(string(plist), "<string>Background<")
		if len(plist) == 0 || unfit || f.override == "disabled" || f.jobs[jobIn(domain)] != nil {
			return "Bootstrap failed: 5: Input/output error", 5, nil
		}
		f.jobs[jobIn(domain)] = &fakeJob{plist: string(plist)}
	case verb == "print" && target == domain:
	case job == nil:
		return "Could not find service", 113, nil
	case verb == "kickstart":
		if job.pid == 0 {
			job.pid, job.runs = 42, job.runs+1
		}
	case verb == "bootout":
		job.draining = 2
		return "Boot-out failed: 36: Operation now in progress", 36, nil
	case verb == "print":
		state := "running"
		if job.draining > 0 {
			state = "SIGTERMed"
			if job.draining--; job.draining == 0 {
				delete(f.jobs, target)
			}
		}
		pid := fmt.Sprintf("\tpid = %d\n", job.pid)
		if job.pid == 0 {
			state, pid = "not running", ""
		}
		return fmt.Sprintf("%s = {\n\tstate = %s\n\truns = %d\n%s\tlast exit code = %d\n}\n", target, state, job.runs, pid, job.exitCode), 0, nil
	default:
		return "Unrecognized subcommand", 1, nil
	}
	return "", 0, nil
}

// installedJob is a job that has been installed, and not started, on a Mac with these domains.
func installedJob(t *testing.T, domains ...string) (launchd, *fakeLaunchd) {
	home := t.TempDir()
	fake := &fakeLaunchd{domains: domains, jobs: map[string]*fakeJob{}}
	d := launchd{
		Spec: Spec{System: domains[0] == "system", Program: "/bin/rulith", User: "me", UserHome: home, Env: []string{"RULITH_HOME=/a"}},
		file: filepath.Join(home, "Library/LaunchAgents/job.plist"), uid: 501, ownHome: home,
		launchctl: fake.launchctl, age: func(int) time.Duration { return time.Second },
	}
	if changed, err := d.install(t.Context()); !changed || err != nil {
		t.Fatalf("install: %v, %v", changed, err)
	}
	return d, fake
}

func (d launchd) wantAfter(t *testing.T, err error, phase Phase) {
	t.Helper()
	if state, stateErr := d.state(t.Context()); err != nil || stateErr != nil || state.Phase != phase {
		t.Fatalf("want %s, got %+v after %v, %v", phase, state, err, stateErr)
	}
}

func TestLaunchdSurvivesRepeatedStartAndStop(t *testing.T) {
	for _, domains := range [][]string{{"gui/501", "user/501"}, {"user/501"}, {"system"}} {
		d, fake := installedJob(t, domains...)
		ctx := t.Context()
		if changed, err := d.install(ctx); changed || err != nil || !d.current(ctx) {
			t.Errorf("a second install: %v, %v", changed, err)
		}
		for range 3 {
			d.wantAfter(t, errors.Join(d.stop(ctx), d.stop(ctx)), Stopped)
			d.wantAfter(t, d.start(ctx), Running)
			first := fake.jobs[jobIn(domains[0])]
			d.wantAfter(t, d.start(ctx), Running)
			if first == nil || fake.jobs[jobIn(domains[0])] != first || len(fake.jobs) != 1 {
				t.Fatalf("%v: loaded are %v", domains, fake.jobs)
			}
		}
		d.wantAfter(t, errors.Join(d.remove(ctx), d.remove(ctx)), Missing)
		if len(fake.jobs) > 0 || fake.override != "" {
			t.Errorf("left %+v", fake)
		}
		if err := d.start(ctx); fault.CodeOf(err) != fault.Absent {
			t.Errorf("start with no definition: %v", err)
		}
	}
}

func TestLaunchdFindsAJobStartedOverSSH(t *testing.T) {
	d, fake := installedJob(t, "user/501")
	d.wantAfter(t, d.start(t.Context()), Running)
	fake.domains = append(fake.domains, "gui/501")
	fake.jobs[jobIn("gui/501")] = &fakeJob{runs: 5, exitCode: 1}
	d.wantAfter(t, nil, Running)
	d.wantAfter(t, d.stop(t.Context()), Stopped)
}

func TestLaunchdStartsAfreshAfterACrashLoopOrARefusal(t *testing.T) {
	d, fake := installedJob(t, "gui/501")
	for job, phase := range map[fakeJob]Phase{{runs: 7, exitCode: 1}: Restarting, {pid: 9, runs: 7, exitCode: 1}: Restarting, {runs: 1}: Stopped} {
		fake.jobs[jobIn("gui/501")] = &job
		d.wantAfter(t, nil, phase)
		d.wantAfter(t, d.start(t.Context()), Running)
		if want, _ := d.plist(); fake.jobs[jobIn("gui/501")].plist != want {
			t.Error("the definition was not read anew")
		}
	}
}

func TestLaunchdMendsADisabledOrLooseJob(t *testing.T) {
	d, fake := installedJob(t, "gui/501")
	ctx := t.Context()
	for _, spoil := range []func(){func() { fake.override = "disabled" }, func() { _ = os.Chmod(d.file, 0o666) }} {
		spoil()
		was := d.current(ctx)
		if changed, err := d.install(ctx); was || !changed || err != nil || !d.current(ctx) {
			t.Errorf("current %v, changed %v, %v", was, changed, err)
		}
	}
	fake.override = "disabled"
	if state, _ := d.state(ctx); state.Enabled {
		t.Error("a disabled job is called enabled")
	}
	d.wantAfter(t, d.start(ctx), Running)
}

func TestLaunchdRefusalsAreReported(t *testing.T) {
	d, fake := installedJob(t, "system")
	fake.readOnly = true
	startErr := d.start(t.Context())
	fake.jobs[jobIn("system")] = &fakeJob{pid: 9, runs: 1}
	for _, err := range []error{startErr, d.remove(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "not permitted") || !d.defined() {
			t.Errorf("got %v", err)
		}
	}
}

func TestLaunchdOfAnotherHomeIsLeftAlone(t *testing.T) {
	own, _ := installedJob(t, "gui/501")
	ctx := t.Context()
	own.wantAfter(t, own.start(ctx), Running)
	other := own
	other.UserHome = t.TempDir()
	other.file = other.plistPath()
	_, installErr := other.install(ctx)
	for _, err := range []error{installErr, other.start(ctx), other.stop(ctx)} {
		if !errors.Is(err, ErrNoManager) {
			t.Errorf("got %v", err)
		}
	}
	own.wantAfter(t, other.remove(ctx), Running)
	if left, _ := os.ReadDir(other.UserHome); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOnlyAPlistForTheSameHomeIsOurs(t *testing.T) {
	d, _ := installedJob(t, "gui/501")
	other := d
	other.Env = []string{"RULITH_HOME=/b"}
	if d.conflict() != nil || other.conflict() == nil {
		t.Errorf("own: %v; another's: %v", d.conflict(), other.conflict())
	}
	if err := os.WriteFile(d.file, []byte(plistEntry("RULITH_HOME", "/a")), 0o644); err != nil || d.conflict() == nil {
		t.Errorf("somebody's own file is no conflict (%v)", err)
	}
}
