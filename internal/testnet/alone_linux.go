package testnet

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/internal/testcheck"
)

const variable = "TESTNET_ALONE"

// Alone runs the test again in a network namespace, with env added, and is true
// there. All of 93.0.0.0/8 is then local, and 93.0.0.1 is the machine's own.
func Alone(t *testing.T, env ...string) bool {
	if os.Getenv(variable) == "" {
		cmd := exec.Command("/proc/self/exe", "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = slices.Concat(os.Environ(), env, []string{variable + "=1"})
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		var output strings.Builder
		cmd.Stdout, cmd.Stderr = &output, &output
		// Such a test may wait out a timeout, so it begins before its turn.
		testcheck.Must(t, cmd.Start())
		t.Parallel()
		err := cmd.Wait()
		t.Log(output.String())
		testcheck.Must(t, err)
		return false
	}
	if all, err := net.InterfaceAddrs(); err != nil || len(all) > 0 {
		t.Fatalf("the network namespace is not empty: %v, %v", all, err)
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	testcheck.Must(t, err)
	defer unix.Close(fd)
	up, _ := unix.NewIfreq("lo")
	up.SetUint16(unix.IFF_UP)
	testcheck.Must(t, unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, up))
	alias, _ := unix.NewIfreq("lo:1")
	testcheck.Must(t, alias.SetInet4Addr([]byte{93, 0, 0, 1}))
	testcheck.Must(t, unix.IoctlIfreq(fd, unix.SIOCSIFADDR, alias))
	return true
}
