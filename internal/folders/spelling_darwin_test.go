package folders

import (
	"os"
	"testing"
)

func TestRealHasTheDisksLetterCase(t *testing.T) {
	top := Real(t.TempDir())
	if err := os.Mkdir(top+"/Keys", 0o700); err != nil {
		t.Fatal(err)
	}
	want := top + "/Keys/new"
	if _, err := os.Stat(top + "/kEYS"); err != nil { // this disk tells them apart
		want = top + "/kEYS/new"
	}
	if got := Real(top + "/kEYS/new"); got != want {
		t.Errorf("got %s, not %s", got, want)
	}
}
