package protect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/rulith-dev/rulith/internal/printable"
)

// The layout of struct kauth_filesec in <sys/kauth.h>, which holds a macOS
// extended ACL: a magic number, two GUIDs, a count, flags, and the entries.
// An entry is a GUID, flags and rights. Every Mac that Go runs on is little-endian.
const (
	filesecMagic   = 0x012cc16d
	filesecCountAt = 36
	filesecFlagsAt = 40
	filesecHeader  = 44
	filesecNoACL   = 0xffffffff
	aclEntrySize   = 24
	aclEntryKindAt = 16
	aclKindMask    = 0xf
	aclKindDeny    = 2
	aclMostEntries = 128

	// attrReference is the size of an attrreference_t: an offset from itself, and a length.
	attrReference = 8
)

type extendedACL struct {
	flags   uint32
	entries [][aclEntrySize]byte
}

// parseExtendedACL reads what getattrlist returns for ATTR_CMN_EXTENDED_SECURITY
// alone: the reply's length, then a reference to the kauth_filesec.
func parseExtendedACL(reply []byte) (extendedACL, error) {
	const referenceAt = 4
	word := binary.LittleEndian.Uint32
	malformed := errors.New("the system's description of it is malformed")
	if len(reply) < referenceAt+attrReference {
		return extendedACL{}, malformed
	}
	total, start, length := int64(word(reply)), referenceAt+int64(word(reply[referenceAt:])), int64(word(reply[referenceAt+4:]))
	switch {
	case total < referenceAt+attrReference || total > int64(len(reply)):
		return extendedACL{}, malformed
	case length == 0:
		return extendedACL{}, nil
	case length < filesecHeader || start+length > total || word(reply[start:]) != filesecMagic:
		return extendedACL{}, malformed
	}
	filesec := reply[start : start+length]
	acl, count := extendedACL{flags: word(filesec[filesecFlagsAt:])}, int64(word(filesec[filesecCountAt:]))
	if count == filesecNoACL {
		return acl, nil
	}
	if count > aclMostEntries || filesecHeader+count*aclEntrySize > length {
		return extendedACL{}, malformed
	}
	for i := range count {
		acl.entries = append(acl.entries, [aclEntrySize]byte(filesec[filesecHeader+i*aclEntrySize:]))
	}
	return acl, nil
}

// request is what setattrlist takes: like a reply, without the leading length.
func (a extendedACL) request() []byte {
	add := binary.LittleEndian.AppendUint32
	count := uint32(len(a.entries))
	b := add(add(nil, attrReference), filesecHeader+count*aclEntrySize)
	b = append(add(b, filesecMagic), make([]byte, filesecCountAt-4)...)
	if count == 0 {
		count = filesecNoACL // an ACL with no entries would mean "deny all" on a Windows share
	}
	b = add(add(b, count), a.flags)
	for _, entry := range a.entries {
		b = append(b, entry[:]...)
	}
	return b
}

// denials is the ACL without whatever could let someone in. An entry that is
// only there to be inherited goes too: it would open the next file.
func (a extendedACL) denials() extendedACL {
	a.entries = slices.DeleteFunc(slices.Clone(a.entries), func(entry [aclEntrySize]byte) bool {
		return entry[aclEntryKindAt]&aclKindMask != aclKindDeny
	})
	return a
}

// judgeExtendedACL adds what the ACL allows to byMode, the flaw of the owner
// and mode if there is one, so that a single Repair mends both.
func judgeExtendedACL(path string, byMode *Flaw, read func(path string) (extendedACL, error), write func(path string, acl extendedACL) error) *Flaw {
	if byMode != nil && byMode.mend == nil {
		return byMode
	}
	acl, err := read(path)
	if err != nil {
		return &Flaw{Path: path, Cause: "its access control list cannot be checked: " + err.Error(), Fix: "remove the list with `chmod -N " + printable.Word(path) + "`"}
	}
	kept := acl.denials()
	if len(kept.entries) == len(acl.entries) {
		return byMode
	}
	flaw := &Flaw{Path: path, Cause: "its access control list allows access whatever its mode says", Fix: mendHint}
	if byMode != nil {
		flaw.Cause += ", and " + byMode.Cause
	}
	flaw.mend = func() (string, error) {
		done, err := "its access control list now allows nothing", write(path, kept)
		if err != nil || byMode == nil {
			return done, err
		}
		alsoDone, err := byMode.mend()
		return fmt.Sprintf("%s, and %s", done, alsoDone), err
	}
	return flaw
}

// judgeVolume refuses a volume mounted with MNT_IGNORE_OWNERSHIP, as external
// disks are by default. There every account is told that it owns every file.
func judgeVolume(path, mountPoint string, mountFlags uint32) *Flaw {
	const ignoreOwnership = 0x200000
	if mountFlags&ignoreOwnership == 0 {
		return nil
	}
	return &Flaw{
		Path:  path,
		Cause: "its volume ignores ownership, so every account can read it",
		Fix:   "run `sudo diskutil enableOwnership " + printable.Word(mountPoint) + "`, or set RULITH_HOME to a folder on another volume",
	}
}
