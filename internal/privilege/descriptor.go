package privilege

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rulith-dev/rulith/internal/winsec"
)

// Windows' access rights to a file or folder.
const (
	// Delete a child, delete, change the access list, take ownership, and "all".
	rightsToReplace = 0x40 | 0x10000 | 0x40000 | 0x80000 | 0x10000000
	// Write or add a file, append or add a folder, write either kind of attribute, and "write".
	rightsToWrite = 0x2 | 0x4 | 0x10 | 0x100 | 0x40000000
	everyRight    = 0xffffffff
)

const trustedInstaller = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"

func isAdministrative(sid string) bool { return sid == "BA" || sid == "SY" || sid == trustedInstaller }

// Intruder is an account besides the administrators that could change a file or
// folder, or "". With contents, what a folder holds or will hold counts too;
// without, others may add names to it, as they may to C:\.
func Intruder(d winsec.Descriptor, contents bool) (sid string) {
	const everyone = "WD"
	switch {
	case d.Open || d.Owner == "":
		return everyone
	case !isAdministrative(d.Owner):
		return d.Owner
	}
	harmful := uint64(rightsToReplace)
	if contents {
		harmful |= rightsToWrite
	}
	for _, e := range d.Entries {
		// CO stands for whoever makes a file here, which only those with another entry can.
		harmless := slices.Contains([]string{"D", "OD", "XD"}, e.Type) || isAdministrative(e.SID) || e.SID == "CO" || !contents && e.Has("IO")
		if !harmless && rightsOf(e)&harmful != 0 {
			return e.SID
		}
	}
	return ""
}

// rightsOf reads SDDL, which names a file's low bits after a directory service's. What it cannot read is every right.
func rightsOf(e winsec.Entry) (mask uint64) {
	if digits, ok := strings.CutPrefix(e.Rights, "0x"); ok {
		if mask, err := strconv.ParseUint(digits, 16, 32); err == nil {
			return mask
		}
	}
	named := map[string]uint64{
		"CC": 0x1, "DC": 0x2, "LC": 0x4, "SW": 0x8, "RP": 0x10, "WP": 0x20, "DT": 0x40, "LO": 0x80, "CR": 0x100,
		"SD": 0x10000, "RC": 0x20000, "WD": 0x40000, "WO": 0x80000,
		"FR": 0x120089, "FW": 0x120116, "FX": 0x1200a0, "GX": 0x20000000, "GW": 0x40000000, "GR": 0x80000000,
	}
	for pair := range slices.Chunk([]byte(e.Rights), 2) {
		right, known := named[string(pair)]
		if !known {
			return everyRight
		}
		mask |= right
	}
	return mask
}
