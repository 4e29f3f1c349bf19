package sandbox

import (
	"strings"
	"testing"
)

// Any account can choose the name of a mount, with FUSE.
func FuzzMountTable(f *testing.F) {
	f.Add("a - proc\n\\040")
	f.Fuzz(func(t *testing.T, name string) {
		parseMountTable(name)
		escaped := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(name)
		table := parseMountTable("1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:9 / /m/" + escaped + " rw shared:1 - fuse x rw\n")
		if len(table) != 2 || table[1].point != "/m/"+name || table[1].kind != "fuse" {
			t.Errorf("%q became %+v", name, table)
		}
	})
}
