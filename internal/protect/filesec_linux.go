package protect

import "io/fs"

// On Linux the mode's group bits are the mask of a POSIX ACL, so the mode tells all.
func beyondMode(_ string, _ fs.FileMode, byMode *Flaw) *Flaw { return byMode }

func dropInherited(string) error { return nil }
