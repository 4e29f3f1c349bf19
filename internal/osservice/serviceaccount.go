package osservice

import (
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
)

// checkServiceAccount keeps a Windows service from running as the system. With no name it would be LocalSystem.
func checkServiceAccount(name string) error {
	short := strings.ToLower(strings.ReplaceAll(name[strings.LastIndexByte(name, '\\')+1:], " ", ""))
	if slices.Contains([]string{"", "localsystem", "system", "localservice", "networkservice"}, short) || strings.HasSuffix(short, "$") {
		return fault.New(fault.Usage, "the service must run as a person's account, not as %q", name).
			Hint("run the install from that person's account, as an administrator")
	}
	return nil
}
