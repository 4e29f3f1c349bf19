package pathentry

import (
	"errors"
	"fmt"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/printable"
)

const valueName = "Path"

// Stored is a PATH in the registry, from which Windows builds that of each new terminal.
type Stored struct {
	root registry.Key
	key  string
}

// StoredFor is the machine's PATH, or else the account's.
func StoredFor(machine bool) Stored {
	if machine {
		return Stored{registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`}
	}
	return Stored{registry.CURRENT_USER, "Environment"}
}

// read gives a PATH that does not exist the type NONE.
func (s Stored) read() (list List, valueType uint32, err error) {
	var text string
	k, err := registry.OpenKey(s.root, s.key, registry.QUERY_VALUE)
	if err == nil {
		defer k.Close()
		text, valueType, err = k.GetStringValue(valueName)
	}
	if errors.Is(err, registry.ErrNotExist) {
		return "", registry.NONE, nil
	}
	if err != nil {
		return "", 0, fmt.Errorf("cannot read the PATH in the registry key %s: %w", s.key, err)
	}
	return List(text), valueType, nil
}

// write deletes the PATH for the type NONE.
func (s Stored) write(list List, valueType uint32) error {
	k, _, err := registry.CreateKey(s.root, s.key, registry.SET_VALUE)
	if err == nil {
		defer k.Close()
		switch valueType {
		case registry.NONE:
			err = k.DeleteValue(valueName)
		case registry.SZ:
			err = k.SetStringValue(valueName, string(list))
		default:
			err = k.SetExpandStringValue(valueName, string(list))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write the PATH in the registry key %s: %w", s.key, err)
	}
	announce()
	return nil
}

// Exists says whether there is such a PATH at all, even an empty one.
func (s Stored) Exists() bool {
	_, valueType, err := s.read()
	return err != nil || valueType != registry.NONE
}

// Has says whether the PATH spells out dir.
func (s Stored) Has(dir string) bool {
	list, _, _ := s.read()
	return list.Has(dir)
}

// Reaches is Has, or that an entry with variables comes to dir.
func (s Stored) Reaches(dir string) bool {
	list, valueType, _ := s.read()
	expanded, _ := registry.ExpandString(string(list))
	return list.Has(dir) || valueType == registry.EXPAND_SZ && List(expanded).Has(dir)
}

// Add puts dir first on the PATH.
func (s Stored) Add(dir string) error {
	list, valueType, err := s.read()
	if err == nil {
		list, err = list.With(dir)
	}
	if err != nil {
		return err
	}
	if valueType == registry.NONE {
		valueType = registry.EXPAND_SZ
	}
	return s.write(list, valueType)
}

// Remove takes dir off the PATH. One that was created for dir goes with it, unless more has been added.
func (s Stored) Remove(dir string, created bool) error {
	list, valueType, err := s.read()
	if errors.Is(err, registry.ErrUnexpectedType) {
		return nil // Add refused it too
	}
	if err != nil || !list.Has(dir) {
		return err
	}
	if list = list.Without(dir); list == "" && created {
		valueType = registry.NONE
	}
	return s.write(list, valueType)
}

// announce has Explorer read the environment again. If that fails, the next logon does.
func announce() {
	const (
		everyWindow    = 0xffff // HWND_BROADCAST
		settingChange  = 0x001a // WM_SETTINGCHANGE
		skipHung       = 0x0002 // SMTO_ABORTIFHUNG
		patienceMillis = 1000
	)
	send := windows.NewLazySystemDLL("user32.dll").NewProc("SendMessageTimeoutW")
	if area, err := windows.UTF16PtrFromString("Environment"); err == nil && send.Find() == nil {
		_, _, _ = send.Call(everyWindow, settingChange, 0, uintptr(unsafe.Pointer(area)), skipHung, patienceMillis, 0)
	}
}

func whyNotFound(l folders.Layout, _ func(string) string) (detail, fix string) {
	dir := filepath.Dir(l.Binary())
	if !StoredFor(l.IsSystem).Reaches(dir) {
		return dir + " is not on the PATH", fmt.Sprintf("run `& %s install` in PowerShell", printable.Word(l.Binary()))
	}
	return dir + " is not on this terminal's PATH yet", "open a new terminal"
}
