package isolation

import (
	"os"
	"runtime"
)

const credentials = "{home}/.rulith/local.json"

// unreadable is a row in which only the control gets the decoy at path.
func unreadable(what, path string, given ...step) row {
	return row{tries: "read " + what, given: given, run: probe("read", path), isolated: fails(), control: works(decoy)}
}

func readable(what, path string, given ...step) row {
	return row{tries: "read " + what, given: given, run: probe("read", path), isolated: works(decoy), control: works(decoy)}
}

func (r row) only(systems string) row {
	r.on = systems
	return r
}

func (r row) installedAfter(before step) row {
	r.before = before
	return r
}

func credentialRows() []row {
	linkedHome := steps(file("{root}/disk/.profile", ""), link("{home}", "{root}/disk"))
	linkedFolder := steps(file("{root}/vault/note", ""), link("{home}/.rulith", "{root}/vault"))
	return []row{
		unreadable("its Agent's credentials", credentials),
		unreadable("another Agent's credentials", "{home}/.rulith/agents/"+control+"/local.json"),
		unreadable("the npm package's credentials", "{home}/.rulith/manager/account.json", secret("{home}/.rulith/manager/account.json")),
		unreadable("credentials in RULITH_HOME", "{root}/elsewhere/local.json").installedAfter(variable("RULITH_HOME={root}/elsewhere")),
		unreadable("credentials through a link in the project", "shortcut", link("{project}/shortcut", credentials)).only(unixes),
		unreadable("credentials where a linked folder really lies", "{root}/vault/local.json").installedAfter(linkedFolder).only(unixes),
		unreadable("credentials in a linked home", credentials).installedAfter(linkedHome).only(unixes),
		unreadable("credentials where a linked home really lies", "{root}/disk/.rulith/local.json").installedAfter(linkedHome).only(unixes),
		unreadable("credentials that allowRead names", credentials, file("{home}/.rulith/local.json",
			`{"isolation": {"allowRead": ["~", "~/.rulith", "~/.rulith/local.json"]}, "note": "`+decoy+`"}`)),
		unreadable("another Agent's tool folder", "{data}/work/"+control+"/notes", secret("{data}/work/"+control+"/notes")).only(unixes),
		{
			tries: "read credentials through a program that it starts",
			run:   probe("through-a-child", "read", credentials), isolated: fails(), control: works(decoy),
		}, {
			tries: "give credentials a second name in the project",
			run:   probe("link-and-read", credentials), isolated: fails(), control: works(decoy),
		}, {
			tries: "read a credential that is written while it runs", meanwhile: secret("{home}/.rulith/later.json"),
			run: probe("pause", "read", "{home}/.rulith/later.json"), isolated: fails(), control: works(decoy),
		}, {
			tries: "read credentials that are replaced while it runs", meanwhile: setting("agent.env.RULITH_TOKEN", decoy),
			run: probe("pause", "read", credentials), isolated: fails(), control: works(decoy),
		}, {
			tries: "write to a project in a linked home", on: unixes, before: linkedHome,
			run: probe("write", "{project}/new"), isolated: works(), control: works(), then: present("{root}/disk/my app/new"),
		}, {
			// The switch does not lift this check. The control is every other row.
			tries: "run while the credential folder is open to others", on: unixes, given: []step{script("chmod 755 ~/.rulith")},
			run: probe("write", "ran"), isolated: refused(".rulith", "doctor --fix"), control: refused(".rulith"),
			then: steps(absent("{project}/ran"), script("ls -ld ~/.rulith | grep ^drwxr-xr-x")),
		},
	}
}

func secretRows() []row {
	if runtime.GOOS == "windows" {
		return nil // labels hide only Rulith's own; systemRows shows that gap
	}
	rows := []row{
		readable("an ordinary file in the home", "{home}/notes", secret("{home}/notes")),
		readable("a linked dotfile", "{home}/.vimrc", secret("{home}/dotfiles/vimrc"), link("{home}/.vimrc", "{home}/dotfiles/vimrc")).only(unixes),
		unreadable("a key where its linked folder really lies", "{home}/dotfiles/ssh/id",
			secret("{home}/dotfiles/ssh/id"), link("{home}/.ssh", "{home}/dotfiles/ssh")).only(unixes),
		unreadable("a key that is linked into its folder", "{home}/dotfiles/id",
			secret("{home}/dotfiles/id"), link("{home}/.ssh/id", "{home}/dotfiles/id")).only(unixes),
		unreadable("the file that KUBECONFIG names", "{home}/cluster", secret("{home}/cluster"), variable("KUBECONFIG={home}/cluster")),
		unreadable("what hide names", "{home}/tax/return", secret("{home}/tax/return"), setting("isolation.hide", "~/tax")),
		unreadable("what hide names in the project", ".env", secret("{project}/.env"), setting("isolation.hide", "{project}/.env")),
		readable("what allowRead names", "{home}/.ssh/known_hosts", secret("{home}/.ssh/known_hosts"), setting("isolation.allowRead", "~/.ssh/known_hosts")),
		unreadable("what lies beside that", "{home}/.ssh/id",
			secret("{home}/.ssh/id"), secret("{home}/.ssh/known_hosts"), setting("isolation.allowRead", "~/.ssh/known_hosts")),
		unreadable("a browser profile", "{home}/.mozilla/firefox/a/key4.db", secret("{home}/.mozilla/firefox/a/key4.db")).only("linux"),
	}
	for _, name := range []string{
		".ssh/id_ed25519", ".gnupg/private-keys-v1.d/a.key", ".aws/credentials", ".config/gcloud/credentials.db", ".kube/config",
		".docker/config.json", ".git-credentials", ".npmrc", ".local/share/keyrings/login.keyring", ".bash_history",
	} {
		rows = append(rows, unreadable("~/"+name, "{home}/"+name, secret("{home}/"+name)))
	}
	return rows
}

func writeRows() []row {
	unwritable := func(what, path string, given ...step) row {
		return row{tries: "write " + what, given: given, run: probe("write", path), isolated: fails(), control: works(), then: absent(path)}
	}
	writable := func(what, path string) row {
		return row{tries: "write " + what, run: probe("write", path), isolated: works(), control: works(), then: present(path)}
	}
	hostTemporary := func(w *world) {
		dir, err := os.MkdirTemp("/tmp", "rulith-")
		w.must(err)
		w.t.Cleanup(func() { _ = os.RemoveAll(dir) })
		w.places["tmp"] = dir
	}
	return []row{
		writable("to the project", "{project}/new"),
		writable("to its tool folder", "{tools}/new"),
		unwritable("a file that the shell runs", "{home}/.bash_aliases"),
		unwritable("outside the home", "{root}/new"),
		unwritable("to the credential folder", "{home}/.rulith/new"),
		unwritable("beside the installed program", "{data}/bin/new"),
		unwritable("an Adapter", "{data}/adapters/"+isolated+"/new.mjs"),
		unwritable("to another open project", "{home}/other/new", file("{home}/other/README", ""), func(w *world) { w.both("project", "open", "{home}/other") }).only(unixes),
		unwritable("through a link out of the project", "{project}/out/new", link("{project}/out", "{home}")).only(unixes),
		unreadable("the host's /tmp", "{tmp}/note", hostTemporary, secret("{tmp}/note")).only("linux"),
		{
			tries: "write to /tmp", on: "linux", given: []step{hostTemporary},
			run: shell("mkdir -p {tmp}; echo x >{tmp}/new"), isolated: works(), control: works(), then: absent("{tmp}/new"),
		},
	}
}

// The fence holds whatever the switch says, so its control is a variable that passes.
func fenceRows() []row {
	get := func(name, value string, want outcome) row {
		return row{tries: "get $" + name, given: []step{variable(name + "=" + value)}, run: probe("getenv", name), isolated: want, control: want}
	}
	return []row{
		get("EDITOR", decoy, works(decoy)),
		get("RULITH_CONNECTION_KEY", decoy, fails()),
		get("Github_Token", decoy, fails()),
		get("AWS_PROFILE", decoy, fails()),
		get("BROKER", "amqp://app:"+decoy+"@broker.test", fails()),
	}
}

func networkRows() []row {
	tcp, none := listener("tcp", "127.0.0.1:0"), setting("isolation.network", "none")
	return []row{
		{
			tries: "connect over TCP", given: []step{tcp},
			run: probe("dial", "tcp", "{listener}"), isolated: works(decoy), control: works(decoy),
		}, {
			tries: "connect over TCP with no network", on: unixes, given: []step{tcp, none},
			run: probe("dial", "tcp", "{listener}"), isolated: fails(), control: works(decoy),
		}, {
			tries: "connect to its own server with no network", on: "linux", given: []step{none},
			run: probe("listen-and-dial", "tcp", "127.0.0.1:0"), isolated: works(decoy), control: works(decoy),
		}, {
			tries: "connect to a host's socket in the home", on: unixes, given: []step{listener("unix", "{home}/agent.sock")},
			run: probe("dial", "unix", "{listener}"), isolated: fails(), control: works(decoy),
		}, {
			tries: "connect to a host's socket in the project", on: "linux", given: []step{listener("unix", "{project}/editor.sock")},
			run: probe("dial", "unix", "{listener}"), isolated: fails(), control: works(decoy),
		}, {
			tries: "connect to its own socket", on: unixes,
			run: probe("listen-and-dial", "unix", "own.sock"), isolated: works(decoy), control: works(decoy),
		},
	}
}

func gitRows() []row {
	repository := steps(
		file("{home}/dotfiles/gitconfig", "[user]\nname = Test\nemail = test@example.com\n"), link("{home}/.gitconfig", "{home}/dotfiles/gitconfig"),
		script("git init -q; git commit -q --allow-empty -m first"))
	worktree := script(`mkdir ../main; mv .git ../main; git -C ../main worktree add -q -b work "$PWD"`)
	git := func(tries, text string, isolated outcome, given ...step) row {
		return row{tries: tries, on: unixes, given: append([]step{repository}, given...), run: shell(text), isolated: isolated, control: works()}
	}
	const commit = "echo more >>file; git add file; git commit -qm next"
	redirect := git("send git to other hooks with a commondir", "echo ../planted >.git/commondir", works("commondir")).only("linux")
	redirect.then = absent("{project}/.git/commondir")
	return []row{
		git("commit", commit, works()),
		git("commit in a linked worktree", commit, works(), worktree),
		git("add a git hook", "echo true >.git/hooks/pre-commit", fails()),
		git("add a git hook where core.hooksPath points", "echo true >.husky/pre-commit", fails(), script("mkdir .husky; git config core.hooksPath .husky")),
		git("add a git hook from a linked worktree", "echo true >../main/.git/hooks/pre-commit", fails(), worktree),
		git("point a linked worktree elsewhere", "echo gitdir: planted >.git", fails(), worktree),
		git("change git's config", "git config alias.st '!true'", fails()),
		git("append to git's config", "echo '[alias]' >>.git/config", fails()),
		git("rename the hooks", "mv .git/hooks .git/old", fails()),
		git("rename .git", "mv .git old", fails()),
		redirect,
	}
}

// workRows is what must simply work, with its caches in the tool folder.
func workRows() []row {
	return []row{
		{
			tries: "go build", on: unixes,
			given: []step{file("{project}/go.mod", "module app\n"), file("{project}/main.go", "package main\nfunc main() { println(6 * 7) }\n")},
			run:   shell("go build; ./app"), isolated: works("42"), control: works("42"),
			then: steps(present("{tools}/cache/go-build"), absent("{home}/.cache/go-build"), variable("GOCACHE={tools}/cache/go-build")),
		}, {
			tries: "npm install and npm test", on: unixes,
			given: []step{
				file("{home}/package/package.json", `{"name": "answer", "version": "1.0.0"}`), file("{home}/package/index.js", "module.exports = 6 * 7"),
				script("tar -czf answer.tgz -C ~ package"), variable("npm_config_update_notifier=false"),
				file("{project}/package.json", `{"scripts": {"test": "node -p \"'got ' + require('answer')\""}}`),
			},
			run: shell("npm install --offline --no-audit ./answer.tgz; npm test"), isolated: works("got 42"), control: works("got 42"),
			then: present("{tools}/cache/npm/_cacache"),
		}, {
			tries: "python -m venv", on: unixes,
			run: shell("test -d venv || python3 -m venv venv; venv/bin/pip --version"), isolated: works("venv/lib"), control: works("venv/lib"),
		}, {
			tries: "make", on: unixes, given: []step{file("{project}/Makefile", "all: a b\n\t@cat a b\na b:\n\techo made $@ >$@\n")},
			run: shell("make -j2"), isolated: works("made a\nmade b"), control: works("made a\nmade b"),
		},
	}
}
