package settings

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/redact"
)

// Secrets is every value in the settings that must never be shown.
func (s Settings) Secrets() []string {
	var secrets []string
	for _, role := range []Role{s.Agent, s.Worker} {
		for name, value := range role.Env {
			secrets = append(secrets, secretsOf(name, value)...)
		}
		secrets = append(secrets, secretArguments(role.Args)...)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// IsSecret says whether a setting of that name and value must never be shown.
// It is wider than the environment fence: hiding too much costs little here.
func IsSecret(name, value string) bool { return len(secretsOf(name, value)) > 0 }

func secretsOf(name, value string) []string {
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
		for parameter, values := range u.Query() {
			if isSecretName(parameter) && values[0] != "" {
				secrets = append(secrets, values[0])
			}
		}
	}
	if len(secrets) == 0 && redact.IsSecret(name, value) {
		secrets = append(secrets, value)
	}
	return secrets
}

func isSecretName(name string) bool {
	name = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
	last := name[strings.LastIndexByte(name, '_')+1:]
	return redact.IsSecret(name, "") ||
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
		secrets = append(secrets, secretsOf(strings.TrimLeft(name, "-"), value)...)
	}
	return secrets
}
