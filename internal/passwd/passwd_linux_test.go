package passwd

import (
	"os/user"
	"testing"
)

func TestFind(t *testing.T) {
	want, err := user.LookupId("0")
	if err != nil {
		t.Fatal(err)
	}
	want.Name = ""
	for _, name := range []string{want.Username, want.Uid} {
		if got, err := Find(t.Context(), name); err != nil || *got != *want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
	for _, name := range []string{"", "no such account", "--help"} {
		if got, err := Find(t.Context(), name); err == nil {
			t.Errorf("%q: got %+v", name, got)
		}
	}
}
