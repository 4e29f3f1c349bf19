package pathentry

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// List is a PATH as Windows stores it. Its edits keep every other character,
// so empty entries, quotes and %VARIABLES% stay as their owner wrote them.
type List string

// The most UTF-16 units that an environment variable holds.
const maxList = 32766

// Has says whether the list names dir.
func (l List) Has(dir string) bool { return slices.ContainsFunc(l.entries(), names(dir)) }

// With is the list, led by dir.
func (l List) With(dir string) (List, error) {
	if strings.ContainsAny(dir, `;%"`) {
		return l, fmt.Errorf("a PATH cannot list %s, which has a semicolon, percent sign or quote in its name", dir)
	}
	longer := List(dir)
	if l != "" {
		longer += ";" + l
	}
	if len(utf16.Encode([]rune(string(longer)))) > maxList {
		return l, fmt.Errorf("the PATH would grow past its limit of %d characters", maxList)
	}
	return longer, nil
}

// Without is the list with the first mention of dir taken out.
func (l List) Without(dir string) List {
	entries := l.entries()
	if i := slices.IndexFunc(entries, names(dir)); i >= 0 {
		entries = slices.Delete(entries, i, i+1)
	}
	return List(strings.Join(entries, ";"))
}

func (l List) entries() []string { return strings.Split(string(l), ";") }

func names(dir string) func(entry string) bool {
	plain := func(path string) string {
		return strings.TrimRight(strings.ReplaceAll(strings.Trim(path, `" `), "/", `\`), `\`)
	}
	return func(entry string) bool { return strings.EqualFold(plain(entry), plain(dir)) }
}
