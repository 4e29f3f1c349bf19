package audit

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/redact"
	"github.com/rulith-dev/rulith/internal/testcheck"
)

var must = testcheck.Must

func TestTheLogIsPrivateCappedAndInOrder(t *testing.T) {
	l := folders.Layout{Home: t.TempDir()}
	var secrets redact.Secrets
	secrets.Add("hunter22")
	one, err := Open(l, "one", &secrets)
	must(t, err)
	two, err := Open(l, "two", nil)
	must(t, err)
	for i := range 100 {
		must(t, one.Add(Call{Time: time.Unix(int64(2*i), 0), Project: "hunter22" + strings.Repeat("x", 100<<10)}))
	}
	must(t, two.Add(Call{Time: time.Unix(197, 0)}))

	entries, err := os.ReadDir(l.Logs())
	must(t, err)
	if len(entries) != generations+1 {
		t.Errorf("files: %v", entries)
	}
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		if info.Size() > maxFileSize || runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Errorf("%s: %d bytes, %v", entry.Name(), info.Size(), info.Mode())
		}
	}
	calls, err := Recent(l, 25)
	must(t, err)
	if len(calls) != 25 || calls[0].Time.Unix() != 152 || calls[23].Agent != "two" || !strings.HasPrefix(calls[24].Project, redact.Mark) {
		t.Errorf("got %d calls: %.20v", len(calls), calls)
	}
}

func TestATornLineIsPassedOverAndANewerOneRefused(t *testing.T) {
	l := folders.Layout{Home: t.TempDir()}
	log, err := Open(l, "one", nil)
	must(t, err)
	must(t, os.MkdirAll(l.Logs(), 0o700))
	must(t, os.WriteFile(log.path, []byte(`{"version":1,"to`), 0o600))
	must(t, log.Add(Call{Tool: "next"}))
	if calls, err := Recent(l, 5); err != nil || len(calls) != 1 || calls[0].Tool != "next" {
		t.Errorf("got %v, %v", calls, err)
	}
	must(t, os.WriteFile(log.path, []byte(`{"version":2,"tool":7}`), 0o600))
	if _, err := Open(l, "one", nil); err == nil || !strings.Contains(err.Error(), "newer Rulith") {
		t.Errorf("got %v", err)
	}
}

func TestAnOlderRecordIsGivenWhetherItRanACommand(t *testing.T) {
	for fields, want := range map[string]bool{
		`"tool":"run_command","isolated":true,"outcome":"ok"`:       true,
		`"tool":"run_command","isolated":false,"outcome":"failed"`:  true,
		`"tool":"acme.total@1","isolated":false,"outcome":"ok"`:     true,
		`"tool":"run_command","isolated":false,"outcome":"refused"`: false,
		`"tool":"read_file","isolated":false,"outcome":"ok"`:        false,
		// A record's own word goes first.
		`"tool":"run_command","ranCommand":false,"outcome":"failed"`: false,
		`"tool":"read_file","ranCommand":true,"outcome":"ok"`:        true,
	} {
		calls, err := parse("log", []byte(`{"version":1,`+fields+`}`))
		if err != nil || len(calls) != 1 || calls[0].RanCommand != want {
			t.Errorf("%s: got %+v, %v", fields, calls, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("{\"version\":1,\"tool\":\"a\"}\n{\"version\":2}\n{")
	f.Fuzz(func(t *testing.T, text string) {
		calls, err := parse("log", []byte(text+"\n"+`{"version":1,"tool":"last"}`+"\n"))
		if err == nil && (len(calls) == 0 || len(calls) > strings.Count(text, "\n")+2 || calls[len(calls)-1].Tool != "last") {
			t.Errorf("the record after %q is lost in %v", text, calls)
		}
	})
}
