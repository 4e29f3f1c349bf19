package sandbox

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/proctree/keeper"
	"github.com/rulith-dev/rulith/internal/textfile"
	"github.com/rulith-dev/rulith/runtime/sandbox/inside"
)

// bwrap's descriptors, after those that it hands on.
const (
	infoFD = inside.StderrFD + 1 + iota
	_
	seccompFD
	firstBlankFD
)

// Process is a running command, with all that it has started.
type Process struct {
	bwrap      *exec.Cmd
	first      proctree.Identity // PID 1 of the sandbox
	socket     *os.File          // to that process
	info       *os.File          // bwrap names that process here
	complaints *os.File          // bwrap's own stderr
	reaping    sync.Once
	code       int
}

// spawn starts bwrap, whose sandbox then waits for a plan.
func spawn(bwrap string, mounts []mount, noNetwork bool, c Command) (_ *Process, err error) {
	p := &Process{}
	var passed []*os.File
	defer func() {
		for _, f := range passed {
			_ = f.Close()
		}
		if err != nil {
			p.close()
		}
	}()
	pass := func(f *os.File, failure error) {
		if passed = append(passed, f); err == nil {
			err = failure
		}
	}

	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	// Non-blocking, so that closing it interrupts a read.
	err = syscall.SetNonblock(ends[0], true)
	p.socket = os.NewFile(uintptr(ends[0]), "sandbox")
	pass(os.NewFile(uintptr(ends[1]), "owner"), nil)
	// By descriptor, since this program may be hidden in there, or replaced by an upgrade.
	pass(os.Open("/proc/self/exe"))
	pass(duplicate(c.Stderr))
	if pipeErr := syscall.Pipe2(ends[:], syscall.O_CLOEXEC|syscall.O_NONBLOCK); pipeErr != nil {
		return nil, os.NewSyscallError("pipe", pipeErr)
	}
	p.info = os.NewFile(uintptr(ends[0]), "info")
	pass(os.NewFile(uintptr(ends[1]), "info"), nil)
	// bwrap gets a reading end too. Otherwise, with this process killed, its
	// write would kill it, and its child would wait for it for ever.
	pass(duplicate(p.info))
	filter, filterErr := SeccompFilter(runtime.GOARCH)
	if filterErr != nil {
		return nil, filterErr
	}
	pass(memoryFile(filter))
	for _, m := range mounts {
		if m.how == blank {
			pass(memoryFile(blankContent(m.path)))
		}
	}
	if err != nil {
		return nil, err
	}
	if p.complaints, err = memoryFile(nil); err != nil {
		return nil, err
	}

	// There is no --die-with-parent, which follows a thread and can be set too
	// late: the first process exits when the socket closes.
	p.bwrap = exec.Command(bwrap, append(bwrapArguments(mounts, noNetwork, os.Geteuid() == 0, firstBlankFD),
		"--seccomp", strconv.Itoa(seccompFD), "--info-fd", strconv.Itoa(infoFD),
		"--as-pid-1", "--", "/proc/self/fd/"+strconv.Itoa(inside.ProgramFD))...)
	p.bwrap.Env = []string{keeper.Variable + "=" + inside.Name, "GOMAXPROCS=2"}
	p.bwrap.Dir = "/"
	p.bwrap.ExtraFiles = passed
	p.bwrap.Stderr = p.complaints
	if c.Stdin != nil {
		p.bwrap.Stdin = c.Stdin
	}
	if c.Stdout != nil {
		p.bwrap.Stdout = c.Stdout
	}
	// A session of its own has no terminal to type into.
	p.bwrap.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return p, p.bwrap.Start()
}

func duplicate(f *os.File) (*os.File, error) {
	if f == nil {
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	}
	fd, _, errno := syscall.Syscall(syscall.SYS_FCNTL, f.Fd(), syscall.F_DUPFD_CLOEXEC, 0)
	runtime.KeepAlive(f)
	if errno != 0 {
		return nil, os.NewSyscallError("dup", errno)
	}
	return os.NewFile(fd, f.Name()), nil
}

func blankContent(path string) []byte {
	if filepath.Base(path) != ".npmrc" {
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	npmrc, _ := textfile.Read(path, 64<<10)
	return []byte(npmSettings(string(npmrc)))
}

// identify learns the first process, which bwrap names as soon as it has forked.
func (p *Process) identify() error {
	var info struct {
		PID int `json:"child-pid"`
	}
	err := json.NewDecoder(p.info).Decode(&info)
	if err == nil {
		p.first, err = proctree.Identify(info.PID)
	}
	return err
}

// abandon ends a sandbox in which no command runs yet, and returns what bwrap
// said. bwrap's child shares its group, and would wait for a killed parent for ever.
func (p *Process) abandon() string {
	_ = syscall.Kill(-p.bwrap.Process.Pid, syscall.SIGKILL)
	_ = p.bwrap.Wait()
	said, _ := io.ReadAll(io.NewSectionReader(p.complaints, 0, 4096))
	p.close()
	return string(said)
}

// Terminate asks everything in the sandbox to end, so that git can remove its locks.
func (p *Process) Terminate() { _, _ = p.socket.Write([]byte{byte(syscall.SIGTERM)}) }

// Kill ends everything in the sandbox, and returns without waiting for that.
func (p *Process) Kill() {
	_ = p.socket.Close()
	_ = p.first.Kill()
}

// Ended returns the command's exit code, as a shell would give it, once the
// command and all that it started are gone. The empty sandbox may stand for a
// few milliseconds more, so a program that is about to exit calls Wait as well.
func (p *Process) Ended() int {
	go p.Wait()
	var report [2]byte
	if _, err := io.ReadFull(p.socket, report[:]); err == nil && inside.Outcome(report[0]) == inside.Ended {
		return int(report[1])
	}
	return p.Wait()
}

// Wait returns that code once the sandbox is gone too. It or Ended must be called.
func (p *Process) Wait() int {
	p.reaping.Do(func() { p.code = p.reap() })
	return p.code
}

func (p *Process) reap() int {
	_ = p.bwrap.Wait()
	defer p.close()
	if !p.bwrap.ProcessState.Exited() {
		p.Kill()
		return 128 + int(syscall.SIGKILL)
	}
	return p.bwrap.ProcessState.ExitCode()
}

func (p *Process) close() {
	for _, f := range []*os.File{p.socket, p.info, p.complaints} {
		_ = f.Close()
	}
}
