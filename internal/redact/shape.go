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
	return anyOf(name, endsInWord, "API_KEY", "APIKEY", "PRIVATE_KEY", "TOKEN", "DATABASE_URL", "DB_URL", "DSN") ||
		anyOf(name, strings.Contains, "SECRET", "PASSWORD", "PASSWD") ||
		anyOf(name, strings.HasPrefix, "AWS_", "AZURE_", "GOOGLE_", "ANTHROPIC_", "OPENAI_") ||
		strings.HasPrefix(name, "RULITH_") && endsInWord(name, "KEY")
}

func anyOf(text string, match func(text, part string) bool, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return match(text, part) })
}

func endsInWord(name, word string) bool {
	return name == word || strings.HasSuffix(name, "_"+word)
}

// URLPasswords returns the password of each URL in value, as it is written.
// It does not use net/url, which rejects what database drivers accept: several
// hosts, a "jdbc:" prefix, or an unescaped "%", "#", "@" or "/" in the password.
func URLPasswords(value string) []string {
	var passwords []string
	parts := strings.Split(value, "://")
	for i, rest := range parts[1:] {
		if end := strings.IndexAny(rest, " \t\r\n"); end >= 0 {
			rest = rest[:end]
		}
		authority, _, _ := strings.Cut(rest, "/")
		userinfo := authority[:max(strings.LastIndexByte(authority, '@'), 0)]
		_, password, _ := strings.Cut(userinfo, ":")
		if password == "" {
			password = base64Password(strings.ToLower(parts[i]), rest)
		}
		if password != "" {
			passwords = append(passwords, password)
		}
	}
	return passwords
}

var unescapeBase64 = strings.NewReplacer("%2B", "+", "%2F", "/", "%3D", "=")

// base64Password finds ab/cd in me:ab/cd@db. Generated passwords are often base64,
// perhaps partly escaped, and no other kind that holds a slash can be told from a path.
func base64Password(scheme, address string) string {
	const digits = "0123456789"
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	user, rest, _ := strings.Cut(address, ":")
	password, _, hasHost := strings.Cut(rest, "@")
	plain := unescapeBase64.Replace(strings.ToUpper(password))
	if !hasHost || strings.Contains(user, "/") || strings.Trim(plain, capitals+digits+"+/=-_") != "" {
		return ""
	}
	first, _, _ := strings.Cut(password, "/")
	switch {
	case strings.HasSuffix(plain, "="): // padding, which a path seldom ends in
	case first == "" && len(user) == 1 && strings.Contains(capitals, user): // sqlite://C:/Users/me@corp
		return ""
	case user != "" && first != "" && strings.Trim(first, digits) == "": // https://mirror:8080/@scope
		return ""
	case first == "" && anyOf(scheme, strings.HasSuffix, "file", "nfs", "sftp", "scp", "rsync"): // nfs://nas:/mnt/@home
		return ""
	case anyOf(scheme, strings.HasSuffix, "ssh", "git"): // git+ssh://host:owner/project@tag
		return ""
	}
	return password
}
