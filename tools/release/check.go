package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// check runs the program that was just built, as a user would, on all that is to be published.
func (p publisher) check(dist, version string) error {
	scratch, err := os.MkdirTemp("", "rulith-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := command("tar", "-xzf", filepath.Join(dist, archiveName(version, runtime.GOOS, runtime.GOARCH)), "-C", scratch); err != nil {
		return err
	}
	rulith := filepath.Join(scratch, "rulith-"+version, "bin", "rulith")
	trusting := []string{"--certificate-identity", p.pin.Identity, "--certificate-oidc-issuer", p.pin.Issuer}
	if p.signer != nil {
		trusting = []string{"--key", filepath.Join(scratch, "publisher.pub")}
		if err := os.WriteFile(trusting[1], []byte(p.pin.PublicKey), 0o600); err != nil {
			return err
		}
	}

	sums := filepath.Join(dist, "checksums.txt")
	steps := [][]string{append([]string{rulith, "release", "verify-bundle", "--bundle", sums + bundleSuffix, sums}, trusting...)}
	for _, goarch := range []string{"amd64", "arm64"} {
		for _, goos := range []string{"linux", "darwin", "windows"} {
			steps = append(steps, append([]string{rulith, "verify", filepath.Join(dist, archiveName(version, goos, goarch))}, trusting...))
		}
		tree := filepath.Join(scratch, goarch)
		steps = append(steps,
			[]string{"dpkg-deb", "--extract", filepath.Join(dist, fmt.Sprintf("rulith-%s-linux-%s.deb", version, goarch)), tree},
			append([]string{rulith, "verify", filepath.Join(tree, "usr", "lib", "rulith")}, trusting...))
	}
	// With no flag, only the publisher that is compiled in can vouch for it.
	steps = append(steps, []string{"env", "-u", "RULITH_HOME", "-u", "RULITH_DATA", "-u", "XDG_DATA_HOME", "HOME=" + scratch,
		"RULITH_SYSTEM=" + filepath.Join(scratch, "system"), rulith, "install", "--dry-run", "--no-service"})
	for _, step := range steps {
		if err := command(step[0], step[1:]...); err != nil {
			return err
		}
	}
	return checkSums(dist, sums)
}

func archiveName(version, goos, goarch string) string {
	format := "tar.gz"
	if goos == "windows" {
		format = "zip"
	}
	return fmt.Sprintf("rulith-%s-%s-%s.%s", version, goos, goarch, format)
}

// checkSums needs a true line for each file that will be published.
func checkSums(dist, sums string) error {
	list, err := os.ReadFile(sums)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dist)
	for _, entry := range entries {
		if entry.IsDir() || !strings.HasPrefix(entry.Name(), "rulith-") {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dist, entry.Name()))
		if err != nil {
			return err
		}
		if !strings.Contains(string(list), fmt.Sprintf("%x  %s\n", sha256.Sum256(content), entry.Name())) {
			return fmt.Errorf("%s does not have the digest of %s", sums, entry.Name())
		}
	}
	return err
}
