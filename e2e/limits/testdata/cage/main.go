// Command cage runs a program under a memory cap, and reports the work that it did.
//
//	cage REPORT BYTES SECONDS PROGRAM [ARGUMENT...]
//	cage hog BYTES
//
// The test cannot do this itself: a child's peak memory starts at its parent's.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
)

var hoard [][]byte

func main() {
	memory := number(os.Args[2])
	if os.Args[1] == "hog" {
		for range memory >> 20 {
			hoard = append(hoard, make([]byte, 1<<20))
		}
		return
	}
	// RLIMIT_AS would count the address space that Go only reserves, and RLIMIT_RSS does nothing.
	for resource, limit := range map[int]uint64{syscall.RLIMIT_DATA: memory, syscall.RLIMIT_CPU: number(os.Args[3])} {
		must(syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit}))
	}
	cmd := exec.Command(os.Args[4], os.Args[5:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	must(cmd.Start())
	go func() { _ = cmd.Process.Signal(<-stop) }()
	_ = cmd.Wait()

	// A process's counts take in those of the children that it has waited for.
	counts, err := os.ReadFile("/proc/self/io")
	must(err)
	var read, written int64
	_, err = fmt.Sscanf(string(counts), "rchar: %d\nwchar: %d", &read, &written)
	must(err)
	end := cmd.ProcessState
	peak := end.SysUsage().(*syscall.Rusage).Maxrss << 10
	must(os.WriteFile(os.Args[1], fmt.Appendln(nil, end.ExitCode(), peak, read, written, int64(end.UserTime()+end.SystemTime())), 0o600))
}

func number(text string) uint64 {
	n, err := strconv.ParseUint(text, 10, 64)
	must(err)
	return n
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
