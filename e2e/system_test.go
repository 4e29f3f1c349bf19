//go:build linux && systemd

package e2e

import (
	"strconv"
	"testing"
)

func TestSystemInstall(t *testing.T) {
	tester := newAccount(t, `/home/Tëster "100%" $x`)
	sudo := tester.root.With("SUDO_USER=" + tester.Name).Umask("077")
	install := []string{rulith, "install", archive, "--key", publicKey, "--system"}
	unit := func(property string) string {
		return tester.root.Must("systemctl", "show", "--value", "--property", property, "rulith")
	}
	assertUnchanged := tester.snapshot(tester.Home, "/root", "/opt", "/etc/systemd", "/etc/profile.d", "/usr/local/bin")

	if refused := tester.Run(install...); refused.Code == 0 {
		t.Fatal("installed without root")
	}
	sudo.Must(install...)
	s := tester.configure()
	equal(t, "the unit's pid", unit("MainPID"), strconv.Itoa(s.Supervisor.PID))
	equal(t, "linger", tester.lingers(), false)
	for _, pid := range []int{s.Supervisor.PID, s.role("agent").PID, s.role("worker").PID} {
		equal(t, "a process's owner", tester.Must("ps", "-o", "user=", "-p", strconv.Itoa(pid)), tester.Name)
	}
	contains(t, s.Release.Path, "/opt/rulith/")
	equal(t, "not root's alone", tester.root.Must("find", "/opt/rulith", "!", "-user", "root", "-o", "!", "-type", "l", "-perm", "/022"), "")
	equal(t, "root's in the home", tester.root.Must("find", tester.Home, "!", "-user", tester.Name), "")
	for _, id := range []string{"release", "credentials", "isolation", "service"} {
		equal(t, "doctor's "+id, tester.doctor(id), "ok")
	}

	t.Log("only root controls it")
	contains(t, tester.Exits(1, "rulith", "service", "stop").Stderr, "sudo /opt/rulith/bin/rulith service stop")
	if refused := tester.Run("rulith", "uninstall", "--yes"); refused.Code == 0 {
		t.Fatal("uninstalled without root")
	}
	equal(t, "the supervisor", tester.status().Supervisor.PID, s.Supervisor.PID)
	contains(t, tester.root.Must("rulith", "service", "restart"), "running")

	t.Log("it returns after a reboot, unless a byte has changed")
	tester.box.Reboot()
	tester.awaitRunning()
	tester.changeByte(s.Release.Path + "/worker/rulith-worker.mjs")
	tester.root.Exits(4, "rulith", "service", "restart")
	tester.box.Until("the unit has given up", func() bool { return unit("ActiveState") == "failed" })
	contains(t, tester.Exits(3, "rulith", "status").Output(), "worker/rulith-worker.mjs")
	sudo.Must(install...)
	tester.awaitRunning()

	sudo.Must("rulith", "uninstall", "--yes", "--purge")
	tester.assertNothingRuns()
	equal(t, "the unit", unit("LoadState"), "not-found")
	assertUnchanged()
}

func TestSystemUpgrade(t *testing.T) {
	tester := newAccount(t, "/home/tester")
	sudo := tester.root.With("SUDO_USER=" + tester.Name).Umask("077")
	sudo.Must(rulith, "install", archive, "--key", publicKey, "--system")
	first := tester.configure().Release.Path

	sudo.Must("mkdir", "next")
	sudo.Must("tar", "-xf", archive, "-C", "next", "--exclude", "artifact-manifest.json*")
	sudo.Must(rulith, "release", "keygen", "--out", "next")
	pack := func(version string) string {
		sudo.Must(rulith, "release", "pack", "next", "--version", version, "--key", "next.key", "--out", version+".tar.gz")
		return version + ".tar.gz"
	}
	good := pack("1.1.0")
	sudo.Must("sh", "-c", "echo 'process.exit(9)' > next/worker/rulith-worker.mjs")
	bad := pack("1.2.0")
	sudo.Exits(4, "rulith", "upgrade", good)
	sudo.Must("rulith", "trust", "add", "--key", "next.pub")

	contains(t, sudo.Exits(1, "rulith", "upgrade", bad).Stderr, "went back to release 1.0.0")
	equal(t, "the release", tester.awaitRunning().Release.Path, first)
	sudo.Must("rulith", "upgrade", good)
	equal(t, "the version", tester.awaitRunning().Release.Version, "1.1.0")
	equal(t, "root's in the home", tester.root.Must("find", tester.Home, "!", "-user", tester.Name), "")

	contains(t, tester.Exits(2, "rulith", "rollback").Stderr, "sudo rulith rollback")
	sudo.Must("rulith", "rollback")
	equal(t, "the release", tester.awaitRunning().Release.Path, first)
}
