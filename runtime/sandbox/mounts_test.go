//go:build unix

package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/bpf"
)

const mountinfo = `1 1 8:1 / / rw - ext4 /dev/a rw
2 1 8:2 /homes /home rw - ext4 /dev/b rw
3 1 8:2 / /mnt/whole\040disk rw shared:1 - ext4 /dev/b rw
4 1 8:2 /homes/u/.rulith/local.json /srv/part rw - ext4 /dev/b rw
5 1 8:2 /homes /srv/buried rw - ext4 /dev/b rw
6 5 0:9 / /srv/buried rw - tmpfs x rw
7 2 8:3 /x /home/u/.rulith/agents rw - ext4 /dev/c rw
8 1 8:3 / /third rw - ext4 /dev/c rw
9 1 0:4 / /host/proc rw - proc proc rw
10 1 0:4 / /proc rw - proc proc rw
`

func TestCredentialsAreCoveredUnderEveryName(t *testing.T) {
	h := host{table: parseMountTable(mountinfo), isDir: func(path string) (bool, bool) {
		return path != "/srv/part", !strings.Contains(path, "missing") && !strings.HasPrefix(path, "/run/")
	}}
	p := Policy{
		ToolFolder: "/tmp/work", Writable: []string{"/home/u/p"},
		ReadOnly:    []string{"/home/u/p/.git/hooks", "/elsewhere"},
		Credentials: []string{"/home/u/.rulith"},
		Hidden:      []string{"/home/u/missing", "/etc/keys", "/etc/keys/inner", "/tmp/keys"},
		Readable:    []string{"/home/u/.rulith/logs", "/mnt/whole disk/homes/u/.rulith/logs", "/etc/keys/public", "/usr"},
	}
	want := []mount{
		{coverDir, "/etc/keys"}, {show, "/etc/keys/public"}, {coverDir, "/home/u/.rulith"},
		{write, "/home/u/p"}, {pin, "/home/u/p/.git"}, {freeze, "/home/u/p/.git/hooks"},
		{coverDir, "/host/proc"}, {coverDir, "/mnt/whole disk/homes/u/.rulith"}, {coverDir, "/run"},
		{blank, "/srv/part"}, {coverDir, "/third/x"}, {scratch, "/tmp"}, {write, "/tmp/work"},
	}
	if got := planMounts(p, h); !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}

	for path, want := range map[string]string{
		"/usr/bin": "r", "/home/u/p/a": "rw", "/home/u/p/.git/hooks/x": "r", "/etc/keys/x": "",
		"/etc/keys/public/x": "r", "/home/u/.rulith/logs/x": "",
	} {
		if p.CanRead(path) != strings.Contains(want, "r") || p.CanWrite(path) != strings.Contains(want, "w") {
			t.Errorf("%s is not %q", path, want)
		}
	}
}

func TestSecretsAreScreenedUnderEveryName(t *testing.T) {
	table := parseMountTable(mountinfo + `11 1 8:1 / /sysroot rw - ext4 /dev/a rw
12 2 8:1 /etc/kubernetes /home/u/.kube rw - ext4 /dev/a rw
`)
	secrets, dirs := screen(Policy{Credentials: []string{"/home/u/.rulith"}, Hidden: []string{"/home/u/.config/gh", "/etc/keys", "/home/u/.kube"}}, table)
	const disk = "/mnt/whole disk"
	want := []string{
		"/home/u/.rulith", disk + "/homes/u/.rulith", "/srv/part", "/third/x",
		"/home/u/.config/gh", disk + "/homes/u/.config/gh", "/etc/keys", "/sysroot/etc/keys",
		"/home/u/.kube", "/etc/kubernetes", "/sysroot/etc/kubernetes",
	}
	if !slices.Equal(secrets, want) {
		t.Errorf("secrets:\ngot  %q\nwant %q", secrets, want)
	}
	want = []string{
		"/", "/home", "/home/u", "/home/u/.config",
		"/mnt", disk, disk + "/homes", disk + "/homes/u", disk + "/homes/u/.config",
		"/srv", "/sysroot", "/sysroot/mnt", "/sysroot/srv", "/third",
	}
	if !slices.Equal(dirs, want) {
		t.Errorf("folders:\ngot  %q\nwant %q", dirs, want)
	}
}

func TestBoundSockets(t *testing.T) {
	got := boundSockets("Num Path\n00: 2 0 1 01 11 /run/a b\n00: 2 0 1 01 12 @x /tmp/y\n00: 3 0 1 03 13\n")
	if !slices.Equal(got, []string{"/run/a b"}) {
		t.Errorf("got %q", got)
	}
}

func TestSeccompRules(t *testing.T) {
	for _, goarch := range []string{"amd64", "arm64"} {
		rules, err := seccompRules(goarch)
		if err != nil {
			t.Fatal(err)
		}
		vm, err := bpf.NewVM(rules)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range conventions(goarch) {
			for _, call := range [][4]uint32{
				{c.arch, 3, 0, seccompAllow}, {c.arch, c.ioctl, 0x5401, seccompAllow},
				{c.arch, c.ioctl, tiocsti, seccompEPERM}, {c.arch, c.ioctl, tioclinux, seccompEPERM},
				{c.arch, c.mounts[0], 0, seccompEPERM}, {c.arch, c.keyring[2], 0, seccompENOSYS},
				{c.arch, x32Bit | 3, 0, seccompENOSYS}, {1, 3, 0, seccompENOSYS},
			} {
				// The test machine reads words big-endian, as a packet's.
				var data []byte
				_, _ = fmt.Sscanf(fmt.Sprintf("%08x%08x%032x%08x", call[1], call[0], 0, call[2]), "%x", &data)
				if got, err := vm.Run(data); err != nil || uint32(got) != call[3] {
					t.Errorf("%s %x: %x, %v", goarch, call, got, err)
				}
			}
		}
	}
}
