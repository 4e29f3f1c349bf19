//go:build systemd

package proctree

import (
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEndNamesWhatItMayNotStop(t *testing.T) {
	_, root, job := lingering(t)
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Only this thread gives up root, and it ends with the goroutine.
		runtime.LockOSThread()
		const nobody = 65534
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, nobody, nobody, nobody); errno != 0 {
			t.Error("this test needs root:", errno)
			return
		}
		stopped, survivors, err := End(t.Context(), root)
		if err != nil || len(stopped) > 0 || !names(survivors, job) || !strings.Contains(survivors[0].Reason, "may not") {
			t.Errorf("stopped %v, left %v: %v", stopped, survivors, err)
		}
	}()
	<-done
	if stopped, _, err := End(t.Context(), root); err != nil || !names(stopped, job) {
		t.Errorf("root stopped %v: %v", stopped, err)
	}
}
