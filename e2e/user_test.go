//go:build linux && systemd

package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestMainJob(t *testing.T) {
	tester := newAccount(t, "/home/tester")
	assertHomeUnchanged := tester.snapshot(tester.Home)

	t.Log("a dry run changes nothing")
	contains(t, tester.install("--dry-run").Output(), "rulith.service", "linger")
	assertHomeUnchanged()
	equal(t, "linger", tester.lingers(), false)

	t.Log("install, with no login session and so no user manager yet")
	contains(t, tester.install().Output(), "config set")
	equal(t, "linger", tester.lingers(), true)
	equal(t, "waiting for settings", tester.status().both("needs-setup"), true)
	s := tester.configure()
	equal(t, "the unit's pid", tester.unit("MainPID"), strconv.Itoa(s.Supervisor.PID))
	equal(t, "the version", tester.status().Release.Version, "1.0.0")
	if files := strings.Count(tester.Must("find", s.Release.Path, "-type", "f"), "\n"); files < 4000 {
		t.Errorf("the release has only %d files", files)
	}
	contains(t, tester.Must(rulith, "logs"), "imported rxjs", "imported yaml")
	contains(t, tester.Must("bash", "-lc", "rulith status"), "running")
	for _, id := range []string{"release", "credentials", "isolation", "service"} {
		equal(t, "doctor's "+id, tester.doctor(id), "ok")
	}
	if text := tester.Must(rulith, "status"); strings.Contains(text, "refused") {
		t.Errorf("bwrap does not work under the unit:\n%s", text)
	}

	t.Log("installing again changes nothing")
	tester.install()
	equal(t, "the Worker", tester.status().role("worker"), s.role("worker"))

	t.Log("it returns after a reboot, with nobody logged in")
	tester.box.Reboot()
	tester.awaitRunning()

	t.Log("one changed byte is refused at the next boot, once")
	tester.changeByte(s.Release.Path + "/node_modules/lodash/chunk.js")
	tester.box.Reboot()
	tester.box.Until("the unit has given up", func() bool { return tester.unit("ActiveState") == "failed" })
	equal(t, "the exit code", tester.unit("ExecMainStatus"), "4")
	equal(t, "restarts", tester.unit("NRestarts"), "0")
	tester.assertNothingRuns()
	contains(t, tester.Exits(3, rulith, "status").Output(), "node_modules/lodash/chunk.js", "rulith install")
	contains(t, tester.Exits(4, rulith, "service", "start").Stderr, "node_modules/lodash/chunk.js")
	equal(t, "doctor's service", tester.doctor("service"), "fail")

	t.Log("install repairs it, and keeps the settings")
	tester.install()
	tester.awaitRunning()

	t.Log("uninstall, by the installed program, leaves no trace")
	tester.Must("bash", "-lc", "rulith uninstall --yes --purge")
	tester.assertNothingRuns()
	assertHomeUnchanged()
	equal(t, "linger", tester.lingers(), false)
	tester.Must(rulith, "uninstall", "--yes", "--purge")
	assertHomeUnchanged()
}

func TestCrashesAndStops(t *testing.T) {
	tester := newAccount(t, "/home/tester")
	tester.root.Must("loginctl", "enable-linger", tester.Name)
	tester.install()
	tester.Must(rulith, "config", "set", "worker.env.TESTROLE_GRANDCHILD", "/tmp/grandchild")
	tester.Must(rulith, "config", "set", "worker.env.TESTROLE_DRAIN", "1000")
	s := tester.configure()

	// Go answers SIGQUIT as it does a panic: left to itself, with the exit code of bad settings.
	for _, signal := range []string{"-KILL", "-QUIT"} {
		t.Log("the supervisor returns after kill", signal, "and nothing of the old one is left")
		before := s
		grandchild, _ := strconv.Atoi(tester.Must("cat", "/tmp/grandchild"))
		equal(t, "the grandchild lives", tester.alive(grandchild), true)
		tester.Must("kill", signal, strconv.Itoa(before.Supervisor.PID))
		tester.box.Until("another supervisor runs both roles", func() bool {
			s = tester.status()
			return s.both("running") && s.Supervisor.PID != before.Supervisor.PID
		})
		for _, pid := range []int{grandchild, before.role("agent").PID, before.role("worker").PID} {
			equal(t, "an old process lives", tester.alive(pid), false)
		}
	}

	t.Log("stop reaches the roles only through the supervisor, and waits for them")
	tester.Must(rulith, "service", "stop")
	logs := tester.Must(rulith, "logs")
	lastRun := logs[strings.LastIndex(logs, "worker ready"):]
	contains(t, lastRun, "worker stopping (managed)", "worker drained")
	equal(t, "a role was signalled", strings.Contains(lastRun, "stopping (SIGTERM)"), false)
	equal(t, "the unit", tester.unit("ActiveState"), "inactive")
	tester.assertNothingRuns()

	t.Log("the manager does not loop on an unprotected folder")
	tester.root.Must("chown", "root", tester.Home+"/.rulith/local.json")
	contains(t, tester.Exits(5, rulith, "service", "start").Stderr, "local.json")
	tester.box.Until("the unit has given up", func() bool { return tester.unit("ActiveState") == "failed" })
	contains(t, tester.Exits(3, rulith, "status").Output(), "local.json")
	tester.root.Must("chown", tester.Name, tester.Home+"/.rulith/local.json")
	tester.Must(rulith, "service", "restart")
	equal(t, "both run", tester.status().both("running"), true)

	t.Log("a lost unit is named, and install brings it back")
	tester.Must("rm", ".config/systemd/user/rulith.service")
	contains(t, tester.Exits(3, rulith, "service", "restart").Stderr, "rulith.service", "rulith install")
	equal(t, "both still run", tester.status().both("running"), true)
	tester.install()
	equal(t, "doctor's service", tester.doctor("service"), "ok")

	t.Log("uninstall keeps the settings, and linger that was not its own")
	tester.Must(rulith, "uninstall", "--yes")
	tester.assertNothingRuns()
	equal(t, "the unit", tester.unit("LoadState"), "not-found")
	equal(t, "linger", tester.lingers(), true)
	contains(t, tester.Must("cat", ".rulith/local.json"), "the-agents-token")
}

func TestAnyHomeAndUmask(t *testing.T) {
	for name, c := range map[string]struct{ home, umask string }{
		"specifiers": {"/home/Tëster 100%h {{Name}} a=b;#" + strings.Repeat("é long", 25), "000"},
		"quotes":     {`/home/o'neil "$HOME" ${USER} $$`, "077"},
		"backslash":  {`/home/DOMAIN\nancy`, "027"},
		"no writing": {"/home/tester", "277"},
	} {
		t.Run(name, func(t *testing.T) {
			tester := newAccount(t, c.home)
			tester.Shell = tester.Umask(c.umask)
			assertHomeUnchanged := tester.snapshot(tester.Home)
			if strings.Contains(c.home, `\`) {
				// systemd takes a backslash, but Node loads no module from behind one.
				contains(t, tester.Exits(2, rulith, "install", archive, "--key", publicKey).Stderr, "backslash", "RULITH_DATA")
				assertHomeUnchanged()
				tester.Shell = tester.With("RULITH_DATA=" + tester.Must("mktemp", "-d", "-p", "/var/tmp"))
			}
			tester.install()
			tester.configure()
			tester.box.Reboot()
			s := tester.awaitRunning()
			equal(t, "the unit's pid", tester.unit("MainPID"), strconv.Itoa(s.Supervisor.PID))
			equal(t, "doctor's service", tester.doctor("service"), "ok")
			equal(t, "doctor's isolation", tester.doctor("isolation"), "ok")
			equal(t, "writable by others", tester.Must("find", ".", "!", "-type", "l", "-perm", "/022"), "")
			equal(t, "open credentials", tester.Must("find", ".rulith", "-type", "d", "!", "-perm", "700", "-o", "-type", "f", "!", "-perm", "600"), "")
			tester.Must(rulith, "uninstall", "--yes", "--purge")
			assertHomeUnchanged()
		})
	}
}

func TestWithoutBwrapAndAfterLogout(t *testing.T) {
	tester := newAccount(t, "/home/tester")
	tester.root.Must("mv", "/usr/bin/bwrap", "/root")
	contains(t, tester.LoggedIn().Must(rulith, "install", archive, "--key", publicKey), "refused")
	tester.configure()
	equal(t, "linger", tester.lingers(), true)
	contains(t, tester.Must(rulith, "status"), "refused", "bubblewrap")
	equal(t, "doctor's isolation", tester.doctor("isolation"), "fail")

	tester.root.Must("mv", "/root/bwrap", "/usr/bin")
	if text := tester.Must(rulith, "service", "restart"); strings.Contains(text, "refused") {
		t.Errorf("with bwrap back:\n%s", text)
	}
}

func TestAnotherHomeLeavesTheAccountsServiceAlone(t *testing.T) {
	tester := newAccount(t, "/home/tester")
	tester.install()
	pid := tester.unit("MainPID")

	other := tester
	other.Shell = tester.With("HOME=" + tester.Must("mktemp", "-d"))
	contains(t, other.install().Output(), "reboot")
	equal(t, "its own roles wait", other.status().both("needs-setup"), true)
	other.Must(rulith, "service", "restart")
	other.Must(rulith, "uninstall", "--yes", "--purge")

	t.Log("a second credential folder in the same home may not take over the unit")
	second := tester.With("RULITH_HOME=/home/tester/second", "RULITH_DATA=/home/tester/second-data")
	contains(t, second.Exits(1, rulith, "install", archive, "--key", publicKey).Stderr, "rulith.service")
	second.Must(rulith, "uninstall", "--yes", "--purge")

	equal(t, "the unit's pid", tester.unit("MainPID"), pid)
	equal(t, "doctor's service", tester.doctor("service"), "ok")
}

func TestAnAccountThatMayNotLinger(t *testing.T) {
	tester := newAccount(t, "/home/tester")
	tester.root.Must("systemctl", "mask", "--now", "polkit")
	assertHomeUnchanged := tester.snapshot(tester.Home)
	contains(t, tester.install().Output(), "reboot", "sudo loginctl enable-linger tester")
	tester.configure()
	equal(t, "doctor's service", tester.doctor("service"), "warn")

	t.Log("after following the hint, install hands the supervisor over to systemd")
	tester.root.Must("loginctl", "enable-linger", tester.Name)
	tester.install()
	equal(t, "the unit's pid", tester.unit("MainPID"), strconv.Itoa(tester.awaitRunning().Supervisor.PID))
	tester.Must(rulith, "uninstall", "--yes", "--purge")
	tester.assertNothingRuns()
	assertHomeUnchanged()
}
