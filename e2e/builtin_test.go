//go:build linux && systemd

package e2e

import "testing"

func TestBuiltInReleaseWithoutNode(t *testing.T) {
	for name, flags := range map[string][]string{"user": nil, "system": {"--system", "--user", "tester"}} {
		t.Run(name, func(t *testing.T) {
			tester := newAccount(t, "/home/tester")
			tester.root.Must("sh", "-c", "rm -f /usr/bin/node /usr/bin/nodejs /usr/local/bin/node")
			assertHomeUnchanged := tester.snapshot(tester.Home)
			admin := tester.Shell
			if flags != nil {
				admin = tester.root
			}
			contains(t, admin.Must(append([]string{rulith, "install"}, flags...)...), "sealed on this computer", "rulith example", "rulith mcp", "RULITH_MODEL_URL")
			tester.Must(rulith, "example", "calc")
			contains(t, tester.Must(rulith, "tool", "call", "--agent", "example", "example.total@1"), "28.45")

			tester.box.Reboot()
			tester.box.Until("the Worker is back", func() bool { return tester.Run(rulith, "tool", "list", "--agent", "example").Code == 0 })
			check := []string{rulith, "tool", "call", "--agent", "example", "example.check@1"}
			contains(t, tester.Must(check...), "verified: 28.45")
			tester.Must("sh", "-c", "echo 28.46 >calc/data/total.txt")
			contains(t, tester.Exits(1, check...).Output(), "wrong total")

			admin.Must(rulith, "uninstall", "--yes", "--purge")
			tester.Must("rm", "-r", "calc")
			tester.assertNothingRuns()
			assertHomeUnchanged()
		})
	}
}
