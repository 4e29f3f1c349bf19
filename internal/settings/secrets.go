package settings

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/rulith-dev/rulith/internal/jsondoc"
	"github.com/rulith-dev/rulith/internal/redact"
)

// Secrets is every value in the settings that must never be shown.
func (s Settings) Secrets() []string {
	secrets := slices.Clone(s.stray)
	for _, role := range []Role{s.Agent, s.Worker} {
		for name, value := range role.Env {
			secrets = append(secrets, SecretsOf(name, value)...)
		}
		secrets = append(secrets, secretArguments(role.Args)...)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// ShowsSecret says whether the role's arguments, which any account can read in the process list, hold a secret.
func (r Role) ShowsSecret() bool { return len(secretArguments(r.Args)) > 0 }

// straySecrets finds those outside env and args: under a key that only a
// child knows, or pasted into a setting that a message may quote.
func straySecrets(name string, v *jsondoc.Value) []string {
	var secrets []string
	if v.Kind == jsondoc.String {
		secrets = SecretsOf(name, v.Text)
	}
	for _, item := range v.Items {
		secrets = append(secrets, straySecrets(name, item)...)
	}
	isRole := strings.EqualFold(name, "agent") || strings.EqualFold(name, "worker")
	for _, m := range v.Members {
		if !isRole || !strings.EqualFold(m.Key, "env") && !strings.EqualFold(m.Key, "args") {
			secrets = append(secrets, straySecrets(m.Key, m.Value)...)
		}
	}
	return secrets
}

// IsSecret says whether a setting of that name and value must never be shown.
// It is wider than the environment fence: hiding too much costs little here.
func IsSecret(name, value string) bool { return len(SecretsOf(name, value)) > 0 }

// SecretsOf is a setting's value, or the parts of it, that must never be shown.
func SecretsOf(name, value string) []string {
	if strings.TrimSpace(value) == "" {
		return nil
	}
	var secrets []string
	if isSecretName(name) {
		secrets = append(secrets, value)
	}
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		if password, _ := u.User.Password(); password != "" {
			secrets = append(secrets, password)
		} else if u.User.Username() != "" && strings.HasPrefix(u.Scheme, "http") {
			secrets = append(secrets, u.User.Username())
		}
	}
	for _, part := range slices.Concat(querySecrets(value), connectionSecrets(value), []string{looseLogin(name, value)}) {
		if part != "" && !slices.Contains(secrets, part) {
			secrets = append(secrets, part)
		}
	}
	if len(secrets) == 0 && redact.IsSecret(name, value) {
		secrets = append(secrets, value)
	}
	return secrets
}

// querySecrets gives each as written and as decoded. It does without net/url,
// which finds no query after jdbc: or a bare host, and drops a pair with a stray %.
func querySecrets(address string) (secrets []string) {
	_, query, _ := strings.Cut(address, "?")
	query, _, _ = strings.Cut(query, "#")
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if plain, _ := url.QueryUnescape(name); isSecretName(cmp.Or(plain, name)) {
			decoded, _ := url.QueryUnescape(value)
			secrets = append(secrets, value, decoded)
		}
	}
	return secrets
}

// connectionSecrets reads what database drivers take besides addresses:
// Server=db;Password=X, host=db password=X, and me:X@tcp(db)/name. Such pairs
// are common in other values too, so a bare "key" or "auth" does not count.
func connectionSecrets(text string) (secrets []string) {
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || unicode.IsSpace(r) }) {
		name, value, _ := strings.Cut(pair, "=")
		if !strings.Contains(name, "?") && (redact.IsSecret(name, "") || strings.EqualFold(name, "pwd")) {
			secrets = append(secrets, value)
		}
	}
	if at := max(strings.LastIndex(text, "@tcp("), strings.LastIndex(text, "@unix(")); at >= 0 {
		_, password, _ := strings.Cut(text[:at], ":")
		secrets = append(secrets, password)
	}
	return secrets
}

// looseLogin is the password, or else the user, of an address that net/url
// misreads: a proxy with no scheme, or a password whose / or # is not escaped.
func looseLogin(name, value string) string {
	at := strings.LastIndexByte(value, '@')
	if at < 0 {
		return ""
	}
	_, login, hasScheme := strings.Cut(value[:at], "://")
	if _, err := url.Parse(value); !redact.IsProxy(name) && (err == nil || !hasScheme || !strings.Contains(login, ":")) {
		return ""
	}
	if !hasScheme {
		login = value[:at]
	}
	user, password, _ := strings.Cut(login, ":")
	return cmp.Or(password, user)
}

func isSecretName(name string) bool {
	name = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
	last := name[strings.LastIndexByte(name, '_')+1:]
	return redact.IsSecret(name, "") || strings.HasSuffix(name, "_PWD") ||
		slices.Contains([]string{"KEY", "PASS", "PASSPHRASE", "PAT", "AUTH", "AUTHORIZATION", "CREDENTIAL", "CREDENTIALS", "COOKIE"}, last)
}

// secretArguments finds the values of flags such as --token=X and --token X.
func secretArguments(args []string) []string {
	var secrets []string
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !strings.HasPrefix(arg, "-"):
			name, value = "", arg
		case !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			value = args[i+1]
		}
		secrets = append(secrets, SecretsOf(strings.TrimLeft(name, "-"), value)...)
	}
	return secrets
}
