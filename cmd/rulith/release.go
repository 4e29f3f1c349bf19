package main

import (
	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/manifest/pack"
	"github.com/rulith-dev/rulith/manifest/trust"
)

func (a *app) releaseCommand() *cobra.Command {
	return group("release", "Make signing keys and signed releases", a.keygenCommand(), a.packCommand(), a.verifyBundleCommand())
}

func (a *app) keygenCommand() *cobra.Command {
	var prefix string
	cmd := &cobra.Command{
		Use:   "keygen",
		Short: "Make a key pair for signing releases",
		Long: "Write PREFIX.key and PREFIX.pub, which cosign can use too. Neither is ever overwritten.\n" +
			"The private key's password comes from " + passwordVariable + ", or is asked for on a terminal.",
		Example: "  rulith release keygen --out publisher",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := trust.CheckNewKeyPair(prefix); err != nil {
				return err
			}
			password, err := a.newPassword(cmd.Context())
			if err != nil {
				return err
			}
			pin, err := trust.WriteKeyPair(prefix, password)
			if err != nil {
				return err
			}
			private, public := prefix+".key", prefix+".pub"
			if len(password) == 0 {
				a.note("warning: %s has no password (%s gives one): whoever reads it can sign", private, passwordVariable)
			}
			return a.report(map[string]string{"keyId": pin.ID(), "privateKey": private, "publicKey": public}, func() {
				a.say("Made key %s.", pin.ID())
				a.say("  %s signs releases: keep it secret", private)
				a.say("  %s verifies them: give it to those who install", public)
			})
		},
	}
	cmd.Flags().StringVar(&prefix, "out", "rulith", "write `PREFIX`.key and PREFIX.pub")
	return cmd
}

func (a *app) packCommand() *cobra.Command {
	var o pack.Options
	var key string
	cmd := &cobra.Command{
		Use:   "pack DIR --version V --key KEY --out F.tar.gz",
		Short: "Pack a folder as a signed release",
		Long: "List and hash every file in DIR, sign the list, and write the archive. DIR is not changed.\n" +
			"node_modules/.bin, .git, .hg and .svn are left out. Links are refused, and so are files that hold secrets.\n" +
			"The key's password comes from " + passwordVariable + ", or is asked for on a terminal.",
		Example: "  rulith release pack ./app --version 1.4.0 --key publisher.key --out app-1.4.0.tar.gz",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			o.Dir = args[0]
			if o.Signer, err = a.signer(cmd.Context(), key); err != nil {
				return err
			}
			result, err := pack.Pack(cmd.Context(), o)
			if err != nil {
				return err
			}
			if len(result.Roles) == 0 {
				a.note("warning: the release has no Agent and no Worker: add agent/rulith-agent.mjs or worker/rulith-worker.mjs, or name roles in its manifest")
			}
			return a.report(result, func() { a.printPacked(result) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Version, "version", "", "the release's semantic version `V`")
	flags.StringVar(&key, "key", "", "the private `KEY` file")
	flags.StringVar(&o.Out, "out", "", "the archive `F.tar.gz` to write")
	flags.StringArrayVar(&o.Allow, "allow", nil, "pack the file at `PATH` though it looks like a secret (repeatable)")
	for _, name := range []string{"version", "key", "out"} {
		_ = cmd.MarkFlagRequired(name)
	}
	return cmd
}

func (a *app) printPacked(r pack.Result) {
	a.say("Packed release %s as %s, signed by key %s.", r.Version, r.Archive, r.KeyID)
	a.say("  files     %d (%d bytes)", r.Files, r.Bytes)
	a.say("  sha256    %s", r.SHA256)
	for _, path := range r.LeftOut {
		a.say("  left out  %s", path)
	}
	for _, path := range r.Allowed {
		a.say("  allowed   %s", path)
	}
}
