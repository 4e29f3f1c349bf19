//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"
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

func (l *lab) verify() contender { return l.timed("", l.path("bin/rulith"), "verify") }

func (l *lab) install() contender {
	return l.timed(freshHome, l.path("bin/rulith"), strings.Fields(install)...)
}

func verifyCase(l *lab) ([]row, error) {
	if err := l.pack(); err != nil {
		return nil, err
	}
	if err := l.shell(freshHome + "; rulith " + install); err != nil {
		return nil, err
	}
	m, err := race(l.runs*3,
		l.verify(),
		l.timed("", "sh", "-ec", "cd tree; exec sha256sum --quiet -c ../sums"),
		hashInMemory(l.megabytes*1e6),
		readAndHash(l.path("tree")),
		l.timed("", l.path("bin/rulith"), "--version"))
	if err != nil {
		return nil, err
	}
	peak, err := l.peakMiB("", "rulith verify")
	return []row{
		speedRow("`verify`", m[0], "`sha256sum -c`", m[1], 0.2),
		speedRow("`verify`", m[0], "SHA-256 from memory, all cores", m[2], 1.5),
		shareRow("… only reading and hashing the files", m[3], "the same", m[2]),
		shareRow("… only starting the program", m[4], "the same", m[2]),
		memoryRow("`verify`", peak, 64),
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
	m, err := race(l.runs*2,
		l.install(),
		l.timed(freshHome, "sh", "-ec", unpack+cosign+"sync"))
	if err != nil {
		return nil, err
	}
	peak, err := l.peakMiB(freshHome, "rulith "+install)
	return []row{
		speedRow("`install`", m[0], "`tar` + `sha256sum` + `cosign` + `sync`", m[1], 0.4),
		memoryRow("`install`", peak, 64),
	}, err
}

// scaleCase shows that ten times the files and bytes take ten times as long, and little more memory.
func scaleCase(l *lab) ([]row, error) {
	large, err := l.annex("tenfold")
	defer large.close()
	large.files, large.megabytes = l.files*10, l.megabytes*10
	if err := errors.Join(err, l.pack(), large.pack()); err != nil {
		return nil, err
	}
	installs, err := race((l.runs+1)/2, large.install(), l.install())
	if err != nil {
		return nil, err
	}
	verifies, err := race(l.runs, large.verify(), l.verify())
	if err != nil {
		return nil, err
	}
	verifying, verifyErr := large.peakMiB("", "rulith verify")
	installing, installErr := large.peakMiB(freshHome, "rulith "+install)
	size := fmt.Sprintf(" of %d files, %d MB", large.files, large.megabytes)
	return []row{
		speedRow("`verify`"+size, verifies[0], "a tenth of that", verifies[1], 11),
		memoryRow("`verify`"+size, verifying, 128),
		speedRow("`install`"+size, installs[0], "a tenth of that", installs[1], 11),
		memoryRow("`install`"+size, installing, 128),
	}, errors.Join(verifyErr, installErr)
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
