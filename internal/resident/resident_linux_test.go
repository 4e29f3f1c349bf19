package resident

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyWhatTheFileCanGiveAgainIsUnmapped(t *testing.T) {
	const smaps = `1000-2000 r-xp 00000000 fe:00 71    /opt/my program
Rss:                   4 kB
Anonymous:             0 kB
Swap:                  0 kB
2000-3000 r--p 00001000 fe:00 71    /opt/my program
Anonymous:             0 kB
Swap:                  0 kB
3000-4000 r--p 00002000 fe:00 71    /opt/my program
Anonymous:             4 kB
Swap:                  0 kB
4000-5000 rw-p 00003000 fe:00 71    /opt/my program
Anonymous:             0 kB
Swap:                  0 kB
5000-6000 r-xp 00000000 00:00 0     [vdso]
Anonymous:             0 kB
Swap:                  0 kB
VmFlags: rd ex mr mw me de
6000-7000 r--p 00031000 fe:00 72    /lib/swapped-out.so
Anonymous:             0 kB
Swap:                  4 kB
SwapPss:               0 kB
`
	if got, want := untouched(smaps), []span{{0x1000, 0x2000}, {0x2000, 0x3000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestShrinkUnmapsAFileThatStaysReadable(t *testing.T) {
	const size = 16 << 20
	name := t.TempDir() + "/code"
	if err := os.WriteFile(name, []byte(strings.Repeat("x", size)), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	code, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_POPULATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(code) }()

	residentKiB := func() int {
		smaps, _ := os.ReadFile("/proc/self/smaps")
		_, mapping, _ := strings.Cut(string(smaps), name)
		_, rss, _ := strings.Cut(mapping, "\nRss:")
		n, _ := strconv.Atoi(strings.Fields(rss)[0])
		return n
	}
	before := residentKiB()
	Shrink()
	if after := residentKiB(); before != size>>10 || after != 0 {
		t.Errorf("%d KiB were resident, and %d KiB are", before, after)
	}
	if code[size-1] != 'x' {
		t.Error("the content is lost")
	}
}
