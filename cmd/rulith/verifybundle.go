package main

import (
	"github.com/spf13/cobra"
)

func (a *app) verifyBundleCommand() *cobra.Command {
	var bundle string
	cmd := &cobra.Command{
		Use:   "verify-bundle --bundle F TRUST FILE",
		Short: "Check a Sigstore bundle over any file",
		Long: `Check a Sigstore bundle over any file, or over a digest given as sha256:HEX.
The command line is that of Sigstore's conformance protocol. Exits 4 if it does not verify.`,
		Example: "  rulith release verify-bundle --bundle checksums.txt.sigstore.json --key publisher.pub checksums.txt",
		Args:    cobra.ExactArgs(1),
	}
	flags := newSignerFlags(cmd)
	cmd.Flags().StringVar(&bundle, "bundle", "", "the bundle `FILE`")
	cmd.Flags().BoolVar(&flags.staging, "staging", false, "get the trusted root of Sigstore's staging instance")
	_ = cmd.MarkFlagRequired("bundle")
	cmd.MarkFlagsOneRequired("key", "certificate-identity")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		signers, err := flags.signers()
		if err != nil {
			return err
		}
		if err := signers[0].VerifyFile(args[0], bundle); err != nil {
			return err
		}
		result := struct {
			OK    bool   `json:"ok"`
			Trust string `json:"trust"`
		}{true, signers[0].Describe()}
		return a.report(result, func() { a.say("%s is %s", args[0], result.Trust) })
	}
	return cmd
}
