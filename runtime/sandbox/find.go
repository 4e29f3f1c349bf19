// Package sandbox runs a model's commands where they cannot reach a credential.
package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
)

// Find is the system's bwrap, or "". One in a folder that commands can write is passed over.
func Find(l folders.Layout) string {
	for _, dir := range append([]string{"/usr/bin", "/usr/local/bin", "/bin"}, filepath.SplitList(os.Getenv("PATH"))...) {
		path, err := exec.LookPath(filepath.Join(dir, "bwrap"))
		if err == nil && filepath.IsAbs(path) && !folders.Within(folders.Real(path), folders.Real(l.Data)) {
			return folders.Real(path)
		}
	}
	return ""
}

// SelfTest says why commands cannot be isolated here, if they cannot.
func SelfTest(ctx context.Context, l folders.Layout, bwrap string) error {
	if _, err := os.Stat(bwrap); err != nil {
		bwrap = Find(l)
	}
	if bwrap == "" {
		return fault.New(fault.Refused, "bubblewrap (bwrap) is not installed").
			Hint("install it with `sudo apt install bubblewrap` (or dnf, pacman, zypper, apk)")
	}
	out, err := exec.CommandContext(ctx, bwrap, "--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "--", "/bin/sh", "-c", ":").CombinedOutput()
	if err != nil {
		return fault.New(fault.Refused, "%s cannot make a sandbox: %w", bwrap, err).Detail(strings.TrimSpace(string(out))).
			Hint("allow this account to create user namespaces")
	}
	return nil
}
