package folders

import (
	"strings"
	"testing"
)

func TestAMacsFileHasOneSpelling(t *testing.T) {
	disk := map[string]string{
		"/users": "Users", "/users/tester": "tester", "/users/tester/.ssh": ".ssh", "/users/tester/caf\u00e9": "Cafe\u0301",
		"/users/tester/link": "twin", "/system": "System", "/system/volumes/data": "Macintosh HD - Data",
	}
	s := speller{
		stored: func(path string) string { return disk[strings.ToLower(path)] },
		same:   func(_, short string) bool { return disk[strings.ToLower(short)] != "" },
	}
	for path, want := range map[string]string{
		"/":                                 "/",
		"relative":                          "relative",
		"/users/TESTER/.SSH":                "/Users/tester/.ssh",
		"/USERS/tester/No/Such":             "/Users/tester/No/Such",
		"/Users/tester/caf\u00e9":           "/Users/tester/Cafe\u0301",
		"/Users/tester/link":                "/Users/tester/link",
		"/system/Volumes/Data/Users/tester": "/Users/tester",
		"/System/Volumes/Data/only-here":    "/System/Volumes/Data/only-here",
	} {
		if got := s.spell(path); got != want {
			t.Errorf("%q is spelled %q, not %q", path, got, want)
		}
	}
}
