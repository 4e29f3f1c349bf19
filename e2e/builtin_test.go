//go:build linux && systemd

package e2e

import "testing"

func TestBuiltInReleaseWithoutNode(t *testing.T) {
	for name, flags := range map[string][]string{"user": nil, "system": {"--system", "--user", "zoe"}} {
		t.Run(name, func(t *testing.T) {
			zoe := newAccount(t, "/home/zoe")
			zoe.root.Must("sh", "-c", "rm -f /usr/bin/node /usr/bin/nodejs /usr/local/bin/node")
			assertHomeUnchanged := zoe.snapshot(zoe.Home)
			admin := zoe.Shell
			if flags != nil {
				admin = zoe.root
			}
			contains(t, admin.Must(append([]string{rulith, "install"}, flags...)...), "sealed on this computer", "rulith example", "rulith mcp", "RULITH_MODEL_URL")
			zoe.Must(rulith, "example", "calc")
			contains(t, zoe.Must(rulith, "tool", "call", "--agent", "example", "example.total@1"), "28.45")

			zoe.box.Reboot()
			zoe.box.Until("the Worker is back", func() bool { return zoe.Run(rulith, "tool", "list", "--agent", "example").Code == 0 })
			check := []string{rulith, "tool", "call", "--agent", "example", "example.check@1"}
			contains(t, zoe.Must(check...), "verified: 28.45")
			zoe.Must("sh", "-c", "echo 28.46 >calc/data/total.txt")
			contains(t, zoe.Exits(1, check...).Output(), "wrong total")

			admin.Must(rulith, "uninstall", "--yes", "--purge")
			zoe.Must("rm", "-r", "calc")
			zoe.assertNothingRuns()
			assertHomeUnchanged()
		})
	}
}
