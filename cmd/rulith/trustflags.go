package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// signerFlags is how a user names a publisher.
type signerFlags struct {
	cmd                          *cobra.Command
	key, identity, issuer        string
	trustedRoot, mirror, tufRoot string
	staging                      bool
}

func newSignerFlags(cmd *cobra.Command) *signerFlags {
	f, flags := &signerFlags{cmd: cmd}, cmd.Flags()
	flags.StringVar(&f.key, "key", "", "trust the publisher's public key in the file `PUB`")
	flags.StringVar(&f.identity, "certificate-identity", "", "trust keyless signatures by exactly this `ID`")
	flags.StringVar(&f.issuer, "certificate-oidc-issuer", "", "the `URL` of the issuer that vouches for that identity")
	flags.StringVar(&f.trustedRoot, "trusted-root", "", "Sigstore's trusted root as a `FILE`, instead of from its TUF repository")
	flags.StringVar(&f.mirror, "tuf-mirror", "", "get the trusted root from the TUF repository at `URL`")
	flags.StringVar(&f.tufRoot, "tuf-root", "", "the root.json `FILE` of that repository, if it is not Sigstore's")
	cmd.MarkFlagsRequiredTogether("certificate-identity", "certificate-oidc-issuer")
	cmd.MarkFlagsMutuallyExclusive("key", "certificate-identity")
	cmd.MarkFlagsMutuallyExclusive("trusted-root", "tuf-mirror")
	cmd.MarkFlagsMutuallyExclusive("trusted-root", "tuf-root")
	return f
}

// signers is empty when no flag names one. A keyless one without --trusted-root needs the network.
func (f *signerFlags) signers() (trust.Set, error) {
	var empty error
	f.cmd.Flags().Visit(func(flag *pflag.Flag) {
		// A script's unset variable must not quietly drop a check.
		if flag.Value.String() == "" {
			empty = fault.New(fault.Usage, "--%s is empty", flag.Name).Hint("give it a value, or leave it out")
		}
	})
	var pin trust.Pin
	var err error
	switch {
	case empty != nil:
		return nil, empty
	case f.key != "":
		pin, err = trust.LoadKey(f.key)
	case f.identity+f.trustedRoot+f.mirror+f.tufRoot != "":
		pin, err = f.keyless()
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return trust.Set{pin}, nil
}

func (f *signerFlags) keyless() (pin trust.Pin, err error) {
	if pin, err = trust.NewKeyless(f.identity, f.issuer); err != nil {
		return pin, err
	}
	if f.trustedRoot != "" {
		return pin.WithRoot(f.trustedRoot)
	}
	if f.staging {
		pin.Repository = trust.StagingRepository()
	} else if pin.Repository, err = trust.NewRepository(f.mirror, f.tufRoot); err != nil {
		return pin, err
	}
	return pin.Refreshed(f.cmd.Context())
}

// trustFlags is how a user says which release to accept.
type trustFlags struct {
	*signerFlags
	sha256, bundle string
}

func (a *app) trustFlags(cmd *cobra.Command) *trustFlags {
	f := &trustFlags{signerFlags: newSignerFlags(cmd)}
	cmd.Flags().StringVar(&f.sha256, "sha256", "", "trust the archive whose SHA-256 is `HEX`")
	cmd.Flags().StringVar(&f.bundle, "bundle", "", "read the signature from `FILE`, not from the release")
	return f
}

// policy is the zero Policy when no flag was given.
func (f *trustFlags) policy() (p release.Policy, err error) {
	if p.Trust, err = f.signers(); err != nil {
		return p, err
	}
	if p.Bundle = f.bundle; f.bundle != "" && f.sha256 != "" && len(p.Trust) == 0 {
		return p, fault.New(fault.Usage, "--bundle gives a signature, and --sha256 alone checks none").
			Hint("add --key PUB, or leave --bundle out")
	}
	if f.sha256 != "" {
		p.SHA256, err = release.ParseDigest(f.sha256)
	}
	return p, err
}
