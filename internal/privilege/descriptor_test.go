package privilege

import (
	"testing"

	"github.com/rulith-dev/rulith/internal/winsec"
)

func TestIntruder(t *testing.T) {
	const person = "S-1-5-21-1-2-3-1001"
	const programs = "O:" + trustedInstaller + "D:PAI(A;;FA;;;" + trustedInstaller + ")(A;;0x1301bf;;;SY)(A;OICIIO;GA;;;BA)" +
		"(A;;0x1200a9;;;BU)(A;OICIIO;GXGR;;;BU)(A;OICIIO;GA;;;CO)(A;;0x1200a9;;;AC)"
	for name, c := range map[string]struct{ sddl, ofItself, ofContents string }{
		"a folder for programs":      {programs, "", ""},
		"a drive's top folder":       {"O:SYD:PAI(A;OICI;FA;;;BA)(A;OICI;0x1200a9;;;BU)(A;;LC;;;AU)", "", "AU"},
		"writing is handed down":     {programs + "(A;OICIIO;SDGXGWGR;;;AU)", "", "AU"},
		"a person owns it":           {"O:" + person + "D:P(A;;FA;;;BA)", person, person},
		"no owner":                   {"D:P(A;;FA;;;BA)", "WD", "WD"},
		"no access list":             {"O:BAD:NO_ACCESS_CONTROL", "WD", "WD"},
		"a person may modify":        {programs + "(A;;0x1301bf;;;" + person + ")", person, person},
		"users may write":            {programs + "(A;;FW;;;BU)", "", "BU"},
		"users may delete children":  {programs + "(A;;DT;;;BU)", "BU", "BU"},
		"users may change the list":  {programs + "(A;;WD;;;BU)", "BU", "BU"},
		"users may take it over":     {programs + "(A;;WO;;;BU)", "BU", "BU"},
		"users may do all":           {programs + "(A;;FA;;;BU)", "BU", "BU"},
		"users are denied all":       {programs + "(D;;FA;;;BU)", "", ""},
		"rights that cannot be read": {programs + "(A;;0xzz;;;BU)", "BU", "BU"},
	} {
		d, err := winsec.Parse(c.sddl)
		if itself, contents := Intruder(d, false), Intruder(d, true); err != nil || itself != c.ofItself || contents != c.ofContents {
			t.Errorf("%s: %q and %q, %v; want %q and %q", name, itself, contents, err, c.ofItself, c.ofContents)
		}
	}
}
