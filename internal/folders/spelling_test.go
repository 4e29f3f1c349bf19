package folders

import (
	"strings"
	"testing"
)

func TestAMacsFileHasOneSpelling(t *testing.T) {
	disk := map[string]string{
		"/users": "Users", "/users/zoe": "zoe", "/users/zoe/.ssh": ".ssh", "/users/zoe/caf\u00e9": "Cafe\u0301",
		"/users/zoe/link": "twin", "/system": "System", "/system/volumes/data": "Macintosh HD - Data",
	}
	s := speller{
		stored: func(path string) string { return disk[strings.ToLower(path)] },
		same:   func(_, short string) bool { return disk[strings.ToLower(short)] != "" },
	}
	for path, want := range map[string]string{
		"/":                              "/",
		"relative":                       "relative",
		"/users/ZOE/.SSH":                "/Users/zoe/.ssh",
		"/USERS/zoe/No/Such":             "/Users/zoe/No/Such",
		"/Users/zoe/caf\u00e9":           "/Users/zoe/Cafe\u0301",
		"/Users/zoe/link":                "/Users/zoe/link",
		"/system/Volumes/Data/Users/zoe": "/Users/zoe",
		"/System/Volumes/Data/only-here": "/System/Volumes/Data/only-here",
	} {
		if got := s.spell(path); got != want {
			t.Errorf("%q is spelled %q, not %q", path, got, want)
		}
	}
}
