//go:build linux

package main

import (
	"crypto/sha256"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	addRoles  = "mkdir -p agent worker; touch agent/rulith-agent.mjs worker/rulith-worker.mjs"
	freshHome = "chmod -R u+w home; rm -rf home; mkdir home; sync"
	install   = "install release.tar.gz --key key.pub --no-service --yes"
	unpack    = "tar -xzf release.tar.gz -C home; cd home; sha256sum --quiet -c ../sums; "
	cosign    = "cosign verify-blob --key ../key.pub --insecure-ignore-tlog --trusted-root ../root.json " +
		"--bundle artifact-manifest.json.sigstore.json artifact-manifest.json; "
)

// pack makes the release that the cases share, and the list that sha256sum checks.
func (l *lab) pack() error {
	if l.packed {
		return nil
	}
	l.packed = true
	if err := writeTree(l.path("tree"), l.files, int64(l.megabytes)*1e6); err != nil {
		return err
	}
	return l.shell("cd tree; " + addRoles + `; find . -type f -exec sha256sum {} + >../sums; cd ..
		rulith release pack tree --version 1.0.0 --key key.key --out release.tar.gz`)
}

func (l *lab) memoryTarget() float64 {
	if l.files >= 50000 {
		return 128
	}
	return 64
}

func verifyCase(l *lab) ([]row, error) {
	if err := l.pack(); err != nil {
		return nil, err
	}
	if err := l.shell(freshHome + "; rulith " + install); err != nil {
		return nil, err
	}
	m, err := race(l.runs,
		l.timed("", l.path("bin/rulith"), "verify"),
		l.timed("", "sh", "-ec", "cd tree; exec sha256sum --quiet -c ../sums"),
		hashInMemory(l.megabytes*1e6))
	if err != nil {
		return nil, err
	}
	peak, err := l.peakMiB("", "rulith verify")
	return []row{
		speedRow("`verify`", m[0], "`sha256sum -c`", m[1], 0.2),
		speedRow("`verify`", m[0], "SHA-256 from memory, all cores", m[2], 1.5),
		memoryRow("`verify`", peak, l.memoryTarget()),
	}, err
}

func installCase(l *lab) ([]row, error) {
	if err := l.pack(); err != nil {
		return nil, err
	}
	// With a trusted root of its own, cosign stays off the network.
	if err := l.shell("cosign trusted-root create --out root.json"); err != nil {
		return nil, err
	}
	m, err := race(l.runs,
		l.timed(freshHome, l.path("bin/rulith"), strings.Fields(install)...),
		l.timed(freshHome, "sh", "-ec", unpack+"sync"),
		l.timed(freshHome, "sh", "-ec", unpack+cosign+"sync"))
	if err != nil {
		return nil, err
	}
	peak, err := l.peakMiB(freshHome, "rulith "+install)
	return []row{
		speedRow("`install`", m[0], "`tar` + `sha256sum` + `sync`", m[1], 0.5),
		speedRow("`install`", m[0], "`tar` + `sha256sum` + `cosign` + `sync`", m[2], 0.4),
		memoryRow("`install`", peak, l.memoryTarget()),
	}, err
}

// largeFileCase shows that memory does not grow with a file's size.
func largeFileCase(l *lab) ([]row, error) {
	installing, err := l.peakMiB(freshHome+"; mkdir large; cd large; "+addRoles+`; truncate -s 1G model.bin; cd ..
		rulith release pack large --version 1.0.0 --key key.key --out large.tar.gz`,
		"rulith install large.tar.gz --key key.pub --no-service --yes")
	if err != nil {
		return nil, err
	}
	verifying, err := l.peakMiB("", "rulith verify")
	return []row{memoryRow("`install` of one 1 GiB file", installing, 64), memoryRow("`verify` of one 1 GiB file", verifying, 64)}, err
}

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

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
