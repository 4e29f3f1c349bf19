//go:build linux

package main

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// hashInMemory is the floor for any verifier: no process to start, no file to open or read.
func hashInMemory(size int) contender {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i) // untouched pages would all be the same one, in the cache
	}
	return func() (sample, error) {
		start, startCPU := time.Now(), ownCPU()
		var group sync.WaitGroup
		cores := runtime.GOMAXPROCS(0)
		for i := range cores {
			group.Go(func() { sha256.Sum256(data[size*i/cores : size*(i+1)/cores]) })
		}
		group.Wait()
		return sample{time.Since(start), ownCPU() - startCPU}, nil
	}
}

// readAndHash is the least that a verifier of files must do: open, read, hash and
// close each, on every core. The folders are listed off the clock.
func readAndHash(dir string) contender {
	return func() (sample, error) {
		var names []string
		top, err := os.Open(dir)
		if err != nil {
			return sample{}, err
		}
		defer top.Close()
		err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				names = append(names, name)
			}
			return err
		})
		if err != nil {
			return sample{}, err
		}

		start, startCPU := time.Now(), ownCPU()
		var group errgroup.Group
		var taken atomic.Int64
		for range runtime.GOMAXPROCS(0) {
			group.Go(func() (err error) {
				buffer := make([]byte, 128<<10)
				for i := taken.Add(1); i <= int64(len(names)) && err == nil; i = taken.Add(1) {
					err = hashFile(int(top.Fd()), names[i-1], buffer)
				}
				return err
			})
		}
		err = group.Wait()
		return sample{time.Since(start), ownCPU() - startCPU}, err
	}
}

func hashFile(dir int, name string, buffer []byte) error {
	fd, err := syscall.Openat(dir, name, syscall.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	hash := sha256.New()
	for n := len(buffer); n == len(buffer); {
		if n, err = syscall.Read(fd, buffer); err != nil {
			return err
		}
		hash.Write(buffer[:n])
	}
	hash.Sum(buffer[:0])
	return nil
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
