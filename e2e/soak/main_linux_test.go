package soak

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var (
	length = flag.Duration("soak", 24*time.Second, "how long the random actions go on")
	seed   = flag.Uint64("seed", 1, "chooses the actions; their interleaving is the machine's")
)

// patience is generous, because a role that was killed twice needs a minute to count as running.
const patience = 3 * time.Minute

// kit holds the program, the publisher's key, and the built-in roles as signed releases.
var kit string

const makeKit = `CGO_ENABLED=0 go build -o "$KIT/app/bin/rulith" ../../cmd/rulith
cd "$KIT"; export HOME="$KIT" COSIGN_PASSWORD=
ln app/bin/rulith rulith
echo '{"schema": "rulith-local-runtime-artifacts/v1", "files": {}, "roles": {
	"agent": {"program": "bin/rulith", "args": ["role", "agent"]},
	"worker": {"program": "bin/rulith", "args": ["role", "worker"]}}}' >app/artifact-manifest.json
./rulith release keygen --out k
for v in 1.0.0 2.0.0 3.0.0; do ./rulith release pack app --version $v --key k.key --out $v.tar.gz; done`

// asRootOfANamespace runs the tests again in a user namespace. The Worker closes its
// files in /proc to its own account, and they stay open only to the namespace's root.
func asRootOfANamespace() int {
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "in a user namespace:", err)
		return 1
	}
	return 0
}

func TestMain(m *testing.M) {
	if os.Getuid() != 0 {
		os.Exit(asRootOfANamespace())
	}
	// Orphans fall to this process, so all that Rulith starts stays below it, and nothing else is there.
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	if err == nil {
		kit, err = os.MkdirTemp("", "rulith-soak-")
	}
	if err == nil {
		build := exec.Command("sh", "-ec", makeKit)
		build.Env = append(os.Environ(), "KIT="+kit)
		if out, failed := build.CombinedOutput(); failed != nil {
			err = fmt.Errorf("%s%w", out, failed)
		}
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(kit)
	os.Exit(code)
}
