package soak

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/removal"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// home is an account with release 1.0.0 installed.
type home struct {
	*testing.T
	layout folders.Layout
	// outside holds the projects and the console, so that all in the home is Rulith's.
	outside string
}

func newHome(t *testing.T) *home {
	h := &home{T: t, outside: t.TempDir()}
	env := map[string]string{"HOME": t.TempDir(), "RULITH_SYSTEM": filepath.Join(kit, "system")}
	var err error
	h.layout, err = folders.Resolve(func(name string) string { return env[name] })
	h.must(err)
	t.Cleanup(func() {
		endDescendants()
		h.must(removal.Tree(h.layout.Data))
		if t.Failed() {
			text := h.console()
			t.Logf("the supervisor's last lines:\n%s", text[max(0, len(text)-4<<10):])
		}
	})
	h.mustRun("install", "1.0.0.tar.gz", "--key", "k.pub", "--no-service")
	return h
}

func (h *home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(kit, "rulith"), args...)
	cmd.Dir = kit
	cmd.Env = []string{"HOME=" + h.layout.User, "SHELL=/bin/sh", "RULITH_SYSTEM=" + h.layout.System, "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (h *home) run(args ...string) (string, error) {
	return h.cutShort(2*patience, syscall.SIGKILL, args...)
}

// cutShort sends a command the signal if it is still running after so long.
func (h *home) cutShort(after time.Duration, signal syscall.Signal, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), after)
	defer cancel()
	cmd := h.command(ctx, args...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(signal) }, patience
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("rulith %s: %w\n%s", strings.Join(args, " "), err, out[max(0, len(out)-1<<10):])
	}
	return string(out), err
}

func (h *home) mustRun(args ...string) string {
	h.Helper()
	out, err := h.run(args...)
	h.must(err)
	return out
}

// eventually returns the last error of a check that has not passed in time.
func eventually(within time.Duration, check func() error) error {
	for deadline := time.Now().Add(within); ; time.Sleep(200 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// start returns once a supervisor answers. A killed one may hold the home a moment longer.
func (h *home) start() error {
	console, err := os.OpenFile(filepath.Join(h.outside, "console"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer console.Close()
	return eventually(patience, func() error {
		if !control.Held(h.layout) {
			cmd := h.command(context.Background(), "start")
			cmd.Stdout, cmd.Stderr = console, console
			if err := cmd.Start(); err != nil {
				return err
			}
			_ = cmd.Process.Release() // it is reaped with the orphans
		}
		_, err := h.status()
		return err
	})
}

func (h *home) status() (control.Status, error) { return control.Ask(h.Context(), h.layout) }

func (h *home) console() string {
	text, _ := os.ReadFile(filepath.Join(h.outside, "console"))
	return string(text)
}

// openPage does what a tab does: it loads the page and the diagnosis, and follows the events until leave.
func (h *home) openPage() (leave func(), err error) {
	address, err := control.PageAddress(h.Context(), h.layout)
	if err != nil {
		return nil, err
	}
	page, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	browser := &http.Client{Transport: &http.Transport{}}
	ctx, cancel := context.WithCancel(h.Context())
	leave = func() { cancel(); browser.CloseIdleConnections() }
	get := func(path string, whole bool) error {
		page.Path = path
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, page.String(), nil)
		if err != nil {
			return err
		}
		reply, err := browser.Do(request)
		if err != nil {
			return err
		}
		read := func() { _, _ = io.Copy(io.Discard, reply.Body); reply.Body.Close() }
		if whole {
			read()
		} else {
			go read()
		}
		if reply.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", path, reply.Status)
		}
		return nil
	}
	for _, path := range []string{"/", "/api/diagnosis", "/api/events"} {
		if err := get(path, path != "/api/events"); err != nil {
			leave()
			return nil, err
		}
	}
	return leave, nil
}
