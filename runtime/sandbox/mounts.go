package sandbox

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

// treatment is what the Linux sandbox puts at a path. Where two meet at one
// path, the later in this list wins.
type treatment int

const (
	show     treatment = iota // the host's, read-only, where it would be out of sight
	pin                       // writable, and a mount point, which cannot be renamed
	write                     // the host's, writable
	freeze                    // the host's, read-only, within what is writable
	coverDir                  // an empty read-only folder
	blank                     // a read-only file with no secret in it
	scratch                   // an empty writable folder
)

type mount struct {
	how  treatment
	path string
}

func (m mount) fromHost() bool { return m.how <= freeze }
func (m mount) writes() bool   { return m.how == write || m.how == pin }

// host is what only the running system can tell about a policy.
type host struct {
	// isDir reports on a path that exists, and ok is false for one that does not.
	isDir func(path string) (dir, ok bool)
	table mountTable
	// sockets is where the host's Unix sockets lie, or the folders that hold them.
	sockets []string
	// resolver is the files of the DNS configuration, which often lie in /run.
	resolver []string
}

// planMounts turns a policy into mounts over a read-only copy of the host, parents first.
func planMounts(p Policy, h host) []mount {
	wanted := []mount{{scratch, "/tmp"}}
	add := func(how treatment, paths ...string) {
		for _, name := range paths {
			dir, exists := h.isDir(name)
			switch {
			case how == coverDir && exists && !dir:
				wanted = append(wanted, mount{blank, name})
			// Mounting on what is missing would create it. A missing project must fail,
			// and so must a frozen path that has gone, which a command could make anew.
			case exists || how == write || how == freeze:
				wanted = append(wanted, mount{how, name})
			}
		}
	}
	credentials := h.table.everyName(p.Credentials, h.isDir)
	secrets := slices.Concat(credentials, h.table.everyName(p.Hidden, h.isDir))
	add(coverDir, secrets...)
	add(coverDir, "/run")
	add(coverDir, h.sockets...)
	add(coverDir, h.table.otherProcs()...)
	add(write, p.writable()...)
	add(freeze, p.ReadOnly...)
	add(pin, p.Pinned...)
	// Renaming a parent would carry a mount away, and let something else take its name.
	for _, name := range slices.Concat(secrets, p.ReadOnly, p.Pinned) {
		for dir := path.Dir(name); withinAny(dir, p.writable()); dir = path.Dir(dir) {
			add(pin, dir)
		}
	}
	add(show, p.Readable...)
	add(show, h.resolver...)
	// NixOS and Guix keep their programs here.
	add(show, "/run/current-system", "/run/opengl-driver")

	wanted = slices.DeleteFunc(wanted, func(m mount) bool { return m.fromHost() && withinAny(m.path, credentials) })
	return needed(wanted)
}

// needed orders mounts, and drops each that would change nothing or would open what another closes.
func needed(wanted []mount) (mounts []mount) {
	slices.SortFunc(wanted, func(a, b mount) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(b.how, a.how)) })
	wanted = slices.CompactFunc(wanted, func(a, b mount) bool { return a.path == b.path })
	for _, m := range wanted {
		above := mount{show, "/"}
		for _, earlier := range mounts {
			if strings.HasPrefix(m.path, earlier.path+"/") {
				above = earlier
			}
		}
		keep := true
		switch m.how {
		case show:
			keep = !above.fromHost()
		case pin, freeze:
			keep = above.writes()
		case coverDir, blank:
			keep = above.fromHost() && m.path != "/"
		}
		if keep {
			mounts = append(mounts, m)
		}
	}
	return mounts
}

// bwrapArguments is the sandbox as bwrap's options. Each blank takes its
// content from the next descriptor, counting from firstBlank.
func bwrapArguments(mounts []mount, noNetwork, asRoot bool, firstBlank int) []string {
	args := []string{
		"--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL",
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir", "/",
	}
	if noNetwork {
		args = append(args, "--unshare-net")
	}
	if asRoot {
		// Kernel settings go by the user's id, and need no capability.
		args = append(args, "--remount-ro", "/proc")
	}
	var last []string
	for _, m := range mounts {
		switch m.how {
		case show, freeze:
			args = append(args, "--ro-bind", m.path, m.path)
		case write, pin:
			args = append(args, "--bind", m.path, m.path)
		case scratch:
			args = append(args, "--perms", "1777", "--tmpfs", m.path)
		case coverDir:
			args = append(args, "--tmpfs", m.path)
			// It stays writable until the mount points within it are made.
			last = append(last, "--remount-ro", m.path)
		case blank:
			args = append(args, "--ro-bind-data", strconv.Itoa(firstBlank), m.path)
			firstBlank++
		}
	}
	return append(args, last...)
}
