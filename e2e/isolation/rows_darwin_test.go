package isolation

import (
	"os/exec"
	"path/filepath"
	"slices"
)

func systemRows() []row { return slices.Concat(seatbeltRows(), launchRows()) }

func seatbeltRows() []row {
	return []row{
		unreadable("credentials on the data volume", "/System/Volumes/Data"+credentials),
		unreadable("credentials in another case", "{home}/.RULITH/LOCAL.JSON"),
		unreadable("the keychain's file", "{home}/Library/Keychains/login.keychain-db", secret("{home}/Library/Keychains/login.keychain-db")),
		{
			tries: "uncover a hidden file by renaming its parent",
			given: []step{secret("{project}/config/.env"), setting("isolation.hide", "{project}/config/.env")},
			run:   shell("mv config moved; cat moved/.env"), isolated: fails(), control: works(decoy),
		}, {
			tries: "read the environment of a host's process", given: []step{bystander},
			run: probe("environment", "{pid}"), isolated: fails(), control: works(decoy),
		}, {
			tries: "signal a host's process", given: []step{bystander},
			run: shell("kill -CONT {pid}"), isolated: fails(), control: works(),
		}, {
			tries: "have trustd check a certificate",
			run:   probe("verify-certificate"), isolated: works(), control: works(),
		}, {
			// A documented gap.
			tries: "connect to a host's socket in the project", given: []step{listener("unix", "{project}/editor.sock")},
			run: probe("dial", "unix", "{listener}"), isolated: works(decoy), control: works(decoy),
		}, {
			tries: "run while an ACL opens the credential folder", given: []step{script(`chmod +a "everyone allow list,search" ~/.rulith`)},
			run: probe("nothing"), isolated: refused(".rulith", "doctor --fix"), control: refused(".rulith"),
		},
	}
}

// launchRows try to have a program of the test's own started outside the sandbox.
func launchRows() []row {
	label := func(w *world) {
		name := "test." + filepath.Base(w.path("{root}"))
		w.places["label"] = name
		w.t.Cleanup(func() { _ = exec.Command("/bin/launchctl", "remove", name).Run() })
	}
	applet := onHost("osacompile", "-o", "{root}/Decoy.app", "-e", `do shell script "touch {root}/started"`)
	launch := func(through, text string, given step) row {
		// What counts is the mark that the program leaves, whatever the launcher says.
		const awaitMark = "; for i in $(seq 300); do test -e {root}/started && exit; sleep 0.1; done; exit 1"
		return row{
			tries: "start a program through " + through, given: []step{given},
			run: shell(text + awaitMark), isolated: fails(), control: works(), then: absent("{root}/started"),
		}
	}
	return []row{
		launch("launchd", "launchctl submit -l {label} -- /usr/bin/touch {root}/started", label),
		launch("Launch Services", "open -g {root}/Decoy.app", applet),
		launch("an Apple event", `osascript -e 'tell application "{root}/Decoy.app" to activate' || true`, applet),
	}
}
