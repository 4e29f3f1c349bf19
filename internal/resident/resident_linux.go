package resident

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapCode leaves the pages in the page cache, from where a next use maps them again.
func unmapCode() {
	smaps, _ := os.ReadFile("/proc/self/smaps") // without it, all stays as it is
	for _, s := range untouched(string(smaps)) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, s.start, s.end-s.start, unix.MADV_DONTNEED)
	}
}

type span struct{ start, end uintptr }

// untouched is each read-only mapping of a file that holds no page of its own, in memory or in swap.
// In a position-independent program one does: it was relocated, and then made read-only.
func untouched(smaps string) (spans []span) {
	var current span
	clean := false
	for line := range strings.Lines(smaps) {
		fields := strings.Fields(line)
		switch {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &current.start, &current.end)
			clean = err == nil && (fields[1] == "r--p" || fields[1] == "r-xp") && fields[4] != "0"
		case len(fields) != 3:
		case fields[0] == "Anonymous:":
			clean = clean && fields[1] == "0"
		case fields[0] == "Swap:" && clean && fields[1] == "0":
			spans = append(spans, current)
		}
	}
	return spans
}
