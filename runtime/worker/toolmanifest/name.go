package toolmanifest

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
)

const (
	maxID = 200
	// maxName is OpenAI's limit, the lowest of those that a name must meet.
	maxName = 64
)

func validID(id string) bool {
	return id != "" && len(id) <= maxID && !strings.ContainsFunc(id, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

// name gives each Tool a Name of its own. One that would be too long or shared
// ends in a digest of its ID, so that no name depends on the file's order.
func name(tools []Tool) {
	uses := map[string]int{}
	for _, t := range tools {
		uses[plain(t.ID)]++
	}
	for i, t := range tools {
		name := plain(t.ID)
		if len(name) > maxName || uses[name] > 1 && name != t.ID {
			suffix := fmt.Sprintf("_%.6x", sha256.Sum256([]byte(t.ID)))
			name = name[:min(len(name), maxName-len(suffix))] + suffix
		}
		tools[i].Name = name
	}
}

func plain(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, id)
}
