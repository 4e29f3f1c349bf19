// Package browser opens an address in the user's web browser.
package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Open shows address, which other programs can read in the process list meanwhile.
func Open(address string) error {
	args, err := opener(runtime.GOOS, os.Getenv, address)
	if err != nil {
		return err
	}
	cmd := exec.Command(args[0], args[1:]...)
	if err := cmd.Start(); err != nil {
		return err
	}
	// A launcher exits at once, and a browser that was not yet running stays.
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
	case <-time.After(2 * time.Second):
	}
	return nil
}

func opener(goos string, getenv func(string) string, address string) ([]string, error) {
	if chosen := filepath.SplitList(getenv("BROWSER")); len(chosen) > 0 && strings.TrimSpace(chosen[0]) != "" {
		if _, err := exec.LookPath(chosen[0]); err == nil {
			return []string{chosen[0], address}, nil
		}
		// By custom the value may be a command line, with %s for the address.
		line := chosen[0]
		if !strings.Contains(line, "%s") {
			line += " %s"
		}
		return strings.Fields(strings.ReplaceAll(line, "%s", address)), nil
	}
	switch {
	case goos == "darwin":
		return []string{"/usr/bin/open", address}, nil
	case goos == "windows":
		return []string{filepath.Join(getenv("SystemRoot"), "System32", "rundll32.exe"), "url.dll,FileProtocolHandler", address}, nil
	case getenv("DISPLAY") == "" && getenv("WAYLAND_DISPLAY") == "":
		return nil, errors.New("there is no desktop here")
	}
	return []string{"xdg-open", address}, nil
}
