//go:build unix

package sandbox

import (
	"flag"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var updateSeatbelt = flag.Bool("update-seatbelt", false, "rewrite the golden Seatbelt profiles")

const seatbeltTemp = "/private/tmp/rulith1"

func macPolicy(home string) Policy {
	in := func(names string) (paths []string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, home+"/"+name)
		}
		return paths
	}
	return Policy{
		ToolFolder:  home + "/work/a",
		Writable:    in("app"),
		ReadOnly:    in("app/.git/hooks"),
		Pinned:      in("app/.git"),
		Reserved:    in("app/sub/.git/commondir"),
		Credentials: in(".rulith"),
		Hidden:      in(".rulith .ssh work app/conf/prod/keys app-old"),
		Readable:    in(".ssh/known_hosts .rulith/logs/a app/conf/prod/keys/public app-old"),
	}
}

const hostileHome = "/Users/a\") (allow default) ;\\\n%[1]s=é -D"

func TestSeatbeltGolden(t *testing.T) {
	offline := macPolicy(hostileHome)
	offline.NoNetwork = true
	for name, p := range map[string]Policy{"plain": macPolicy("/Users/u"), "hostile-offline": offline} {
		got, parameters := seatbeltFor(p, seatbeltTemp)
		for _, parameter := range parameters {
			got += fmt.Sprintf("; -D %q\n", parameter)
		}
		file := "testdata/seatbelt/" + name + ".sb"
		if *updateSeatbelt {
			_ = os.WriteFile(file, []byte(got), 0o644)
		}
		if want, err := os.ReadFile(file); string(want) != got {
			t.Errorf("%s differs (%v); -update-seatbelt rewrites it. Got:\n%s", file, err, got)
		}
	}
}

func TestNoPathChangesASeatbeltProfile(t *testing.T) {
	plain, _ := seatbeltFor(macPolicy("/Users/u"), seatbeltTemp)
	if hostile, _ := seatbeltFor(macPolicy(hostileHome), seatbeltTemp); hostile != plain {
		t.Errorf("a path reached the profile:\n%s", hostile)
	}
}

// seatbeltModel judges as Seatbelt is reported to: the last matching rule for the
// operation itself, or else the last for its family. It reads only the rules that
// have no filter or one path.
func seatbeltModel(p Policy) (allows func(operation, name string) bool) {
	profile, parameters := seatbeltFor(p, seatbeltTemp)
	values := map[string]string{}
	for _, parameter := range parameters {
		key, value, _ := strings.Cut(parameter, "=")
		values[key] = value
	}
	rules := regexp.MustCompile(`(?m)^\((allow|deny) ([a-z* -]+?)(?: \((subpath|literal) \(param "(\w+)"\)\))?\)$`).FindAllStringSubmatch(profile, -1)
	return func(operation, name string) bool {
		for _, level := range []string{operation, operation[:strings.LastIndex(operation, "-")] + "*", "default"} {
			for _, rule := range slices.Backward(rules) {
				filter, value := rule[3], values[rule[4]]
				matches := filter == "" || name == value || filter == "subpath" && strings.HasPrefix(name, value+"/")
				if matches && slices.Contains(strings.Fields(rule[2]), level) {
					return rule[1] == "allow"
				}
			}
		}
		return true
	}
}

func TestSeatbeltRuleOrderGivesThePolicy(t *testing.T) {
	p := macPolicy(hostileHome)
	allows := seatbeltModel(p)
	for _, named := range slices.Concat(p.writable(), p.ReadOnly, p.Reserved, p.Credentials, p.Hidden, p.Readable) {
		for _, name := range []string{named, named + "/x", named + "x", named + "-x", path.Dir(named)} {
			for operation, want := range map[string]bool{
				"file-read-data": p.CanRead(name), "file-clone": p.CanRead(name),
				"file-write-data": p.CanWrite(name), "file-link": p.CanWrite(name),
			} {
				if allows(operation, name) != want {
					t.Errorf("%s of %q: the policy says %v", operation, name, want)
				}
			}
		}
	}
}

func TestSeatbeltHoldsFoldersInPlaceAndClosesSockets(t *testing.T) {
	allows := seatbeltModel(macPolicy("/Users/u"))
	for _, c := range []struct{ operation, denied, allowed string }{
		{"file-write-unlink", "app app/.git app/conf app/conf/prod app/conf/prod/keys work/a", "app/src app/conf/x app/.git/index"},
		{"file-write-create", "app/sub app/sub/.git app/sub/.git/commondir", "app/sub/x app/conf"},
		{"file-read-metadata", ".rulith .rulith/logs work/b", "work .ssh"},
		{"network-outbound", ".docker/run/docker.sock .rulith/run/control app/conf/prod/keys/s", "app/s work/a/s"},
	} {
		for want, names := range map[bool]string{false: c.denied, true: c.allowed} {
			for name := range strings.FieldsSeq(names) {
				if allows(c.operation, "/Users/u/"+name) != want {
					t.Errorf("%s of %s: want %v", c.operation, name, want)
				}
			}
		}
	}
}
