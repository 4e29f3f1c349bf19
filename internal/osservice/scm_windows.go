package osservice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/kardianos/service"
	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/rulith-dev/rulith/internal/fault"
)

// stopPatience covers the supervisor's draining.
const stopPatience = 75 * time.Second

const serviceKey = `SYSTEM\CurrentControlSet\Services\` + Name

// controlManager is a real service. The library registers it. Asking and
// stopping are done here: the library wants more rights, and its stop can hang.
type controlManager struct{ Spec }

func (c controlManager) path() string { return c.Program }

func (c controlManager) commandLine() string {
	return windows.ComposeCommandLine([]string{c.Program, "service", "run"})
}

// withService asks for no more than access, so that looking needs no administrator.
func withService(access uint32, use func(*mgr.Service) error) error {
	manager, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CONNECT)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoManager, err)
	}
	defer windows.CloseServiceHandle(manager) //nolint:errcheck // nothing to mend
	handle, err := windows.OpenService(manager, windows.StringToUTF16Ptr(Name), access)
	if err != nil {
		return err
	}
	s := &mgr.Service{Name: Name, Handle: handle}
	defer s.Close()
	return use(s)
}

// config is the program and the start type. The library's own asks for details that Wine lacks.
func config() (c mgr.Config, err error) {
	err = withService(windows.SERVICE_QUERY_CONFIG, func(s *mgr.Service) error {
		// 8 KiB is the documented most, with the strings that follow the struct.
		buffer := make([]byte, 8<<10)
		answer := (*windows.QUERY_SERVICE_CONFIG)(unsafe.Pointer(&buffer[0]))
		var needed uint32
		err := windows.QueryServiceConfig(s.Handle, answer, uint32(len(buffer)), &needed)
		c = mgr.Config{BinaryPathName: windows.UTF16PtrToString(answer.BinaryPathName), StartType: answer.StartType}
		return err
	})
	return c, err
}

func (c controlManager) conflict() error {
	if found, err := config(); err == nil && !strings.EqualFold(found.BinaryPathName, c.commandLine()) {
		return fault.New(fault.Failed, "there is already a service named %s, which runs %s", Name, found.BinaryPathName).
			Hint("uninstall that one, or install with --no-service")
	}
	return nil
}

func (c controlManager) current() bool {
	found, err := config()
	if err != nil || found.BinaryPathName != c.commandLine() || found.StartType != mgr.StartAutomatic {
		return false
	}
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, serviceKey, registry.QUERY_VALUE)
	if err != nil {
		return false
	}
	defer key.Close()
	env, _, _ := key.GetStringsValue("Environment")
	return slices.Equal(slices.Sorted(slices.Values(env)), slices.Sorted(slices.Values(c.Env)))
}

func (c controlManager) install(ctx context.Context) error {
	if err := checkServiceAccount(c.User); err != nil {
		return err
	}
	password, err := c.Password()
	if err != nil {
		return err
	}
	definition := &service.Config{
		Name: Name, DisplayName: "Rulith", Description: "Verifies and supervises the Rulith Agent and Worker",
		Executable: c.Program, Arguments: []string{"service", "run"}, UserName: c.User, EnvVars: map[string]string{},
		// This is for a crash alone. Windows takes any exit code that Serve reports as a stop.
		Option: service.KeyValue{"Password": password, "OnFailure": "restart", "OnFailureDelayDuration": "2s"},
	}
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		definition.EnvVars[name] = value
	}
	registered, err := service.New(nil, definition)
	if err == nil {
		err = c.remove(ctx)
	}
	if err == nil {
		err = registered.Install()
	}
	return err
}

func (c controlManager) remove(ctx context.Context) error {
	err := c.stop(ctx)
	if err == nil {
		err = withService(windows.DELETE, (*mgr.Service).Delete)
	}
	if err != nil && !errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) && !errors.Is(err, windows.ERROR_SERVICE_MARKED_FOR_DELETE) {
		return err
	}
	if err := awaitDeletion(ctx); err != nil {
		return err
	}
	// The library makes the key before the service, and the source after it. It may have stopped anywhere.
	_ = registry.DeleteKey(registry.LOCAL_MACHINE, serviceKey)
	_ = eventlog.Remove(Name)
	return nil
}

// awaitDeletion waits for the last handle to close: until then the name cannot be used again.
func awaitDeletion(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if _, err := config(); errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
			return nil
		}
	}
	return fault.New(fault.Failed, "another program keeps the service %s from being removed", Name).
		Hint("close the Services window and the Task Manager, and try again")
}

func (c controlManager) start(context.Context) error {
	err := withService(windows.SERVICE_START, func(s *mgr.Service) error { return s.Start() })
	switch {
	case errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING):
		return nil
	case errors.Is(err, windows.ERROR_SERVICE_LOGON_FAILED):
		return fault.New(fault.Failed, "Windows could not log %s on for the service", c.User).
			Hint("open services.msc, and enter the account's password on the Log On tab of Rulith; that also gives it the right to log on as a service")
	}
	return err
}

func (controlManager) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	return withService(windows.SERVICE_STOP|windows.SERVICE_QUERY_STATUS, func(s *mgr.Service) error {
		for ctx.Err() == nil {
			status, err := s.Query()
			if err != nil || status.State == svc.Stopped {
				return err
			}
			if status.State == svc.Running {
				_, _ = s.Control(svc.Stop) // the next look shows whether it worked
			}
			time.Sleep(50 * time.Millisecond)
		}
		return fault.New(fault.Failed, "the service does not stop").Hint("end rulith.exe in the Task Manager")
	})
}

func (controlManager) state() (State, error) {
	found, err := config()
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return State{Phase: Missing}, nil
	} else if err != nil {
		return State{}, err
	}
	state := State{Phase: Running, Enabled: found.StartType == mgr.StartAutomatic}
	err = withService(windows.SERVICE_QUERY_STATUS, func(s *mgr.Service) error {
		status, err := s.Query()
		state.PID = int(status.ProcessId)
		switch {
		case status.State == svc.StopPending:
			state.Phase = Stopping
		case status.State == svc.Stopped && status.Win32ExitCode == uint32(windows.ERROR_SERVICE_SPECIFIC_ERROR):
			state.Phase, state.ExitCode = Failed, int(status.ServiceSpecificExitCode)
		case status.State == svc.Stopped:
			state.Phase = Stopped
		}
		return err
	})
	return state, err
}

// Serve is the service's process. It calls run, whose context ends when Windows asks it to stop.
func Serve(ctx context.Context, run func(context.Context) (exitCode int, err error)) error {
	return svc.Run(Name, handler{ctx, run})
}

type handler struct {
	ctx context.Context
	run func(context.Context) (int, error)
}

func (h handler) Execute(_ []string, requests <-chan svc.ChangeRequest, report chan<- svc.Status) (ownCode bool, code uint32) {
	ctx, stop := context.WithCancel(h.ctx)
	defer stop()
	ended := make(chan int, 1)
	go func() {
		code, err := h.run(ctx)
		ended <- cmp.Or(code, int(fault.CodeOf(err)))
	}()
	for status := (svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}); ; {
		report <- status
		select {
		case request := <-requests:
			if request.Cmd == svc.Stop || request.Cmd == svc.Shutdown {
				status = svc.Status{State: svc.StopPending, WaitHint: uint32(stopPatience.Milliseconds())}
				stop()
			}
		case code := <-ended:
			if Restarts(code) {
				// Ending without a report is what makes Windows start the service again.
				os.Exit(code) //nolint:gocritic // run has returned, so nothing is left to stop
			}
			return code != 0, uint32(code)
		}
	}
}
