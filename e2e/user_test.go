//go:build linux && systemd

package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestMainJob(t *testing.T) {
	zoe := newAccount(t, "/home/zoe")
	assertHomeUnchanged := zoe.snapshot(zoe.Home)

	t.Log("a dry run changes nothing")
	contains(t, zoe.install("--dry-run").Output(), "rulith.service", "linger")
	assertHomeUnchanged()
	equal(t, "linger", zoe.lingers(), false)

	t.Log("install, with no login session and so no user manager yet")
	contains(t, zoe.install().Output(), "config set")
	equal(t, "linger", zoe.lingers(), true)
	equal(t, "waiting for settings", zoe.status().both("needs-setup"), true)
	s := zoe.configure()
	equal(t, "the unit's pid", zoe.unit("MainPID"), strconv.Itoa(s.Supervisor.PID))
	equal(t, "the version", zoe.status().Release.Version, "1.0.0")
	if files := strings.Count(zoe.Must("find", s.Release.Path, "-type", "f"), "\n"); files < 4000 {
		t.Errorf("the release has only %d files", files)
	}
	contains(t, zoe.Must(rulith, "logs"), "imported rxjs", "imported yaml")
	contains(t, zoe.Must("bash", "-lc", "rulith status"), "running")
	for _, id := range []string{"release", "credentials", "isolation", "service"} {
		equal(t, "doctor's "+id, zoe.doctor(id), "ok")
	}
	if text := zoe.Must(rulith, "status"); strings.Contains(text, "refused") {
		t.Errorf("bwrap does not work under the unit:\n%s", text)
	}

	t.Log("installing again changes nothing")
	zoe.install()
	equal(t, "the Worker", zoe.status().role("worker"), s.role("worker"))

	t.Log("it returns after a reboot, with nobody logged in")
	zoe.box.Reboot()
	zoe.awaitRunning()

	t.Log("one changed byte is refused at the next boot, once")
	zoe.changeByte(s.Release.Path + "/node_modules/lodash/chunk.js")
	zoe.box.Reboot()
	zoe.box.Until("the unit has given up", func() bool { return zoe.unit("ActiveState") == "failed" })
	equal(t, "the exit code", zoe.unit("ExecMainStatus"), "4")
	equal(t, "restarts", zoe.unit("NRestarts"), "0")
	zoe.assertNothingRuns()
	contains(t, zoe.Exits(3, rulith, "status").Output(), "node_modules/lodash/chunk.js", "rulith install")
	contains(t, zoe.Exits(4, rulith, "service", "start").Stderr, "node_modules/lodash/chunk.js")
	equal(t, "doctor's service", zoe.doctor("service"), "fail")

	t.Log("install repairs it, and keeps the settings")
	zoe.install()
	zoe.awaitRunning()

	t.Log("uninstall, by the installed program, leaves no trace")
	zoe.Must("bash", "-lc", "rulith uninstall --yes --purge")
	zoe.assertNothingRuns()
	assertHomeUnchanged()
	equal(t, "linger", zoe.lingers(), false)
	zoe.Must(rulith, "uninstall", "--yes", "--purge")
	assertHomeUnchanged()
}

func TestCrashesAndStops(t *testing.T) {
	zoe := newAccount(t, "/home/zoe")
	zoe.root.Must("loginctl", "enable-linger", zoe.Name)
	zoe.install()
	zoe.Must(rulith, "config", "set", "worker.env.TESTROLE_GRANDCHILD", "/tmp/grandchild")
	zoe.Must(rulith, "config", "set", "worker.env.TESTROLE_DRAIN", "1000")
	s := zoe.configure()

	// Go answers SIGQUIT as it does a panic: left to itself, with the exit code of bad settings.
	for _, signal := range []string{"-KILL", "-QUIT"} {
		t.Log("the supervisor returns after kill", signal, "and nothing of the old one is left")
		before := s
		grandchild, _ := strconv.Atoi(zoe.Must("cat", "/tmp/grandchild"))
		equal(t, "the grandchild lives", zoe.alive(grandchild), true)
		zoe.Must("kill", signal, strconv.Itoa(before.Supervisor.PID))
		zoe.box.Until("another supervisor runs both roles", func() bool {
			s = zoe.status()
			return s.both("running") && s.Supervisor.PID != before.Supervisor.PID
		})
		for _, pid := range []int{grandchild, before.role("agent").PID, before.role("worker").PID} {
			equal(t, "an old process lives", zoe.alive(pid), false)
		}
	}

	t.Log("stop reaches the roles only through the supervisor, and waits for them")
	zoe.Must(rulith, "service", "stop")
	logs := zoe.Must(rulith, "logs")
	lastRun := logs[strings.LastIndex(logs, "worker ready"):]
	contains(t, lastRun, "worker stopping (managed)", "worker drained")
	equal(t, "a role was signalled", strings.Contains(lastRun, "stopping (SIGTERM)"), false)
	equal(t, "the unit", zoe.unit("ActiveState"), "inactive")
	zoe.assertNothingRuns()

	t.Log("the manager does not loop on an unprotected folder")
	zoe.root.Must("chown", "root", zoe.Home+"/.rulith/local.json")
	contains(t, zoe.Exits(5, rulith, "service", "start").Stderr, "local.json")
	zoe.box.Until("the unit has given up", func() bool { return zoe.unit("ActiveState") == "failed" })
	contains(t, zoe.Exits(3, rulith, "status").Output(), "local.json")
	zoe.root.Must("chown", zoe.Name, zoe.Home+"/.rulith/local.json")
	zoe.Must(rulith, "service", "restart")
	equal(t, "both run", zoe.status().both("running"), true)

	t.Log("a lost unit is named, and install brings it back")
	zoe.Must("rm", ".config/systemd/user/rulith.service")
	contains(t, zoe.Exits(3, rulith, "service", "restart").Stderr, "rulith.service", "rulith install")
	equal(t, "both still run", zoe.status().both("running"), true)
	zoe.install()
	equal(t, "doctor's service", zoe.doctor("service"), "ok")

	t.Log("uninstall keeps the settings, and linger that was not its own")
	zoe.Must(rulith, "uninstall", "--yes")
	zoe.assertNothingRuns()
	equal(t, "the unit", zoe.unit("LoadState"), "not-found")
	equal(t, "linger", zoe.lingers(), true)
	contains(t, zoe.Must("cat", ".rulith/local.json"), "the-agents-token")
}

func TestAnyHomeAndUmask(t *testing.T) {
	for name, c := range map[string]struct{ home, umask string }{
		"specifiers": {"/home/Zoë 100%h {{Name}} a=b;#" + strings.Repeat("é long", 25), "000"},
		"quotes":     {`/home/o'neil "$HOME" ${USER} $$`, "077"},
		"backslash":  {`/home/DOMAIN\nancy`, "027"},
		"no writing": {"/home/zoe", "277"},
	} {
		t.Run(name, func(t *testing.T) {
			zoe := newAccount(t, c.home)
			zoe.Shell = zoe.Umask(c.umask)
			assertHomeUnchanged := zoe.snapshot(zoe.Home)
			if strings.Contains(c.home, `\`) {
				// systemd takes a backslash, but Node loads no module from behind one.
				contains(t, zoe.Exits(2, rulith, "install", archive, "--key", publicKey).Stderr, "backslash", "RULITH_DATA")
				assertHomeUnchanged()
				zoe.Shell = zoe.With("RULITH_DATA=" + zoe.Must("mktemp", "-d", "-p", "/var/tmp"))
			}
			zoe.install()
			zoe.configure()
			zoe.box.Reboot()
			s := zoe.awaitRunning()
			equal(t, "the unit's pid", zoe.unit("MainPID"), strconv.Itoa(s.Supervisor.PID))
			equal(t, "doctor's service", zoe.doctor("service"), "ok")
			equal(t, "doctor's isolation", zoe.doctor("isolation"), "ok")
			equal(t, "writable by others", zoe.Must("find", ".", "!", "-type", "l", "-perm", "/022"), "")
			equal(t, "open credentials", zoe.Must("find", ".rulith", "-type", "d", "!", "-perm", "700", "-o", "-type", "f", "!", "-perm", "600"), "")
			zoe.Must(rulith, "uninstall", "--yes", "--purge")
			assertHomeUnchanged()
		})
	}
}

func TestWithoutBwrapAndAfterLogout(t *testing.T) {
	zoe := newAccount(t, "/home/zoe")
	zoe.root.Must("mv", "/usr/bin/bwrap", "/root")
	contains(t, zoe.LoggedIn().Must(rulith, "install", archive, "--key", publicKey), "refused")
	zoe.configure()
	equal(t, "linger", zoe.lingers(), true)
	contains(t, zoe.Must(rulith, "status"), "refused", "bubblewrap")
	equal(t, "doctor's isolation", zoe.doctor("isolation"), "fail")

	zoe.root.Must("mv", "/root/bwrap", "/usr/bin")
	if text := zoe.Must(rulith, "service", "restart"); strings.Contains(text, "refused") {
		t.Errorf("with bwrap back:\n%s", text)
	}
}

func TestAnotherHomeLeavesTheAccountsServiceAlone(t *testing.T) {
	zoe := newAccount(t, "/home/zoe")
	zoe.install()
	pid := zoe.unit("MainPID")

	other := zoe
	other.Shell = zoe.With("HOME=" + zoe.Must("mktemp", "-d"))
	contains(t, other.install().Output(), "reboot")
	equal(t, "its own roles wait", other.status().both("needs-setup"), true)
	other.Must(rulith, "service", "restart")
	other.Must(rulith, "uninstall", "--yes", "--purge")

	t.Log("a second credential folder in the same home may not take over the unit")
	second := zoe.With("RULITH_HOME=/home/zoe/second", "RULITH_DATA=/home/zoe/second-data")
	contains(t, second.Exits(1, rulith, "install", archive, "--key", publicKey).Stderr, "rulith.service")
	second.Must(rulith, "uninstall", "--yes", "--purge")

	equal(t, "the unit's pid", zoe.unit("MainPID"), pid)
	equal(t, "doctor's service", zoe.doctor("service"), "ok")
}

func TestAnAccountThatMayNotLinger(t *testing.T) {
	zoe := newAccount(t, "/home/zoe")
	zoe.root.Must("systemctl", "mask", "--now", "polkit")
	assertHomeUnchanged := zoe.snapshot(zoe.Home)
	contains(t, zoe.install().Output(), "reboot", "sudo loginctl enable-linger zoe")
	zoe.configure()
	equal(t, "doctor's service", zoe.doctor("service"), "warn")

	t.Log("after following the hint, install hands the supervisor over to systemd")
	zoe.root.Must("loginctl", "enable-linger", zoe.Name)
	zoe.install()
	equal(t, "the unit's pid", zoe.unit("MainPID"), strconv.Itoa(zoe.awaitRunning().Supervisor.PID))
	zoe.Must(rulith, "uninstall", "--yes", "--purge")
	zoe.assertNothingRuns()
	assertHomeUnchanged()
}
