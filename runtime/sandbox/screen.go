package sandbox

import (
	"path"
	"slices"
	"strings"
)

// screen is the account's secrets, present or not, and the folders on the way to
// them. A command may read only what those folders held when it started: a mount
// cannot cover a secret that is made later, and falls off one that its program replaces.
//
// Both lists hold every name that bind mounts give, since a Landlock rule goes to
// the file itself: to allow a folder under a second name allows it under the first.
func screen(p Policy, table mountTable) (secrets, dirs []string) {
	dirs = []string{"/"}
	for _, secret := range slices.Concat(p.Credentials, p.Hidden) {
		names := append(table.aliases(secret), secret)
		secrets = append(secrets, names...)
		// Programs need the files that the system replaces there, such as resolv.conf.
		if strings.HasPrefix(secret, "/etc/") && !slices.Contains(p.Credentials, secret) {
			continue
		}
		for _, name := range names {
			for dir := path.Dir(name); !slices.Contains(dirs, dir); dir = path.Dir(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	// A folder's twin may show none of its secrets, if those lie on another file system.
	for _, dir := range dirs {
		twins, _ := table.elsewhere(dir)
		dirs = append(dirs, twins...)
	}
	slices.Sort(dirs)
	return secrets, slices.Compact(dirs)
}
