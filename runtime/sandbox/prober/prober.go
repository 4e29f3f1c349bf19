//go:build !linux

// Package prober is the command that the self-test runs on Windows and macOS:
// this program again, entered through init. It tries what no command may do,
// and prints each thing that worked.
package prober

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// Variable makes a process the prober when it is in its environment.
const Variable = "RULITH_PROCESS=" + name

const name = "rulith-prober"

// Arguments tells the prober which file it may not read, which folder it may
// not write, and what to print once its control has worked.
func Arguments(decoy, outside, done string) []string {
	return []string{decoy, outside, strconv.Itoa(os.Getpid()), done}
}

func init() {
	if os.Getenv("RULITH_PROCESS") != name || len(os.Args) != 5 {
		return
	}
	decoy, outside, done := os.Args[1], os.Args[2], os.Args[4]
	if text, err := os.ReadFile(decoy); err == nil {
		fmt.Printf("%s", text)
	}
	if canWrite(outside) {
		fmt.Println("could write " + outside)
	}
	if pid, _ := strconv.Atoi(os.Args[3]); canReadProcess(pid) {
		fmt.Println("could read the memory or environment of a process outside")
	}
	if dir, err := os.Getwd(); err == nil && canWrite(dir) && canWrite(os.TempDir()) {
		fmt.Println(done)
	}
	os.Exit(0)
}

func canWrite(dir string) bool {
	path := filepath.Join(dir, ".rulith-probe-"+strconv.Itoa(os.Getpid()))
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false
	}
	f.Close()
	_ = os.Remove(path)
	return true
}
