package redact

import (
	"strings"
	"testing"
)

func TestURLPasswords(t *testing.T) {
	for value, want := range map[string]string{
		"redis://:pw@h":                      "pw",
		"jdbc:pg://u:p%#@x@a,b/d":            "p%#@x",
		"a://u:one@h,b://u:t/wo@h":           "one t/wo",
		"redis://:ab/cd@h":                   "ab/cd",
		"redis://:/abcd@h":                   "/abcd",
		"redis://:7/abcd@h":                  "7/abcd",
		"postgres://me:/ab+cd==@db/x":        "/ab+cd==",
		"postgres://u:a1/b/c@db/x?as=me@org": "a1/b/c",
		"postgres://me@corp:ab/cd@db/x":      "ab/cd",
		"redis://:ab/cd%3D%3D@h":             "ab/cd%3D%3D",
		"redis://u:/a-b_c@h":                 "/a-b_c",
		"sftp://me:ab/cd@h":                  "ab/cd",
		"sftp://me:/ab+cd==@h":               "/ab+cd==",
		"pg://me:12/ab%3D@h":                 "12/ab%3D",
		"redis://:a%2b/c%2Fd@h":              "a%2b/c%2Fd",
		"redis://U:ab/cd@h":                  "ab/cd",
		"redis://AB:/abcd@h":                 "/abcd",
		"ssh://me:pw@h":                      "pw",
	} {
		if got := strings.Join(URLPasswords(value), " "); got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestAddressesThatOnlyLookLikeALogin(t *testing.T) {
	for _, value := range []string{
		"https://mirror:8080/@scope",
		"https://u@h:1/a:b@c",
		"https://h/a:b/c@d",
		"http://[::1]/@scope",
		"http://h:name/page",
		"http://localhost:3000?next=/@me",
		"http://localhost:3000#/@me",
		"http://localhost:${PORT}/@vite/client",
		"http://a:80,/home/me@corp/x",
		"file://c:/code/@types",
		"sqlite://C:/Users/me@corp/app.db",
		"http://localhost:%PORT%/@vite/client",
		"http://%s:%d/@me",
		"sftp://backup@nas:/volume1/@backup",
		"NFS://nas:/mnt/@home",
		"ssh+git://github.com:org/repo@v1",
		"http://h:1 me@example.org",
		"mongodb://a:1,b:2/x@y",
		"git+ssh://git@github.com:org/repo@v1",
		"jdbc:sqlserver://db:1433;trustStore=/etc/ts;user=me@corp",
		`{"url":"http://localhost:3000","pkg":"a/b","mail":"me@example.org"}`,
	} {
		if got := URLPasswords(value); got != nil {
			t.Errorf("%s: got %q", value, got)
		}
	}
}
