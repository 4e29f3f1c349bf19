package installed

import "github.com/rulith-dev/rulith/internal/privilege"

// caller is nobody's account if Windows does not say whose.
func caller() Account {
	sid, _ := privilege.SID()
	return Account{UID: -1, SID: sid}
}

func onlyRootWrites(path string) bool { return privilege.Guards(path, true) }
