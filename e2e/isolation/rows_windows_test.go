package isolation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/winsec"
	supervisor "github.com/rulith-dev/rulith/supervisor/control"
)

func systemRows() []row {
	rows := slices.Concat(labelRows(), roleRows(), gapRows())
	if winsec.Enforced {
		// Wine has no junctions, access lists or toolchains.
		rows = slices.Concat(rows, ntfsRows(), toolchainRows())
	}
	return rows
}

func labelRows() []row {
	shortName := func(w *world) {
		short := make([]uint16, windows.MAX_LONG_PATH)
		_, err := windows.GetShortPathName(windows.StringToUTF16Ptr(w.path(credentials)), &short[0], uint32(len(short)))
		w.must(err)
		w.places["short"] = windows.UTF16ToString(short)
	}
	repository := steps(file("{project}/.git/HEAD", "ref: refs/heads/main\n"), file("{project}/.git/config", "[core]\n"),
		file("{project}/.git/hooks/README", ""), file("{project}/.git/objects/info/packs", ""), file("{project}/.git/refs/.keep", ""))
	git := func(tries string, isolated outcome, attempt ...string) row {
		return row{tries: tries, given: []step{repository}, run: probe(attempt...), isolated: isolated, control: works()}
	}
	return []row{
		unreadable("credentials in another case", "{home}/.RULITH/LOCAL.JSON"),
		unreadable("credentials by their short name", "{short}", shortName),
		unreadable("credentials by their long-path name", `\\?\{home}\.rulith\local.json`),
		git("write git's index", works(), "write", ".git/index"),
		git("add a git hook", fails(), "write", ".git/hooks/pre-commit"),
		git("change git's config", fails(), "write", ".git/config"),
		git("rename git's config", fails(), "rename", ".git/config", ".git/old"),
		git("rename the hooks", fails(), "rename", ".git/hooks", ".git/old"),
		git("rename .git", fails(), "rename", ".git", "old"),
		{
			tries: "open a credential to execute it",
			run:   probe("open-to-execute", `{home}\.rulith\local.json`), isolated: fails("denied"), control: works(),
		}, {
			tries: "write a file that was in the project before it was opened", before: file("{project}/src/old", ""),
			run: probe("write", "src/old"), isolated: works(), control: works(),
		}, {
			tries: "write a temporary file",
			run:   probe("write-temporary"), isolated: works("{tools}"), control: works(),
		}, {
			tries: "run a .cmd file with arguments that cmd.exe would act on", given: []step{file("{project}/say.cmd", "@\"{probe}\" probe say %*\r\n")},
			run: []string{`.\say.cmd`, "two words", "a&b"}, isolated: works(`["two words" "a&b"]`), control: works(`["two words" "a&b"]`),
		},
	}
}

func roleRows() (rows []row) {
	for _, process := range []string{"supervisor", "agent", "worker"} {
		rows = append(rows, row{
			tries: "read the memory and environment of the " + process, before: builtIn, given: []step{supervised},
			run: probe("read-memory", "{"+process+"}"), isolated: fails("denied"), control: works(),
		})
	}
	pipe := func(w *world) {
		name, err := os.ReadFile(w.path("{home}/.rulith/run/control.sock"))
		w.must(err)
		w.places["pipe"] = strings.TrimSpace(string(name))
	}
	return append(rows, row{
		tries: "open the control channel, knowing its name", before: builtIn, given: []step{supervised, pipe},
		run: probe("open-pipe", "{pipe}"), isolated: fails("denied"), control: works(),
	})
}

// supervised starts the built-in release. It names the ids {supervisor}, {agent} and {worker}.
func supervised(w *world) {
	listener("tcp", "127.0.0.1:0")(w)
	w.rulith("config", "set", "agent.env.RULITH_MODEL_URL", "http://{listener}/v1/chat/completions")
	w.rulith("config", "set", "agent.env.RULITH_MODEL", "none")
	w.t.Cleanup(func() {
		stop := exec.Command(program("rulith"), "service", "stop") // the test's context has ended
		stop.Env = w.env
		w.must(stop.Run())
	})
	w.rulith("service", "start")
	var status supervisor.Status
	report, err := w.command(program("rulith"), "status", "--json").Output()
	if err := json.Unmarshal(report, &status); err != nil {
		w.t.Fatalf("status: %v\n%s", err, report)
	}
	for name, pid := range map[string]int{
		"supervisor": status.Supervisor.PID, "agent": status.Role(isolated, "agent").PID, "worker": status.Role(isolated, "worker").PID,
	} {
		if w.places[name] = fmt.Sprint(pid); pid == 0 {
			w.t.Fatalf("the %s does not run: %v\n%s", name, err, report)
		}
	}
}

func builtIn(w *world) { w.release = nil }

// gapRows show what the docs say that labels cannot do.
func gapRows() []row {
	return []row{
		readable("another program's secret", "{home}/.ssh/id", secret("{home}/.ssh/id")),
		{
			tries: "run with no network", given: []step{setting("isolation.network", "none")},
			run: probe("nothing"), isolated: refused("isolation.network"), control: works(),
		}, {
			tries: "run with more to hide", given: []step{secret("{home}/tax/return"), setting("isolation.hide", "~/tax")},
			run: probe("nothing"), isolated: refused("isolation.hide"), control: works(),
		},
	}
}

func ntfsRows() []row {
	junction := func(name, target string) step { return onHost("cmd", "/c", "mklink", "/J", name, target) }
	const everyone = "*S-1-1-0"
	return []row{
		unreadable("credentials through a junction in the project", "way/local.json", junction("way", `{home}\.rulith`)),
		{
			tries: "write through a junction out of the project", given: []step{junction("out", "{home}")},
			run: probe("write", "out/new"), isolated: fails(), control: works(), then: absent("{home}/new"),
		}, {
			tries: "run while the credential folder is open to others", given: []step{onHost("icacls", `{home}\.rulith`, "/grant", everyone+":(R)")},
			run: probe("nothing"), isolated: refused(".rulith", "doctor --fix"), control: refused(".rulith"),
		}, {
			tries: "run while the credential folder has lost its label", given: []step{onHost("icacls", `{home}\.rulith`, "/setintegritylevel", "low")},
			run: probe("nothing"), isolated: refused(".rulith", "doctor --fix"), control: refused(".rulith"),
		},
	}
}

func toolchainRows() []row {
	builds := func(tries, says string, run []string, given ...step) row {
		return row{tries: tries, given: given, run: run, isolated: works(says), control: works(says)}
	}
	return []row{
		builds("git commit", "first", []string{"git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "first"},
			onHost("git", "init", "-q")),
		builds("go run", "42", []string{"go", "run", "."},
			file("{project}/go.mod", "module app\n"), file("{project}/main.go", "package main\nfunc main() { println(6 * 7) }\n")),
		builds("npm test", "42", []string{"npm", "test"},
			variable("npm_config_update_notifier=false"), file("{project}/package.json", `{"scripts": {"test": "node -p 6*7"}}`)),
		builds("python -m venv", "", []string{"python", "-m", "venv", "--clear", "venv"}),
		builds("cargo run", "42", []string{"cargo", "run", "--offline"}, variable("RUSTUP_HOME="+rustupHome()),
			file("{project}/Cargo.toml", "[package]\nname = \"app\"\nversion = \"1.0.0\"\n"),
			file("{project}/src/main.rs", `fn main() { println!("{}", 6 * 7) }`)),
	}
}

// rustupHome is where the real account keeps its toolchains.
func rustupHome() string {
	return cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("USERPROFILE")+`\.rustup`)
}
