package protect

import (
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/winsec"
)

func TestWindowsDescriptors(t *testing.T) {
	const me = "S-1-5-21-1-2-3-1001"
	good := "O:" + me + winsec.CredentialDACL(me, true) + winsec.CredentialLabel(true)
	judge := func(sddl string, change func(*windowsFacts)) (string, bool) {
		d, err := winsec.Parse(sddl)
		if err != nil {
			t.Fatal(err)
		}
		facts := windowsFacts{Descriptor: d, account: me, keepsACLs: true, top: true, folder: true}
		change(&facts)
		if flaw, mendable := judgeWindows(`C:\r`, `C:\r`, facts, strings.ToLower); flaw != nil {
			return flaw.Cause, mendable
		}
		return "", false
	}
	same := func(*windowsFacts) {}
	file := func(f *windowsFacts) { f.top, f.folder = false, false }
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	inherited := "O:BAG:SYD:AI(A;ID;FA;;;" + me + ")(A;ID;FA;;;SY)S:AI(ML;ID;NWNRNX;;;ME)"
	for _, c := range []struct {
		sddl     string
		change   func(*windowsFacts)
		want     string
		mendable bool
	}{
		{good, same, "", false},
		{inherited, file, "", false},
		{edit("D:P", "D:P(D;;FA;;;WD)"), same, "", false},
		{inherited, same, "inherits", true},
		{edit("D:P", "D:P(A;OICIIO;FR;;;BU)"), same, "lets in BU", true},
		{edit("D:P", `D:P(XA;;FR;;;WD;(Member_of {SID(BA)}))`), same, "lets in WD", true},
		{"O:" + me + "D:NO_ACCESS_CONTROL", same, "no access list", true},
		{"O:" + me + winsec.CredentialDACL(me, true), same, "no-read-up", true},
		{edit("NRNW", "NW"), same, "no-read-up", true},
		{edit("NX", ""), same, "no-execute-up", true},
		{edit(";ME)", ";LW)"), same, "no-read-up", true},
		{edit("ML;OICI", "ML;OICIIO"), same, "no-read-up", true},
		{edit("ML;OICI", "ML;CI"), same, "new files", true},
		{edit("1001", "1002"), same, "belongs to s-1-5-21-1-2-3-1002", false},
		{good, func(f *windowsFacts) { f.keepsACLs = false }, "keeps no permissions", false},
		{inherited, func(f *windowsFacts) { file(f); f.linked = true }, "hard link", false},
	} {
		if got, mendable := judge(c.sddl, c.change); !strings.Contains(got, c.want) || (got == "") != (c.want == "") || mendable != c.mendable {
			t.Errorf("%s: %q, mendable %v; want %q", c.sddl, got, mendable, c.want)
		}
	}
}
