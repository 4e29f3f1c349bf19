package winsec

import (
	"slices"
	"testing"
)

func TestAddedRightComesOutAgainAndLeavesTheRest(t *testing.T) {
	right := LabelRight("S-1-5-21-1", true)
	for before, with := range map[string]string{
		"D:P":                               "D:P" + right.String(),
		"D:(D;;FW;;;BG)(A;OICIID;FA;;;BA)":  "D:(D;;FW;;;BG)" + right.String() + "(A;OICIID;FA;;;BA)",
		`D:(XA;;FR;;;WD;(@User.T=="S:);"))`: `D:(XA;;FR;;;WD;(@User.T=="S:);"))` + right.String(),
		"D:(OA;;CR;ab721a53-1e2f-11d0;;WD)": "D:(OA;;CR;ab721a53-1e2f-11d0;;WD)" + right.String(),
		"D:NO_ACCESS_CONTROL":               "D:NO_ACCESS_CONTROL",
	} {
		d, _ := Parse("O:BA" + before + "S:(ML;;NW;;;LW)")
		added, _ := Parse(d.DACLWith(right))
		if d.DACLWith(right) != with || added.DACLWith(right) != with || added.DACLWithout(right) != before {
			t.Errorf("%s became %s, and then %s", before, d.DACLWith(right), added.DACLWithout(right))
		}
	}
}

func TestOwnLabelLeavesOutWhatIsInherited(t *testing.T) {
	for sddl, want := range map[string]string{
		"O:BA": NoLabel, "S:AI(ML;OICIID;NW;;;LW)": NoLabel, "S:(ML;OICIIO;NW;;;LW)": "S:(ML;OICIIO;NW;;;LW)",
		"S:(AU;SA;FA;;;WD)(ML;;NWNR;;;HI)": "S:(ML;;NWNR;;;HI)",
	} {
		if d, _ := Parse(sddl); d.OwnLabel() != want {
			t.Errorf("%s has %s of its own, not %s", sddl, d.OwnLabel(), want)
		}
	}
}

func TestNoTextIsNotAnOpenAccessList(t *testing.T) {
	if d, err := Parse(""); err == nil {
		t.Errorf("it would be written back as %s", d.DACLWith(LabelRight("S-1-5-21-1", true)))
	}
}

func TestOnlyAPipeWithTheOwnerAndLabelIsTrusted(t *testing.T) {
	const account = "S-1-5-21-1"
	for sddl, want := range map[string]bool{
		Pipe(account): true, Pipe("S-1-5-21-2"): false,
		"O:" + account: !Enforced, "O:" + account + "S:(ML;;NWNRNX;;;LW)": !Enforced, "O:" + account + "S:(ML;IO;NWNRNX;;;ME)": !Enforced,
	} {
		if d, _ := Parse(sddl); d.IsPipeOf(account) != want {
			t.Errorf("%s: want %v", sddl, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("O:BAG:SYD:PAI(A;OICI;FA;;;SY)S:(ML;OICI;NW;;;LW)")
	f.Add(`D:(XA;;FR;;;WD;(@User.T=="S:);"))`)
	f.Fuzz(func(t *testing.T, sddl string) {
		d, err := Parse(sddl)
		right := LabelRight("S-1-5-21-1", true)
		if again, _ := Parse(d.DACLWithout(right)); err == nil && slices.Contains(again.Entries, right) {
			t.Errorf("the right stays in %q", sddl)
		}
	})
}
