package proctree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

func TestAChildIsHeardAndAnsweredOnItsOwnersConsole(t *testing.T) {
	t.Setenv(partVariable, "terminal")
	result := filepath.Join(t.TempDir(), "screen")
	// os/exec would give it standard handles. Without any, it gets its console's, as in a terminal.
	startup := windows.StartupInfo{Cb: uint32(unsafe.Sizeof(windows.StartupInfo{}))}
	var owner windows.ProcessInformation
	line := windows.ComposeCommandLine([]string{playing("").Path, result})
	if err := windows.CreateProcess(nil, wide(line), nil, nil, false, windows.CREATE_NO_WINDOW, nil, nil, &startup, &owner); err != nil {
		t.Fatal(err)
	}
	_, _ = windows.WaitForSingleObject(owner.Process, windows.INFINITE)
	_, _ = windows.CloseHandle(owner.Process), windows.CloseHandle(owner.Thread)
	if screen, err := os.ReadFile(result); !strings.Contains(string(screen), "hello café and goodbye") {
		t.Errorf("the console shows %q (%v)", screen, err)
	}
}

// playTerminal types a word for a child on this process's console, and returns what that then shows.
func playTerminal() string {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	var count uint32
	for _, char := range "café\r" {
		// An INPUT_RECORD that holds a KEY_EVENT_RECORD.
		key := struct {
			kind, down               uint32
			repeat, code, scan, char uint16
			_                        uint32
		}{kind: windows.KEY_EVENT, down: 1, repeat: 1, char: uint16(char)}
		if char == '\r' {
			key.code = windows.VK_RETURN
		}
		if ok, _, err := kernel.NewProc("WriteConsoleInputW").Call(os.Stdin.Fd(), uintptr(unsafe.Pointer(&key)), 1, uintptr(unsafe.Pointer(&count))); ok == 0 {
			panic(err)
		}
	}
	s := playing("greeter")
	s.Stdin, s.Stdout, s.Stderr = os.Stdin, os.Stdout, os.Stderr
	tree, err := Start(s)
	if err != nil {
		panic(err)
	}
	time.AfterFunc(30*time.Second, tree.Kill)
	tree.Wait()
	text := make([]uint16, 400)
	if ok, _, err := kernel.NewProc("ReadConsoleOutputCharacterW").Call(os.Stdout.Fd(),
		uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), 0, uintptr(unsafe.Pointer(&count))); ok == 0 {
		panic(err)
	}
	return strings.TrimSpace(windows.UTF16ToString(text))
}
