package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/builtin"
	"github.com/rulith-dev/rulith/manifest/trust"
)

const bundleSuffix = ".sigstore.json"

type publisher struct {
	pin    trust.Pin
	signer *trust.Signer // nil if keyless
}

func newPublisher(getenv func(string) string) (publisher, error) {
	if key := getenv("RELEASE_KEY"); key != "" {
		signer, err := trust.LoadSigner(key, []byte(getenv("COSIGN_PASSWORD")))
		if err != nil {
			return publisher{}, err
		}
		return publisher{signer.Pin(), signer}, nil
	}
	pin, err := trust.NewKeyless(getenv("RELEASE_IDENTITY"), getenv("RELEASE_ISSUER"))
	if err != nil {
		return publisher{}, fault.New(fault.Usage, "nothing says who signs").Hint("run `make release VERSION=1.2.3 KEY=publisher.key`")
	}
	pin.Repository = trust.PublicRepository()
	return publisher{pin: pin}, nil
}

func (p publisher) sign(path string) error {
	if p.signer == nil {
		return command("cosign", "sign-blob", "--yes", "--bundle", path+bundleSuffix, path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	bundle, err := p.signer.Sign(content)
	if err != nil {
		return err
	}
	return os.WriteFile(path+bundleSuffix, bundle, 0o644)
}

// assemble writes into dir every file of the release but the program.
func (p publisher) assemble(program, version, platform, dir string) error {
	files := builtin.Release{Program: program, Version: version, Platform: platform}
	m, err := files.Manifest()
	if err != nil {
		return err
	}
	for name, file := range m.Files {
		if name == files.ProgramName() {
			continue
		}
		content, err := fs.ReadFile(files, name)
		if err == nil {
			err = write(filepath.Join(dir, name), content, file.Executable)
		}
		if err != nil {
			return err
		}
	}
	path := filepath.Join(dir, manifest.FileName)
	if err := write(path, m.Encode(), false); err != nil {
		return err
	}
	return p.sign(path)
}

func write(path string, content []byte, executable bool) error {
	mode := fs.FileMode(0o644)
	if executable {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}

func command(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w", filepath.Base(program), args[0], err)
	}
	return nil
}
