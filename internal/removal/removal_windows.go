package removal

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/winsec"
)

// A virus scanner, or a process that has only just ended, holds a file for a moment.
func removeTree(path string) error {
	for wait := 10 * time.Millisecond; ; wait *= 2 {
		// os.RemoveAll works by handles and enters no reparse point. Unlike os.Root it
		// takes names such as nul, which tools ported from Unix leave behind.
		err := os.RemoveAll(winsec.Long(path))
		if !isBusy(err) {
			return err
		}
		if wait > 2*time.Second {
			return inUse(path, err)
		}
		time.Sleep(wait)
	}
}

func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) ||
		errors.Is(err, windows.ERROR_DIR_NOT_EMPTY) // it holds a file whose deletion is pending
}

func inUse(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		path, err = strings.TrimPrefix(strings.Replace(inner.Path, `\\?\UNC`, `\`, 1), `\\?\`), inner.Err
	}
	return fault.New(fault.Failed, "cannot remove %s, which seems to be in use: %w", path, err).
		Hint("close the program or terminal that has it open")
}

// Program removes a program that may be running, as this very process or
// another. Windows lets such a file be moved within its volume, so it goes to
// the temporary folder, or else to spare, and is deleted when this process has ended.
func Program(path, spare string) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || os.Remove(path) == nil {
		return Tree(path)
	}
	for _, dir := range []string{os.TempDir(), spare} {
		if aside := filepath.Join(dir, "rulith-removed-"+rand.Text()+".tmp"); os.Rename(path, aside) == nil {
			if err := deleteAfterExit(aside); err != nil {
				return fault.New(fault.Failed, "%s was moved to %s, and cannot be deleted there: %w", path, aside, err).Hint("delete it by hand")
			}
			return nil
		}
	}
	return Tree(path)
}

// deleteScript waits for the end of its input. Windows may close a process's handles
// before it lets go of its program, so there are several tries. cmd cannot sleep,
// but starting another takes it a moment.
func deleteScript() string {
	return "set /p ended=" + strings.Repeat(` & del /f /q "%RULITH_REMOVED%" & .\cmd.exe /d /c exit`, 16)
}

func deleteAfterExit(path string) error {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	// The writing end is never closed, nor inherited, so it lasts exactly as long as this process.
	var read, write windows.Handle
	if err := windows.CreatePipe(&read, &write, nil, 0); err != nil {
		return err
	}
	input := os.NewFile(uintptr(read), "pipe")
	defer input.Close()
	// A terminal may keep its programs in a job that ends with it, and may forbid leaving that.
	for _, flags := range []uint32{windows.CREATE_BREAKAWAY_FROM_JOB, 0} {
		cmd := exec.Command(filepath.Join(system, "cmd.exe"))
		// In a variable and between quotes, no character of the path means anything to cmd.
		cmd.Dir, cmd.Stdin, cmd.Env = system, input, append(os.Environ(), "RULITH_REMOVED="+path)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			CmdLine:       `cmd.exe /d /q /e:on /v:off /s /c "` + deleteScript() + `"`,
			CreationFlags: flags | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP,
		}
		if err = cmd.Start(); err == nil {
			return cmd.Process.Release()
		}
	}
	return err
}
