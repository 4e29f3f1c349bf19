package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/jsondoc"
	"github.com/rulith-dev/rulith/internal/protect"
)

func homeWith(t *testing.T, text string) (folders.Layout, string) {
	t.Helper()
	l := folders.Layout{Home: filepath.Join(t.TempDir(), "home")}
	if err := protect.MakeDir(l.Home); err != nil {
		t.Fatal(err)
	}
	path := l.Settings(folders.DefaultAgent)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return l, path
}

func set(t *testing.T, l folders.Layout, key, value string) error {
	change, err := Set(key, value)
	if err == nil {
		_, err = Edit(t.Context(), l, folders.DefaultAgent, change)
	}
	return err
}

const sample = `{"roles":["agent"],"agent":{"args":["-v"],"env":{"RULITH_TOKEN":"t","http_proxy":"p","N":5}},
"worker":{"enabled":false},"paths":{"agent":"a.mjs"},"isolation":{"network":"none","hide":["~/x"]}}`

func TestLetterCaseAndEncodingChangeNothing(t *testing.T) {
	want := Settings{
		Roles:     []string{"agent"},
		Agent:     Role{Args: []string{"-v"}, Env: map[string]string{"RULITH_TOKEN": "t", "http_proxy": "p", "N": "5"}},
		Worker:    Role{Disabled: true, Env: map[string]string{}},
		Paths:     map[string]string{"agent": "a.mjs"},
		Isolation: Isolation{Network: NoNetwork, Hide: []string{"~/x"}},
	}
	sloppy := strings.NewReplacer(`"agent"`, `"Agent"`, `"env"`, `"ENV"`, `RULITH_TOKEN":"t`, `rulith_token":"t `, "none", "None", "false", `"False"`, "\n", "\r\n")
	for _, text := range []string{sample, "\ufeff" + sloppy.Replace(sample)} {
		_, path := homeWith(t, text)
		got, err := Load(path)
		if err != nil || !reflect.DeepEqual(got, want) || !got.Runs("agent") || got.Runs("worker") {
			t.Errorf("%s\ngave %+v, %v", text, got, err)
		}
	}
}

var broken = map[string]string{
	"{\n\"agent\": {,}}":                                           "line 2, column 11",
	`{"agent": []}`:                                                "agent must be an object, not a list",
	`{"roles": ["agnet"]}`:                                         "roles may hold only",
	`{"worker": {"enabled": 0}}`:                                   "worker.enabled must be true or false",
	`{"agent": {"env": {"A": {}}}}`:                                "agent.env.A must be a string",
	`{"agent": {"env": {"A=hunter2": ""}}}`:                        "holds a space or =",
	`{"agent": {"env": {"A": "\u0000"}}}`:                          "NUL",
	`{"agent": {"env": {"RULITH_A": "", "rulith_a": ""}}}`:         "stands twice",
	`{"isolation": {}, "Isolation": {"off": true}}`:                "different letter case",
	`{"isolation": {"network": "off"}}`:                            `"host" or "none"`,
	`{"isolation": {"hide": ["x"]}}`:                               "full path",
	`{"format": "rulith-local/2"}`:                                 "newer rulith",
	`{"agent":{"env":{"A":"` + strings.Repeat("a", 1<<17) + `"}}}`: "128 KiB",
	`{"x": "` + strings.Repeat("a", MaxBytes) + `"}`:               "limit",
}

func TestABrokenFileIsExplainedAndNeverWritten(t *testing.T) {
	for text, want := range broken {
		l, path := homeWith(t, text)
		_, loadErr := Load(path)
		for _, err := range []error{loadErr, set(t, l, "agent.env.B", "b")} {
			if fault.CodeOf(err) != fault.Usage {
				t.Fatalf("%.60s: %v", text, err)
			}
			if got := fault.From(err).Text(); !strings.Contains(got, want) || !strings.Contains(got, path) || strings.Contains(got, "hunter2") {
				t.Errorf("want %q in\n%s", want, got)
			}
		}
		if after, _ := os.ReadFile(path); string(after) != text {
			t.Errorf("%.60s was rewritten", text)
		}
	}
}

func TestEditsAtOnceAllSurvive(t *testing.T) {
	l, path := homeWith(t, `{"future":{"n":1.50},"Agent":{"env":{"rulith_0":"old"}}}`)
	var edits sync.WaitGroup
	for i := range 12 {
		edits.Go(func() {
			if err := set(t, l, fmt.Sprint("agent.env.RULITH_", i), "new"); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	s, err := Load(path)
	if err != nil || len(s.Agent.Env) != 12 || s.Agent.Env["RULITH_0"] != "new" {
		t.Errorf("%+v, %v", s, err)
	}
	if text, _ := os.ReadFile(path); !strings.Contains(string(text), `"n": 1.50`) || !strings.Contains(string(text), Format) {
		t.Errorf("file is\n%s", text)
	}
}

func TestAnEditNeverWritesWhatCannotBeRead(t *testing.T) {
	text := `{"x":"` + strings.Repeat("a", MaxBytes-1000) + `"}`
	l, path := homeWith(t, text)
	for key, value := range map[string]string{"roles": "boss", "agent.env.A": strings.Repeat("b", 2000)} {
		if err := set(t, l, key, value); fault.CodeOf(err) != fault.Usage {
			t.Errorf("%s: %v", key, err)
		}
	}
	if after, _ := os.ReadFile(path); string(after) != text {
		t.Error("the file was changed")
	}
}

func TestSecrets(t *testing.T) {
	s := Settings{
		Agent: Role{
			Env:  map[string]string{"RULITH_MODEL": "m", "RULITH_MODEL_KEY": "s1", "RULITH_TOKEN": "", "U": "https://h/?key=s2&v=1"},
			Args: []string{"--token", "s3", "--api-key=s4", "--name", "n"},
		},
		Worker: Role{Env: map[string]string{"HTTPS_PROXY": "http://u:s5@h", "STRIPE_KEY": "s6"}},
	}
	if got := s.Secrets(); !slices.Equal(got, []string{"s1", "s2", "s3", "s4", "s5", "s6"}) {
		t.Errorf("got %q", got)
	}
}

func TestSecretsInAddresses(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"https_proxy", "me:s3cret@proxy:3128", "s3cret"},
		{"HTTPS_PROXY", "s3cret@proxy", "s3cret"},
		{"HTTPS_PROXY", "http://me:12/s3#c@ret@proxy", "12/s3#c@ret"},
		{"UPSTREAM", "https://me:s3/cret@host/", "s3/cret"},
		{"UPSTREAM", "https://host/?key=&key=s3cret", "s3cret"},
		{"UPSTREAM", "https://host/?api%5Fkey=s3%2Fcret#top", "s3%2Fcret s3/cret"},
		{"UPSTREAM", "https://host/?key=s3cret%zz", "s3cret%zz"},
		{"UPSTREAM", "host/api?key=s3cret", "s3cret"},
		{"STORE", "jdbc:postgresql://db/shop?password=s3cret&user=me", "s3cret"},
		{"STORE", "jdbc:sqlserver://db;user=me;password=s3cret", "s3cret"},
		{"STORE", "Server=db;Uid=me;Pwd=s3cret;", "s3cret"},
		{"STORE", "host=db password=s3cret", "s3cret"},
		{"STORE", "me:s3@cret@tcp(db:3306)/shop", "s3@cret"},
		{"MYSQL_PWD", "s3cret", "s3cret"},
		{"PWD", "/srv/shop", ""},
		{"OPTIONS", "auth=none key=name no secret here", ""},
		{"STORE", "me@tcp(db:3306)/shop", ""},
		{"HTTPS_PROXY", "http://proxy:3128", ""},
		{"REGISTRY", "https://host:8443/@scope/name", ""},
		{"AUTHOR", "mailto:me@example.com", ""},
	} {
		if got := strings.Join(SecretsOf(c.name, c.value), " "); got != c.want {
			t.Errorf("%s=%s: got %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestSecretsOutsideTheVariables(t *testing.T) {
	l, _ := homeWith(t, `{"cloud": [{"token": "s1"}], "agent": {"password": "s2"}, "paths": {"agent": "https://me:s3@h"}, "name": "n"}`)
	s, err := Load(l.Settings("default"))
	if got := s.Secrets(); err != nil || !slices.Equal(got, []string{"s1", "s2", "s3"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAgentNames(t *testing.T) {
	l, _ := homeWith(t, "{}")
	for _, name := range []string{"", "..", "a/b", "Work", "-a", "nul", "com1", "a b", strings.Repeat("a", 33)} {
		if CheckName(name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	if CheckAgent(l, "b-2") == nil {
		t.Error("an Agent exists before it is made")
	}
	if created, err := Create(l.Settings("b-2")); err != nil || !created {
		t.Fatal(created, err)
	}
	if got, err := Agents(l); err != nil || !slices.Equal(got, []string{"default", "b-2"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(sample, "agent.env.A", "b")
	f.Add(blank, "isolation.hide", `["/a"]`)
	f.Add(`{"AGENT":{"Env":null}}`, "Agent.ENV.rulith_x", "\xff")
	f.Fuzz(func(t *testing.T, text, key, value string) {
		d, err := jsondoc.Parse("f", []byte(text))
		if err != nil {
			return
		}
		before, err := interpret(d)
		change, keyErr := Set(key, value)
		if err != nil || keyErr != nil {
			return
		}
		change(d.Root)
		after, err := interpret(d)
		if err != nil {
			return
		}
		if after.Isolation.Off != before.Isolation.Off {
			t.Errorf("setting %q moved the isolation switch", key)
		}
		saved, _ := d.Root.Encode()
		if d, err = jsondoc.Parse("f", saved); err != nil {
			return // Edit refuses the change
		}
		if again, err := interpret(d); utf8.ValidString(key+value) && (err != nil || !reflect.DeepEqual(again, after)) {
			t.Errorf("%+v was saved, and came back as %+v, %v", after, again, err)
		}
	})
}
