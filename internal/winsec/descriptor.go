// Package winsec is Rulith's use of Windows security descriptors. What they
// must say is decided on their text form, SDDL, which every system can test.
// Only the reading and writing needs Windows.
package winsec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Descriptor is the parts of a security descriptor that matter here.
type Descriptor struct {
	Owner     string
	Open      bool // there is no DACL, so everyone may do anything
	Protected bool // the DACL takes nothing from the folder above
	Entries   []Entry
	Label     Entry // zero if there is none, which Windows treats as medium, no write up

	labels []Entry // also those that are only handed down
}

// Entry is one access control entry, in SDDL's words.
type Entry struct {
	Type, Flags, Rights, SID string

	objects   string // the two fields that only a directory service fills, unless both are empty
	condition string // with its semicolon
}

func (e Entry) String() string {
	if e == (Entry{}) {
		return ""
	}
	return fmt.Sprintf("(%s;%s;%s;%s;%s%s)", e.Type, e.Flags, e.Rights, cmp.Or(e.objects, ";"), e.SID, e.condition)
}

// Has says whether the entry carries each of these two-letter flags.
func (e Entry) Has(flags ...string) bool { return hasPairs(e.Flags, flags...) }

func hasPairs(text string, wanted ...string) bool {
	var pairs []string
	for pair := range slices.Chunk([]byte(text), 2) {
		pairs = append(pairs, string(pair))
	}
	return !slices.ContainsFunc(wanted, func(pair string) bool { return !slices.Contains(pairs, pair) })
}

// Parse reads SDDL as Windows writes it.
func Parse(sddl string) (Descriptor, error) {
	// That is how x/sys reports a failed conversion. Read as having no access list, it could be written back as one.
	if sddl == "" {
		return Descriptor{}, errors.New("its security descriptor has no text form")
	}
	d := Descriptor{Open: true}
	for rest := sddl; rest != ""; {
		if len(rest) < 2 || rest[1] != ':' {
			return Descriptor{}, fmt.Errorf("cannot read the security descriptor %q", sddl)
		}
		section, head, entries := rest[0], "", []Entry(nil)
		head, entries, rest = cutSection(rest[2:])
		switch section {
		case 'O':
			d.Owner = head
		case 'D':
			d.Open, d.Protected, d.Entries = strings.Contains(head, "NO_ACCESS_CONTROL"), strings.HasPrefix(head, "P"), entries
		case 'S':
			d.labels = slices.DeleteFunc(entries, func(e Entry) bool { return e.Type != "ML" })
			// Windows goes by the first label that applies to the object itself.
			if i := slices.IndexFunc(d.labels, func(e Entry) bool { return !e.Has("IO") }); i >= 0 {
				d.Label = d.labels[i]
			}
		}
	}
	return d, nil
}

// cutSection splits off what stands before the next "X:". A conditional entry has brackets within its own.
func cutSection(text string) (head string, entries []Entry, rest string) {
	depth, start, quoted := 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' && depth > 0:
			quoted = !quoted
		case quoted:
		case c == '(':
			if depth++; depth == 1 {
				start = i + 1
			}
		case c == ')' && depth > 0:
			if depth--; depth == 0 {
				entries = append(entries, parseEntry(text[start:i]))
			}
		case depth > 0:
		case i+1 < len(text) && text[i+1] == ':':
			return head, entries, text[i:]
		default:
			head += text[i : i+1]
		}
	}
	return head, entries, ""
}

func parseEntry(text string) Entry {
	fields := append(strings.SplitN(text, ";", 7), make([]string, 7)...)
	e := Entry{Type: fields[0], Flags: fields[1], Rights: fields[2], SID: fields[5]}
	if fields[3] != "" || fields[4] != "" {
		e.objects = fields[3] + ";" + fields[4]
	}
	if fields[6] != "" {
		e.condition = ";" + fields[6]
	}
	return e
}

// The integrity levels.
const (
	LowLevel    = 4096
	MediumLevel = 8192
)

// Level is the label's integrity level. One that cannot be read counts as the lowest.
func (d Descriptor) Level() int {
	switch d.Label.SID {
	case "", "ME":
		return MediumLevel
	case "LW":
		return LowLevel
	case "MP", "HI", "SI":
		return MediumLevel + 1
	}
	level, _ := strconv.Atoi(strings.TrimPrefix(d.Label.SID, "S-1-16-"))
	return level
}
