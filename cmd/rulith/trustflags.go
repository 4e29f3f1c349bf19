package main

import (
	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// trustFlags is how a user says which release to accept.
type trustFlags struct {
	cmd                 *cobra.Command
	key, sha256, bundle string
}

func (a *app) trustFlags(cmd *cobra.Command) *trustFlags {
	f := &trustFlags{cmd: cmd}
	cmd.Flags().StringVar(&f.key, "key", "", "trust the publisher's public key in the file `PUB`")
	cmd.Flags().StringVar(&f.sha256, "sha256", "", "trust the archive whose SHA-256 is `HEX`")
	cmd.Flags().StringVar(&f.bundle, "bundle", "", "read the signature from `FILE`, not from the release")
	return f
}

// policy is the zero Policy when no flag was given.
func (f *trustFlags) policy() (release.Policy, error) {
	// A script's unset variable must not quietly drop a check.
	for _, name := range []string{"key", "sha256", "bundle"} {
		if flag := f.cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return release.Policy{}, fault.New(fault.Usage, "--%s is empty", name).Hint("give it a value, or leave it out")
		}
	}
	if f.bundle != "" && f.sha256 != "" && f.key == "" {
		return release.Policy{}, fault.New(fault.Usage, "--bundle gives a signature, and --sha256 alone checks none").
			Hint("add --key PUB, or leave --bundle out")
	}
	p := release.Policy{Bundle: f.bundle}
	if f.key != "" {
		pin, err := trust.LoadKey(f.key)
		if err != nil {
			return release.Policy{}, err
		}
		p.Trust = trust.Set{pin}
	}
	var err error
	if f.sha256 != "" {
		p.SHA256, err = release.ParseDigest(f.sha256)
	}
	return p, err
}
