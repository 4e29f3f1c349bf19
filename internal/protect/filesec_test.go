package protect

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"testing"
)

// Entries for the group everyone, laid out by hand after <sys/kauth.h>.
const (
	everyoneGUID   = "abcdefabcdefabcdefabcdef0000000c"
	denyDelete     = everyoneGUID + "02000000" + "10000000"
	allowRead      = everyoneGUID + "01000000" + "02000000"
	allowInherited = everyoneGUID + "11000000" + "02000000"
	allowHeirsOnly = everyoneGUID + "21010000" + "02000000"
)

func securityReply(count uint32, entries ...string) []byte {
	add := binary.LittleEndian.AppendUint32
	filesec, _ := hex.DecodeString("6dc12c01" + strings.Repeat("00", 32) + hex.EncodeToString(add(nil, count)) + "00000200" + strings.Join(entries, ""))
	return append(add(add(add(nil, uint32(12+len(filesec))), 8), uint32(len(filesec))), filesec...)
}

func TestAllowEntriesAreRemovedAndDenialsKept(t *testing.T) {
	for _, c := range []struct{ reply, want []byte }{
		{reply: []byte{12, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0}},
		{reply: securityReply(0xffffffff)},
		{reply: securityReply(1, denyDelete)},
		{securityReply(1, allowRead), securityReply(0xffffffff)[4:]},
		{securityReply(1, allowHeirsOnly), securityReply(0xffffffff)[4:]},
		{securityReply(2, allowInherited, denyDelete), securityReply(1, denyDelete)[4:]},
	} {
		var written []byte
		flaw := judgeExtendedACL("f", nil,
			func(string) (extendedACL, error) { return parseExtendedACL(c.reply) },
			func(_ string, acl extendedACL) error { written = acl.request(); return nil })
		if flaw != nil && flaw.mend != nil {
			_, _ = flaw.mend()
		}
		if (flaw != nil) != (c.want != nil) || !slices.Equal(written, c.want) {
			t.Errorf("%x: flaw %v, wrote %x", c.reply, flaw, written)
		}
	}
}

func TestOneRepairMendsModeAndACL(t *testing.T) {
	mends := 0
	byMode := &Flaw{Cause: "its mode", mend: func() (string, error) { mends++; return "", nil }}
	read := func(string) (extendedACL, error) { return parseExtendedACL(securityReply(1, allowRead)) }
	write := func(string, extendedACL) error { mends++; return nil }
	if _, err := judgeExtendedACL("f", byMode, read, write).mend(); err != nil || mends != 2 {
		t.Errorf("%d mends, %v", mends, err)
	}
	if foreign := (&Flaw{Cause: "another owner"}); judgeExtendedACL("f", foreign, read, write) != foreign {
		t.Error("another account's file would be changed")
	}
	unreadable := func(string) (extendedACL, error) { return extendedACL{}, errors.New("denied") }
	if judgeExtendedACL("f", nil, unreadable, write) == nil {
		t.Error("an ACL that cannot be read passed")
	}
}

func TestAMalformedACLIsAnError(t *testing.T) {
	good := securityReply(1, denyDelete)
	wrongMagic := slices.Clone(good)
	wrongMagic[12]++
	bad := [][]byte{wrongMagic, securityReply(2, denyDelete), make([]byte, 64)}
	for length := range good {
		bad = append(bad, good[:length])
	}
	for _, reply := range bad {
		if _, err := parseExtendedACL(reply); err == nil {
			t.Errorf("%x was read", reply)
		}
	}
}

func TestAVolumeThatIgnoresOwnershipIsRefused(t *testing.T) {
	const localJournaled = 0x801000
	if flaw := judgeVolume("/Volumes/A/h", "/Volumes/A", localJournaled); flaw != nil {
		t.Errorf("got %v", flaw)
	}
	if flaw := judgeVolume("/Volumes/A/h", "/Volumes/A", localJournaled|0x200000); flaw == nil || !strings.Contains(flaw.Fix, "enableOwnership /Volumes/A`") {
		t.Errorf("got %v", flaw)
	}
}

func FuzzParseExtendedACL(f *testing.F) {
	f.Add(securityReply(2, allowInherited, denyDelete))
	f.Add(securityReply(0xffffffff))
	f.Fuzz(func(t *testing.T, reply []byte) {
		acl, err := parseExtendedACL(reply)
		if err != nil {
			return
		}
		request := acl.request()
		again, err := parseExtendedACL(append(binary.LittleEndian.AppendUint32(nil, uint32(4+len(request))), request...))
		if err != nil || again.flags != acl.flags || !slices.Equal(again.entries, acl.entries) {
			t.Errorf("%v came back as %v, %v", acl, again, err)
		}
	})
}
