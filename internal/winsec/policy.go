package winsec

import "slices"

// WritableLabel lets commands write a folder and all that it will hold.
const WritableLabel = "S:(ML;OICI;NW;;;LW)"

// CredentialLabel keeps commands from reading or writing a folder or file. It
// takes NX too: the right to execute a file is enough to map it into memory.
func CredentialLabel(folder bool) string { return "S:(ML;" + inheritance(folder) + ";NRNWNX;;;ME)" }

// CredentialDACL opens a folder or file to one account and to SYSTEM, and to nobody else.
func CredentialDACL(account string, folder bool) string {
	flags := inheritance(folder)
	return "D:P(A;" + flags + ";FA;;;" + account + ")(A;" + flags + ";FA;;;SY)"
}

// Pipe opens a named pipe to one account, and not to its commands.
func Pipe(account string) string {
	return "O:" + account + "D:P(A;;GA;;;" + account + ")S:(ML;;NWNRNX;;;ME)"
}

// IsPipeOf says whether the account made it as Pipe does. A command cannot give a
// label above its own level, but a pipe without any would count as medium.
func (d Descriptor) IsPipeOf(account string) bool {
	return d.Owner == account && (!Enforced || d.LabelFlaw(false) == "")
}

func inheritance(folder bool) string {
	if folder {
		return "OICI"
	}
	return ""
}

// OwnedBy says whether the account owns it. What an administrator's elevated
// program makes belongs to the group, which could take anything over anyway.
func (d Descriptor) OwnedBy(account string) bool {
	return d.Owner == account || d.Owner == "BA" || d.Owner == "SY"
}

// AccessFlaw says how other accounts could get at a credential, or is "". The
// top folder must also refuse what the folder above would hand down.
func (d Descriptor) AccessFlaw(account string, top bool) string {
	if d.Open {
		return "it has no access list, so everyone may open it"
	}
	for _, e := range d.Entries {
		if denies := slices.Contains([]string{"D", "OD", "XD"}, e.Type); !denies && e.SID != account && e.SID != "SY" {
			return "its access list lets in " + e.SID
		}
	}
	if top && !d.Protected {
		return "its access list inherits from the folder above"
	}
	return ""
}

// LabelFlaw says how a command could get at a credential, or is "".
func (d Descriptor) LabelFlaw(folder bool) string {
	switch {
	case d.Level() < MediumLevel || !hasPairs(d.Label.Rights, "NR", "NW"):
		return "it lacks the no-read-up label, so commands could read it"
	case !hasPairs(d.Label.Rights, "NX"):
		return "its label lacks no-execute-up, so commands could map it into memory"
	case folder && (!d.Label.Has("OI", "CI") || d.Label.Has("NP")):
		return "its no-read-up label would not pass to new files"
	}
	return ""
}

// IsWritable says whether a folder has WritableLabel.
func (d Descriptor) IsWritable() bool { return d.Level() == LowLevel && d.Label.Has("OI", "CI") }

// NoLabel leaves a file or folder with only the label that it inherits.
const NoLabel = "S:"

// GuardLabel keeps commands from writing a file or folder within a writable one.
func GuardLabel(folder bool) string { return "S:(ML;" + inheritance(folder) + ";NW;;;ME)" }

// IsGuarded says whether commands can write neither it nor, in a folder, what it will hold.
func (d Descriptor) IsGuarded(folder bool) bool {
	return d.Level() >= MediumLevel && hasPairs(d.Label.Rights, "NW") && !d.Label.Has("ID") && (!folder || d.Label.Has("OI", "CI"))
}

// OwnLabel is the SDDL that brings the label back. What is inherited comes back by itself.
func (d Descriptor) OwnLabel() string {
	sddl := NoLabel
	for _, e := range d.labels {
		if !e.Has("ID") {
			sddl += e.String()
		}
	}
	return sddl
}

// LabelRight is the entry that gives an account WRITE_OWNER, which setting a label needs.
func LabelRight(account string, folder bool) Entry {
	return Entry{Type: "A", Flags: inheritance(folder), Rights: "WO", SID: account}
}

// DACLWith is the access list with e once, as the last entry that is not inherited.
func (d Descriptor) DACLWith(e Entry) string {
	if slices.Contains(d.Entries, e) {
		return d.dacl(d.Entries)
	}
	at := slices.IndexFunc(d.Entries, func(other Entry) bool { return other.Has("ID") })
	if at < 0 {
		at = len(d.Entries)
	}
	return d.dacl(slices.Insert(slices.Clone(d.Entries), at, e))
}

// DACLWithout is the access list with every entry but e, whatever else has changed since e was added.
func (d Descriptor) DACLWithout(e Entry) string {
	return d.dacl(slices.DeleteFunc(slices.Clone(d.Entries), func(other Entry) bool { return other == e }))
}

func (d Descriptor) dacl(entries []Entry) string {
	sddl := "D:"
	if d.Protected {
		sddl += "P"
	}
	if d.Open {
		return sddl + "NO_ACCESS_CONTROL"
	}
	for _, e := range entries {
		sddl += e.String()
	}
	return sddl
}
