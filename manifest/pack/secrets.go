package pack

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/redact"
	"github.com/rulith-dev/rulith/internal/textfile"
)

// headBytes is how much of a file is kept to be read as settings.
const headBytes = 1 << 20

// sniffer watches a file's bytes go by, in bounded memory, for what should not
// be published. It guards against accidents, not against a secret hidden on purpose.
type sniffer struct {
	window []byte // the whole file, or once that is too long, its latest part
	long   bool
	key    bool
}

func (s *sniffer) reset() { *s = sniffer{window: s.window[:0]} }

func (s *sniffer) Write(p []byte) (int, error) {
	s.window = append(s.window, p...)
	if len(s.window) > headBytes {
		s.long, s.key = true, s.key || holdsArmouredKey(s.window)
		// Keep enough that a key which straddles the cut is seen whole next time.
		s.window = append(s.window[:0], s.window[len(s.window)-maxArmourBytes:]...)
	}
	return len(p), nil
}

// verdict says why the file should not be published, or "". It never quotes a value.
func (s *sniffer) verdict(file string) string {
	if s.key || holdsArmouredKey(s.window) || !s.long && isKeyFile(s.window) {
		return "it holds a private key"
	}
	var secretName func(text []byte) (string, error)
	switch name := strings.ToLower(path.Base(file)); {
	// Some npm packages ship a harmless .env; the publisher's own never belongs in a release.
	case name == ".env" && !strings.Contains("/"+file, "/node_modules/"):
		return "a .env file is where secrets are kept"
	case name == "local.json":
		secretName = secretInJSON
	case isEnvFile(name):
		secretName = secretInEnv
	default:
		return ""
	}
	if s.long {
		return "it is too large to check for secrets"
	}
	text, err := textfile.Decode(s.window)
	if err != nil {
		return "it is not text, so it cannot be checked for secrets"
	}
	name, err := secretName(text)
	if err != nil {
		return "it is not valid JSON, so it cannot be checked for secrets"
	}
	if name != "" {
		return fmt.Sprintf("it sets %.80s", name)
	}
	return ""
}

func isEnvFile(name string) bool {
	for _, placeholders := range []string{"example", "sample", "template"} {
		if strings.Contains(name, placeholders) {
			return false
		}
	}
	return name == ".npmrc" || name == ".envrc" || strings.HasPrefix(name, ".env.") && !isScript(name) || strings.HasSuffix(name, ".env")
}

func isScript(name string) bool {
	return slices.Contains([]string{".js", ".cjs", ".mjs", ".ts"}, path.Ext(name))
}

func secretInEnv(text []byte) (string, error) {
	for line := range bytes.Lines(text) {
		name, value, _ := strings.Cut(string(line), "=")
		// What stands before the name is "export", a comment mark, or a registry's address.
		name = strings.TrimSpace(name)
		name = name[strings.LastIndexAny(name, " \t#:")+1:]
		value, _, _ = strings.Cut(value, " #")
		value = strings.Trim(value, " \t\n\"'")
		if !strings.HasPrefix(value, "${") && isSecret(name, value) {
			return name, nil
		}
	}
	return "", nil
}

func secretInJSON(text []byte) (string, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return "", nil
	}
	var document any
	err := json.Unmarshal(text, &document)
	return secretInValue("a value", document), err
}

func secretInValue(name string, value any) string {
	switch value := value.(type) {
	case string:
		if isSecret(name, value) {
			return name
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if found := secretInValue(key, value[key]); found != "" {
				return found
			}
		}
	case []any:
		// A list may be a command line, where a flag names the value after it.
		flag := name
		for _, item := range value {
			if word, _ := item.(string); strings.HasPrefix(word, "--") {
				var joined bool
				if flag, item, joined = strings.Cut(word, "="); !joined {
					continue
				}
			}
			if found := secretInValue(flag, item); found != "" {
				return found
			}
			flag = name
		}
	}
	return ""
}

// isSecret is wider than the rule for environment variables: it also takes
// RULITH_MODEL_KEY, and names like authToken.
func isSecret(name, value string) bool {
	name = strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	return strings.TrimSpace(value) != "" && (redact.IsSecret(name, value) || len(redact.URLPasswords(value)) > 0 ||
		strings.HasSuffix(name, "_KEY") && !strings.HasSuffix(name, "PUBLIC_KEY") ||
		strings.HasSuffix(name, "TOKEN") || strings.HasSuffix(name, "_AUTH"))
}
