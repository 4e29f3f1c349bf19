package pathentry

import (
	"crypto/rand"
	"errors"
	"testing"

	"golang.org/x/sys/windows/registry"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// scratch is a PATH that Windows does not use.
func scratch(t *testing.T) (Stored, registry.Key) {
	s := Stored{registry.CURRENT_USER, `Software\RulithTest-` + rand.Text()}
	k, _, err := registry.CreateKey(s.root, s.key, registry.SET_VALUE)
	must(t, err)
	t.Cleanup(func() { must(t, k.Close(), registry.DeleteKey(s.root, s.key)) })
	return s, k
}

func TestStoredKeepsItsTypeAndText(t *testing.T) {
	for _, c := range []struct {
		list      List
		valueType uint32
	}{{"", registry.NONE}, {"", registry.SZ}, {`%x%\a;;`, registry.SZ}, {`%USERPROFILE%\a`, registry.EXPAND_SZ}} {
		s, _ := scratch(t)
		if c.valueType != registry.NONE {
			must(t, s.write(c.list, c.valueType))
		}
		created := !s.Exists()
		must(t, s.Add(bin))
		if !s.Has(bin) {
			t.Errorf("%+v: nothing was added", c)
		}
		must(t, s.Remove(bin, created), s.Remove(bin, created))
		if list, valueType, err := s.read(); err != nil || list != c.list || valueType != c.valueType {
			t.Errorf("%+v became %q of type %d, %v", c, list, valueType, err)
		}
	}
}

func TestStoredExpandsOnlyWhatWindowsWould(t *testing.T) {
	t.Setenv("SOMEWHERE", bin)
	for valueType, want := range map[uint32]bool{registry.EXPAND_SZ: true, registry.SZ: false} {
		s, _ := scratch(t)
		must(t, s.write("%SOMEWHERE%", valueType))
		if s.Reaches(bin) != want {
			t.Errorf("type %d: want %v", valueType, want)
		}
	}
}

func TestStoredLeavesAValueThatIsNoText(t *testing.T) {
	s, k := scratch(t)
	must(t, k.SetBinaryValue(valueName, []byte{1}))
	if err := s.Add(bin); !errors.Is(err, registry.ErrUnexpectedType) {
		t.Fatalf("got %v", err)
	}
	must(t, s.Remove(bin, false))
}
