package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/installer"
	"github.com/rulith-dev/rulith/internal/download"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// verifyResult is what `rulith verify --json` prints.
type verifyResult struct {
	OK       bool   `json:"ok"`
	Path     string `json:"path"`
	Version  string `json:"version"`
	Platform string `json:"platform,omitempty"`
	Digest   string `json:"digest"`
	Trust    string `json:"trust"`
	Files    int    `json:"files"`
	Bytes    int64  `json:"bytes"`
}

func newVerifyResult(path string, s release.Summary) verifyResult {
	return verifyResult{true, path, s.Version, s.Platform, s.Digest, s.Signer.Describe(), s.Files, s.Bytes}
}

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [SOURCE]",
		Short: "Check a release's signature and every byte",
		Long: `Check a release's signature and every byte, offline, and change nothing.

SOURCE is a .tar.gz, a .zip or a folder; without it, the installed release is
checked. Without --key or --sha256, the trust pinned at install decides.`,
		Example: `  rulith verify
  rulith verify rulith-1.4.0.tar.gz --key rulith.pub
  rulith verify rulith-0.19.0.tgz --sha256 "$(cat rulith-0.19.0.tgz.sha256)"`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := a.trustFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := flags.policy()
		if err != nil {
			return err
		}
		var result verifyResult
		if len(args) == 0 {
			result, err = a.verifyInstalled(cmd.Context(), policy)
		} else {
			result, err = a.verifySource(cmd.Context(), args[0], policy)
		}
		if err != nil {
			return err
		}
		return a.report(result, func() {
			files := "files"
			if result.Files == 1 {
				files = "file"
			}
			a.say("%s is intact: %d %s, %s", strings.TrimSpace("release "+result.Version), result.Files, files, result.Trust)
		})
	}
	return cmd
}

func (a *app) verifyInstalled(ctx context.Context, policy release.Policy) (verifyResult, error) {
	if policy.SHA256 != "" || policy.Bundle != "" {
		return verifyResult{}, fault.New(fault.Usage, "--sha256 and --bundle need a SOURCE").
			Hint("name the archive, or run `rulith verify` alone to check the installed release")
	}
	l, err := a.layout()
	if err != nil {
		return verifyResult{}, err
	}
	record, err := installed.Load(l)
	if err != nil {
		return verifyResult{}, err
	}
	v, err := record.Verify(ctx, l)
	if err == nil && len(policy.Trust) > 0 {
		v, err = release.VerifyDir(ctx, v.Dir(), policy.Trust)
	}
	if err != nil {
		return verifyResult{}, err
	}
	return newVerifyResult(v.Dir(), v.Summary()), nil
}

func (a *app) verifySource(ctx context.Context, source string, policy release.Policy) (_ verifyResult, err error) {
	if len(policy.Trust) == 0 && policy.SHA256 == "" {
		if policy, err = a.pinnedPolicy(source, policy.Bundle); err != nil {
			return verifyResult{}, err
		}
	}
	path := source
	if download.IsURL(source) {
		dir, err := os.MkdirTemp("", "rulith-verify-")
		if err != nil {
			return verifyResult{}, err
		}
		defer os.RemoveAll(dir)
		path = filepath.Join(dir, "download")
		if err := installer.Fetch(ctx, source, path, a.terminal()); err != nil {
			return verifyResult{}, err
		}
		source = download.Public(source)
	}
	progress, done := a.progress("Verifying")
	summary, _, err := release.Inspect(ctx, path, policy, progress)
	done()
	result := newVerifyResult(source, summary)
	if summary.Signer.Kind == trust.Seal {
		result.Trust = "trusted by its SHA-256" // nothing is sealed until it is installed
	}
	return result, err
}

// pinnedPolicy accepts the publishers that the install trusts.
func (a *app) pinnedPolicy(source, bundle string) (release.Policy, error) {
	l, err := a.layout()
	if err != nil {
		return release.Policy{}, err
	}
	switch record, err := installed.Load(l); {
	case fault.CodeOf(err) == fault.Absent:
	case err != nil:
		return release.Policy{}, err
	case len(record.Trust) > 0:
		return release.Policy{Trust: record.Trust, Bundle: bundle}, nil
	}
	return release.Policy{}, fault.New(fault.Usage, "nothing says whom to trust for %s", source).
		Hint("give the publisher's key with --key PUB, or an unsigned archive's digest with --sha256 HEX")
}
