package prober

import (
	"os"
	"testing"
)

func TestOutsideASandboxAProcessCanBeRead(t *testing.T) {
	if !canReadProcess(os.Getpid()) || canReadProcess(1<<30) {
		t.Error("the probe cannot tell a process that it may read from one that it may not")
	}
}
