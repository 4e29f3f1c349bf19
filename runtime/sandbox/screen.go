package sandbox

import (
	"maps"
	"path"
	"slices"
)

// screen is the account's secrets, present or not, and the folders on the way to
// them. A command may read only what those folders held when it started: a mount
// cannot cover a secret that is made later, and falls off one that its program replaces.
//
// Both lists hold every name that bind mounts give, since a Landlock rule goes to
// the file itself: to allow a folder under a second name allows it under the first.
func screen(p Policy, table mountTable) (secrets, dirs []string) {
	etc, _ := table.elsewhere("/etc")
	etc = append(etc, "/etc")
	screened := map[string]bool{"/": true}
	for _, secret := range slices.Concat(p.Credentials, p.Hidden) {
		for _, name := range table.names(secret) {
			secrets = append(secrets, name)
			// Programs need the files that the system replaces there, such as resolv.conf.
			if withinAny(name, etc) && !slices.Contains(p.Credentials, secret) {
				continue
			}
			for dir := path.Dir(name); !screened[dir]; dir = path.Dir(dir) {
				screened[dir] = true
			}
		}
	}
	// A folder's twin may show none of its secrets, if those lie on another file system.
	twinned := map[string]bool{} // the other paths at which a mount shows a screened folder
	for dir := range screened {
		if !twinned[dir] {
			twins, _ := table.elsewhere(dir)
			for _, twin := range twins {
				twinned[twin] = true
			}
		}
	}
	maps.Copy(screened, twinned)
	return secrets, slices.Sorted(maps.Keys(screened))
}
