package redact

import (
	"slices"
	"strings"
)

// IsSecret reports whether an environment variable is shaped like a
// credential, by its name (in any letter case) or by its value.
func IsSecret(name, value string) bool {
	name = strings.ToUpper(name)
	if hasSecretName(name) {
		return true
	}
	return len(URLPasswords(value)) > 0 && !IsProxy(name)
}

// IsProxy reports whether a variable is a proxy setting, such as HTTPS_PROXY
// or npm_config_proxy. Programs cannot reach the network without these, so they
// are passed on even when they hold a password.
func IsProxy(name string) bool {
	return endsInWord(strings.ToUpper(name), "PROXY")
}

func hasSecretName(name string) bool {
	anyOf := func(match func(name, part string) bool, parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return match(name, part) })
	}
	return anyOf(endsInWord, "API_KEY", "APIKEY", "PRIVATE_KEY", "TOKEN", "DATABASE_URL", "DB_URL", "DSN") ||
		anyOf(strings.Contains, "SECRET", "PASSWORD", "PASSWD") ||
		anyOf(strings.HasPrefix, "AWS_", "AZURE_", "GOOGLE_", "ANTHROPIC_", "OPENAI_") ||
		strings.HasPrefix(name, "RULITH_") && endsInWord(name, "KEY")
}

func endsInWord(name, word string) bool {
	return name == word || strings.HasSuffix(name, "_"+word)
}

// URLPasswords returns the password of each URL in value, as it is written.
// It does not use net/url, which rejects what database drivers accept: several
// hosts, a "jdbc:" prefix, or an unescaped "%", "#" or "@" in the password.
func URLPasswords(value string) []string {
	var passwords []string
	for _, rest := range strings.Split(value, "://")[1:] {
		if end := strings.IndexAny(rest, "/ \t\r\n"); end >= 0 {
			rest = rest[:end]
		}
		userinfo := rest[:max(strings.LastIndexByte(rest, '@'), 0)]
		if _, password, _ := strings.Cut(userinfo, ":"); password != "" {
			passwords = append(passwords, password)
		}
	}
	return passwords
}
