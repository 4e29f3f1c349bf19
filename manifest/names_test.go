package manifest

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckPath(t *testing.T) {
	for _, p := range []string{"a", ".env", "@scope/a b/é.js", "..a", "console.js", "com10", "com.js", "a/con-x", strings.Repeat("a", 255)} {
		if err := CheckPath(p); err != nil {
			t.Error(err)
		}
	}
	for cause, paths := range map[string][]string{
		"empty":   {"", "a//b", "a/", "./a"},
		"escapes": {"/a", "..", "a/../../b"},
		"Windows": {`a\b`, "C:a", "a?", "a.", "a /b", "NUL", "a/aux.tar.gz", "con .txt", "COM1", "lpt².x", "CONOUT$"},
		"control": {"a\n", "a\x00", "\u009b"},
		"UTF-8":   {"a\xff"},
		"limit":   {strings.Repeat("a", 256), strings.Repeat("a/", 512) + "a"},
	} {
		for _, p := range paths {
			if err := CheckPath(p); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q: got %v, want %q", p, err, cause)
			}
		}
	}
}

func TestNamesInEitherOrder(t *testing.T) {
	for _, c := range [][3]string{
		{"a/b", "a/c", ""}, {"é", "e", ""},
		{"a/b", "a/b", "duplicate"}, {"a", "a/b/c", "both a file and a folder"},
		{"README", "readme", "collides"}, {"Lib/a", "lib/b", "collides"}, {"\u00e9", "e\u0301", "collides"},
		{"É/a", "é/b", "collides"}, {"\u212a", "k", "collides"}, {"ß", "ss", "collides"}, {"ı", "I", "collides"},
	} {
		for first := range 2 {
			var names Names
			if err := names.Add(c[first]); err != nil {
				t.Fatal(err)
			}
			if err := names.Add(c[1-first]); (err == nil) != (c[2] == "") || err != nil && !strings.Contains(err.Error(), c[2]) {
				t.Errorf("%q: got %v", c, err)
			}
		}
	}
}

func FuzzCheckPath(f *testing.F) {
	f.Add("a/b")
	f.Add("a/../..")
	f.Fuzz(func(t *testing.T, p string) {
		if CheckPath(p) == nil && (!filepath.IsLocal(p) || filepath.Clean(p) != filepath.FromSlash(p)) {
			t.Errorf("accepted %q", p)
		}
	})
}
