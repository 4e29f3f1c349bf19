package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/releasetest"
)

// The test runs itself again under bwrap, which gives it a really small disk.
func TestAFullDiskIsNotTheReleasesFault(t *testing.T) {
	disk := os.Getenv("TEST_SMALL_DISK")
	if disk == "" {
		disk = t.TempDir()
		again := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", disk,
			"--setenv", "TEST_SMALL_DISK", disk, os.Args[0], "-test.run=^"+t.Name()+"$")
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("bwrap: %v\n%s", err, out)
		}
		return
	}
	dir := filepath.Join(disk, "staged")
	files, p := signed(t, map[string]string{"large": noise(20 << 20)})
	for _, source := range []string{save(t, tarOf(t, members(files, "top/", true))), releasetest.Dir(t, files)} {
		_, err := release.Stage(t.Context(), source, dir, p, nil)
		wantFault(t, err, fault.Failed, "no space left", "hint: free some space")
	}
	// The same name and the space are free again.
	files, p = signed(t, sample())
	_, err := release.Stage(t.Context(), releasetest.Dir(t, files), dir, p, nil)
	must(t, err)
}
