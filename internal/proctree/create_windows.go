package proctree

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/cmdline"
)

// attributeJobList is PROC_THREAD_ATTRIBUTE_JOB_LIST. With it the child is in
// its job from its first moment, so a killed owner cannot leave it behind.
const attributeJobList = 0x0002000d

func createSuspended(s Spec, job windows.Handle) (child windows.ProcessInformation, err error) {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return child, err
	}
	if !filepath.IsAbs(s.Path) {
		s.Path = filepath.Join(s.Dir, s.Path)
	}
	// Otherwise a missing batch file would be an exit code of cmd.exe.
	if _, err := os.Stat(s.Path); err != nil {
		return child, err
	}
	program, line, err := cmdline.Build(s.Path, s.Args, filepath.Join(system, "cmd.exe"))
	if err != nil {
		return child, err
	}
	handles, err := standardHandles(s)
	defer func() {
		for _, h := range handles {
			_ = windows.CloseHandle(h)
		}
	}()
	if err != nil {
		return child, err
	}

	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return child, err
	}
	defer attributes.Delete()
	if err := cmp.Or(
		attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&handles[0]), 3*unsafe.Sizeof(job)),
		attributes.Update(attributeJobList, unsafe.Pointer(&job), unsafe.Sizeof(job)),
	); err != nil {
		return child, err
	}
	startup := &windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb, startup.Flags = uint32(unsafe.Sizeof(*startup)), windows.STARTF_USESTDHANDLES
	startup.StdInput, startup.StdOutput, startup.StdErr = handles[0], handles[1], handles[2]

	var dir *uint16
	if s.Dir != "" {
		dir = wide(s.Dir)
	}
	// A console of its own, with no window: it gets no Ctrl-C of the owner's, and cannot type there.
	const flags = windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	env := wide(environmentBlock(s.Env, filepath.Dir(system)))
	if s.System.Token != 0 {
		err = windows.CreateProcessAsUser(s.System.Token, wide(program), wide(line), nil, nil, true, flags, env, dir, &startup.StartupInfo, &child)
	} else {
		err = windows.CreateProcess(wide(program), wide(line), nil, nil, true, flags, env, dir, &startup.StartupInfo, &child)
	}
	return child, err
}

func wide(s string) *uint16 { return &utf16.Encode([]rune(s + "\x00"))[0] }

// environmentBlock is sorted without regard to case, as CreateProcess asks.
// Sockets and random numbers do not work without SystemRoot.
func environmentBlock(env []string, systemRoot string) string {
	byName := map[string]string{"SYSTEMROOT": "SystemRoot=" + systemRoot}
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); name != "" {
			byName[strings.ToUpper(name)] = entry
		}
	}
	var block strings.Builder
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		block.WriteString(byName[name] + "\x00")
	}
	return block.String()
}

// standardHandles is inheritable copies, which the caller closes even after an error.
func standardHandles(s Spec) (handles []windows.Handle, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	for i, f := range []*os.File{s.Stdin, s.Stdout, s.Stderr} {
		h := windows.Handle(cmp.Or(f, null).Fd())
		if i == 0 && s.System.Stdin != 0 {
			h = s.System.Stdin
		}
		if h, err = duplicate(h, true); err != nil {
			return handles, err
		}
		handles = append(handles, h)
	}
	return handles, nil
}

func duplicate(h windows.Handle, inheritable bool) (windows.Handle, error) {
	self := windows.CurrentProcess()
	err := windows.DuplicateHandle(self, h, self, &h, 0, inheritable, windows.DUPLICATE_SAME_ACCESS)
	return h, os.NewSyscallError("DuplicateHandle", err)
}
