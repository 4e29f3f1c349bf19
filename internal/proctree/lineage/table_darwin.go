package lineage

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

// Find describes a running process. If there is none, the error is os.ErrProcessDone.
func Find(pid int) (Row, error) {
	found, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil && !errors.Is(err, unix.ESRCH) {
		return Row{}, os.NewSyscallError("sysctl kern.proc.pid", err)
	}
	if len(found) == 0 || found[0].Proc.P_stat == zombie {
		return Row{}, os.ErrProcessDone
	}
	return rowOf(&found[0]), nil
}

// Table lists every running process.
func Table() ([]Row, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, os.NewSyscallError("sysctl kern.proc.all", err)
	}
	table := make([]Row, 0, len(all))
	for i := range all {
		if all[i].Proc.P_stat != zombie && all[i].Proc.P_pid > 0 {
			table = append(table, rowOf(&all[i]))
		}
	}
	return table, nil
}

func rowOf(k *unix.KinfoProc) Row {
	pid := int(k.Proc.P_pid)
	session, _ := unix.Getsid(pid) // the table's own field for it is a blanked kernel pointer
	return Row{
		ID:     ID{PID: pid, Start: k.Proc.P_starttime.Nano() / 1000},
		Parent: int(k.Eproc.Ppid), Group: int(k.Eproc.Pgid), Session: session,
		Name: unix.ByteSliceToString(k.Proc.P_comm[:]),
	}
}

// Kill ends every member, and counts those that would not end. Root must be a
// keeper, below which no process group holds a stranger.
func (t *Tree) Kill() (survivors int) {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		table, err := Table()
		if err != nil {
			continue
		}
		members := t.Follow(table)
		// All are stopped first, so that no script answers a death with its next line.
		for _, member := range members {
			member.signal(unix.SIGSTOP)
		}
		refused := 0
		for _, member := range members {
			if member.signal(unix.SIGKILL) {
				refused++
			} else {
				Forget(member.ID) // it may be a keeper, which now cannot tidy up
			}
		}
		if survivors = len(members); survivors == refused {
			break
		}
	}
	return survivors
}

func (r Row) signal(signal unix.Signal) (refused bool) {
	now, err := Find(r.PID)
	if err != nil || now.ID != r.ID {
		return false
	}
	refused = errors.Is(unix.Kill(r.PID, signal), unix.EPERM)
	// The group, to catch a fork in progress. A child that has yet to begin its session is still in the keeper's.
	if now.Group > 1 && now.Group != unix.Getpgrp() {
		_ = unix.Kill(-now.Group, signal)
	}
	return refused
}
