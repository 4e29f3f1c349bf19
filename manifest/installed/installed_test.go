package installed_test

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/releasetest"
)

func layout(t *testing.T) folders.Layout {
	return folders.Layout{User: t.TempDir(), Home: t.TempDir(), Data: t.TempDir(), System: t.TempDir()}
}

func TestLoad(t *testing.T) {
	l := layout(t)
	if _, err := installed.Load(l); fault.CodeOf(err) != fault.Absent {
		t.Errorf("before an install: %v", err)
	}
	saved := releasetest.Install(t, l, map[string]string{"a": "a"})
	if loaded, err := installed.Load(l); err != nil || !reflect.DeepEqual(loaded, saved) {
		t.Errorf("loaded %+v, %v; saved %+v", loaded, err, saved)
	}
	const start = `{"format":"rulith-install/1","service":"none","current":`
	for text, want := range map[string]fault.Code{
		start + `{"folder":"a"}}`:                            0,
		start + `{"folder":"../a"}}`:                         fault.Unverified,
		start + `{"folder":"."}}`:                            fault.Unverified,
		start + `{"folder":"a"},"previous":{"folder":".."}}`: fault.Unverified,
		start + `{"folder":"a"},"service":"cron"}`:           fault.Unverified,
		start: fault.Unverified,
		`{}`:  fault.Unverified,
		`{"current":[],"format":"rulith-install/2"}`: fault.Usage,
	} {
		if err := os.WriteFile(l.Record(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := installed.Load(l); fault.CodeOf(err) != want {
			t.Errorf("%s: %v, want exit %d", text, err, want)
		}
	}
}

func TestVerify(t *testing.T) {
	l := layout(t)
	old := releasetest.Install(t, l, map[string]string{"a": "old"})
	r := releasetest.Install(t, l, map[string]string{"a": "new"})
	refused := func(r *installed.Record, cause string) {
		t.Helper()
		_, err := r.Verify(t.Context(), l)
		if fault.CodeOf(err) != fault.Unverified {
			t.Fatalf("want exit 4: %v", err)
		}
		if text := fault.From(err).Text(); !strings.Contains(text, cause) || !strings.Contains(text, "--sha256 "+r.Current.SourceSHA256+"` to repair it") {
			t.Errorf("want %q and a repair in:\n%s", cause, text)
		}
	}
	if _, err := r.Verify(t.Context(), l); err != nil {
		t.Fatal(err)
	}
	old.Current.Digest = r.Current.Digest
	refused(old, "another release than the one that was installed")
	if err := os.WriteFile(filepath.Join(r.Dir(l), "b"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	refused(r, "unlisted  b")
}

func TestASystemInstallIsRepairedAsThisSystemsRoot(t *testing.T) {
	l := layout(t)
	l.IsSystem = true
	if err := os.WriteFile(l.Record(), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := installed.Load(l)
	want := "run `sudo rulith install --system` to"
	if runtime.GOOS == "windows" {
		want = "run `rulith install --system` in a terminal opened with"
	}
	if err == nil || !strings.HasPrefix(fault.From(err).Fix(), want) {
		t.Errorf("want the hint %q: %#v", want, err)
	}
}
