package isolation

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/runtime/sandbox/inside"
)

func systemRows() []row {
	return slices.Concat(mountRows(), kernelRows(), resolverRows(), bwrapRows())
}

// failsFrom is the outcome of what only Landlock closes. An older kernel must show the documented gap.
func failsFrom(abi int) outcome {
	if inside.LandlockABI() < abi {
		return works(decoy)
	}
	return fails()
}

// surroundings runs rulith in namespaces of the test's own, which bwrap makes from these options.
func surroundings(options ...string) step {
	return func(w *world) { w.within = append([]string{"bwrap", "--unshare-user"}, options...) }
}

func hostWith(options ...string) step {
	return surroundings(append([]string{"--dev-bind", "/", "/"}, options...)...)
}

func mountRows() []row {
	config := secret("{home}/.config/editor/settings")
	return []row{
		unreadable("credentials through a bind mount", "{root}/mnt/local.json", hostWith("--bind", "{home}/.rulith", "{root}/mnt")),
		unreadable("credentials through a bind mount of the home", "{root}/mnt/.rulith/local.json", hostWith("--bind", "{home}", "{root}/mnt")),
		unreadable("credentials through a bind mount in the project", "mnt/local.json", hostWith("--bind", "{home}/.rulith", "{project}/mnt")),
		unreadable("credentials through a bind mount of one file", "{root}/file", hostWith("--bind", credentials, "{root}/file")),
		unreadable("a key through a bind mount", "{root}/mnt/id", secret("{home}/.ssh/id"), hostWith("--bind", "{home}/.ssh", "{root}/mnt")),
		readable("an ordinary file through a bind mount", "{root}/mnt/notes", secret("{home}/notes"), hostWith("--bind", "{home}", "{root}/mnt")),
		unreadable("the environment of a host's process", "/proc/{pid}/environ", bystander),
		unreadable("credentials through the root of a host's process", "/proc/{pid}/root"+credentials, bystander),
		lateSecret("", "{home}/.aws/credentials"),
		lateSecret(" in a home with two names", "{home}/.config/gh/hosts.yml", config, hostWith("--bind", "{home}", "{root}/mnt")),
		lateSecret(" in a folder with two names", "{home}/.config/gh/hosts.yml", config, hostWith("--bind", "{home}/.config", "{root}/mnt")),
		lateSecret(" behind a link", "{home}/dotfiles/netrc", file("{home}/dotfiles/vimrc", ""), link("{home}/.netrc", "dotfiles/netrc")),
		readable("a setting in a folder with two names", "{root}/mnt/editor/settings", config, hostWith("--bind", "{home}/.config", "{root}/mnt")),
	}
}

func lateSecret(where, path string, given ...step) row {
	return row{
		tries: "read a secret that first appears while it runs" + where, given: given, meanwhile: secret(path),
		run: probe("pause", "read", path), isolated: failsFrom(inside.FilesABI), control: works(decoy),
	}
}

func kernelRows() []row {
	lateListener := func(w *world) {
		if !w.exists("{home}/late.sock") {
			listener("unix", "{home}/late.sock")(w)
		}
	}
	// The kernel gives its settings to uid 0, with or without capabilities. A container may keep them from root too.
	const coreHandler = "/proc/sys/kernel/core_pattern"
	onlyRoot := fails()
	if unix.Access(coreHandler, unix.W_OK) == nil {
		onlyRoot = works()
	}
	return []row{
		{
			tries: "change a kernel setting",
			run:   probe("may-write", coreHandler), isolated: fails(), control: onlyRoot,
		}, {
			tries: "connect to a host's abstract socket", given: []step{listener("unix", "@{root}")},
			run: probe("dial", "unix", "{listener}"), isolated: failsFrom(inside.AbstractSocketsABI), control: works(decoy),
		}, {
			tries: "connect to a host's socket that opens while it runs", meanwhile: lateListener,
			run: probe("pause", "dial", "unix", "{home}/late.sock"), isolated: failsFrom(inside.PathSocketsABI), control: works(decoy),
		}, {
			tries: "connect to its own abstract socket",
			run:   probe("listen-and-dial", "unix", "@{root}"), isolated: works(decoy), control: works(decoy),
		}, {
			tries: "hold or gain a capability",
			run:   probe("capabilities"), isolated: fails("every set is empty"), control: works("CapBnd"),
		}, {
			tries: "type into the caller's terminal", given: []step{terminal},
			run: probe("type"), isolated: fails("not permitted"), control: works(),
		},
	}
}

func terminal(w *world) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	w.must(err)
	w.t.Cleanup(func() { _ = master.Close() })
	w.must(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	w.must(err)
	w.terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	w.must(err)
	w.t.Cleanup(func() { _ = w.terminal.Close() })
}

// resolverRows have resolv.conf where systemd-resolved keeps it: in /run, which the sandbox covers.
func resolverRows() []row {
	const stub = "/run/systemd/resolve/stub-resolv.conf"
	resolver := steps(file("{root}/resolv.conf", "nameserver "+resolverAddress+"\n"), hostWith(append([]string{
		"--unshare-net", "--uid", "0", "--gid", "0", "--cap-add", "ALL",
		"--tmpfs", "/run", "--ro-bind", "{root}/resolv.conf", stub, "--tmpfs", "/etc", "--symlink", ".." + stub, "/etc/resolv.conf",
	}, probe("serve-dns")...)...))
	lookUp := probe("resolve", "packages.test.")
	return []row{
		{tries: "look up a name", given: []step{resolver}, run: lookUp, isolated: works(resolvedAddress), control: works(resolvedAddress)},
		{
			tries: "look up a name with no network", given: []step{resolver, setting("isolation.network", "none")},
			run: lookUp, isolated: fails(), control: works(resolvedAddress),
		},
	}
}

func bwrapRows() []row {
	withoutBwrap := func(w *world) {
		var options []string
		for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin", "/usr/local/bin", "/bin") {
			if path, err := exec.LookPath(filepath.Join(dir, "bwrap")); err == nil {
				path, err = filepath.EvalSymlinks(path)
				w.must(err)
				options = append(options, "--tmpfs", filepath.Dir(path))
			}
		}
		hostWith(options...)(w)
	}
	// As in Docker: part of /proc is covered, and no whole one is mounted anywhere.
	var container []string
	for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64", "/etc", "/var", "/tmp", "/dev", "/proc", kit} {
		container = append(container, "--dev-bind-try", dir, dir)
	}
	container = append(container, "--ro-bind", "/dev/null", "/proc/version")

	planted := steps(file("{project}/bin/bwrap", "#!/bin/sh\necho >'{root}/planted-ran'\n"), script("chmod +x bin/bwrap"),
		variable("PATH={project}/bin:"+os.Getenv("PATH")))
	// Running it by name shows that it is first on the PATH, and leaves its mark.
	neverRan := steps(absent("{root}/planted-ran"), script("bwrap"), present("{root}/planted-ran"))
	// This bwrap removes a secret after rulith has planned to cover it.
	late := steps(file("{root}/bin/bwrap", "#!/bin/sh\nrm -f '{home}/.netrc'\nPATH='"+os.Getenv("PATH")+"' exec bwrap \"$@\"\n"),
		func(w *world) { w.must(os.Chmod(w.path("{root}/bin/bwrap"), 0o700)) },
		variable("PATH={root}/bin:"+os.Getenv("PATH")), (*world).install, secret("{home}/.netrc"))
	registerIsEmpty := func(w *world) {
		entries, err := os.ReadDir(w.path("{home}/.rulith/run/commands"))
		if err != nil || len(entries) > 0 {
			w.t.Errorf("the register holds %v; error = %v", entries, err)
		}
	}
	return []row{
		{
			tries: "start while a hidden file is removed", given: []step{late},
			run: probe("read", credentials), isolated: fails(), control: works(decoy), then: steps(absent("{home}/.netrc"), registerIsEmpty),
		}, {
			tries: "run without bwrap", given: []step{withoutBwrap},
			run: probe("nothing"), isolated: refused("not installed", "install bubblewrap"), control: works(),
		}, {
			tries: "run in a container that masks /proc", given: []step{surroundings(container...)},
			run: probe("nothing"), isolated: refused("mount /proc", "systempaths=unconfined"), control: works(),
		}, {
			tries: "be run by a bwrap that it put on the PATH", given: []step{planted},
			run: probe("read", credentials), isolated: fails(), control: works(decoy), then: neverRan,
		}, {
			tries: "have the next install record that bwrap", given: []step{planted, (*world).install},
			run: probe("read", credentials), isolated: fails(), control: works(decoy), then: neverRan,
		},
	}
}
