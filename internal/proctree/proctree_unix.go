//go:build unix

package proctree

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/internal/proctree/keeper"
)

// kept is the owner's side of a keeper.
type kept struct {
	keeper   *exec.Cmd
	conn     *net.UnixConn
	identity Identity
}

func start(s Spec) (int, hold, error) {
	k, err := startKeeper(s)
	if err != nil {
		// Not wrapped: a missing /proc must not pass for a missing program.
		return 0, nil, fmt.Errorf("its keeper process did not start: %s", err.Error())
	}
	if s.Admit != nil {
		if err := s.Admit(k.identity); err != nil {
			k.release()
			return 0, nil, err
		}
	}
	order := keeper.Order{Path: s.Path, Dir: s.Dir, Argv: append([]string{s.Path}, s.Args...), Env: s.Env, Extra: len(s.Extra), Linger: s.Linger}
	_, _ = k.conn.Write(order.Encode()) // the report tells whether it arrived
	report, ok := k.report()
	switch {
	case !ok:
		k.wait()
		return 0, nil, errors.New("its keeper process ended early: " + k.keeper.ProcessState.String())
	case report.PID == 0:
		k.release()
		return 0, nil, syscall.Errno(report.Errno)
	}
	return report.PID, k, nil
}

func startKeeper(s Spec) (*kept, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	conn, theirs, err := localsock.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := &exec.Cmd{
		Path:       program,
		Args:       []string{keeper.Name},
		Env:        []string{keeper.Variable + "=" + keeper.Name, "GOMAXPROCS=2"},
		ExtraFiles: append([]*os.File{theirs}, s.Extra...),
		// What kills the owner's process group must spare the keeper.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if s.Stdin != nil {
		cmd.Stdin = s.Stdin
	}
	if s.Stdout != nil {
		cmd.Stdout = s.Stdout
	}
	if s.Stderr != nil {
		cmd.Stderr = s.Stderr
	}
	if err := cmd.Start(); err != nil {
		conn.Close()
		return nil, err
	}
	k := &kept{keeper: cmd, conn: conn}
	if k.identity, err = Identify(cmd.Process.Pid); err != nil {
		k.release()
		return nil, err
	}
	markTree(k.identity)
	return k, nil
}

func (k *kept) report() (keeper.Report, bool) {
	var b [keeper.ReportSize]byte
	_, err := io.ReadFull(k.conn, b[:])
	return keeper.DecodeReport(b), err == nil
}

func (k *kept) signal(signal os.Signal) error {
	number, ok := signal.(syscall.Signal)
	if !ok || number == keeper.EndAll {
		return fmt.Errorf("%v is not a signal of this system", signal)
	}
	if _, err := k.conn.Write([]byte{byte(number)}); err != nil {
		return os.ErrProcessDone
	}
	return nil
}

func (k *kept) kill() {
	_ = k.keeper.Process.Signal(syscall.SIGCONT) // in case it was stopped
	_, _ = k.conn.Write([]byte{keeper.EndAll})
	_ = k.conn.CloseWrite()
}

func (k *kept) wait() Exit {
	report, ok := k.report()
	if ok && report.Lingers {
		go func() {
			k.report() // keeps the line open for kill
			k.release()
		}()
	} else {
		k.release()
	}
	if !ok {
		endOrphans(k.identity)
		return exitOf(syscall.WaitStatus(syscall.SIGKILL))
	}
	exit := exitOf(syscall.WaitStatus(report.Status))
	exit.Survivors = report.Survivors
	return exit
}

func (k *kept) release() {
	k.conn.Close()
	_ = k.keeper.Wait()
}

func exitOf(status syscall.WaitStatus) Exit {
	if !status.Signaled() {
		return Exit{Code: status.ExitStatus()}
	}
	name := unix.SignalName(status.Signal())
	if name == "" {
		name = fmt.Sprint(int(status.Signal()))
	}
	return Exit{Code: 128 + int(status.Signal()), Signal: name}
}
