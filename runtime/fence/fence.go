// Package fence decides which environment variables cross from one process to
// the next: from the supervisor to a role, and from a Worker to a command.
//
// Names compare without regard to case, and survivors keep their spelling and
// order. No function lets a RULITH_ variable through, or returns nil, which
// os/exec would take to mean the whole environment.
package fence

import (
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/redact"
)

// IsSecret reports whether a variable is shaped like a credential.
func IsSecret(name, value string) bool { return redact.IsSecret(name, value) }

// Default is what a command gets: everything that is not shaped like a credential.
func Default(env []string) []string {
	return filter(env, func(name, value string) bool { return !IsSecret(name, value) })
}

// Pass is what a Tool that lists its variables gets: those names, credentials
// or not, and the basics without which ordinary programs do not run.
func Pass(env, names []string) []string {
	return filter(env, func(name, value string) bool {
		listed := slices.ContainsFunc(names, func(n string) bool { return strings.ToUpper(n) == name })
		return listed || isBasic(name) && !IsSecret(name, value)
	})
}

// Inherited is what a role gets from the supervisor's own environment: no
// credential, and nothing that would load code from outside the verified release.
func Inherited(env []string) []string {
	return filter(env, func(name, value string) bool {
		return !IsSecret(name, value) && !LoadsCode(name) && !isChannel(name)
	})
}

// LoadsCode reports whether a variable makes Node, or the system's loader, run
// code that the program did not ask for.
func LoadsCode(name string) bool {
	switch name = strings.ToUpper(name); name {
	case "NODE_OPTIONS", "NODE_PATH", "NODE_REPL_EXTERNAL_MODULE", "NODE_COMPILE_CACHE",
		"LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "GCONV_PATH",
		"OPENSSL_CONF", "OPENSSL_ENGINES", "OPENSSL_MODULES":
		return true
	}
	return strings.HasPrefix(name, "DYLD_")
}

// isChannel matches the variables that name a descriptor or socket which was
// meant for this process alone.
func isChannel(name string) bool {
	switch name {
	case "NODE_UNIQUE_ID", "NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID", "LISTEN_FDNAMES":
		return true
	}
	return strings.HasPrefix(name, "NODE_CHANNEL_")
}

func isBasic(name string) bool {
	switch name {
	case "PATH", "PATHEXT", "HOME", "HOMEDRIVE", "HOMEPATH", "USERPROFILE", "SHELL", "COMSPEC",
		"TEMP", "TMP", "TMPDIR", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "OS",
		"NUMBER_OF_PROCESSORS", "PROCESSOR_ARCHITECTURE", "LANG", "LANGUAGE", "TZ",
		"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}

// filter calls keep with each name in upper case.
func filter(env []string, keep func(name, value string) bool) []string {
	kept := make([]string, 0, len(env))
	for _, entry := range env {
		name, value, ok := strings.Cut(entry, "=")
		name = strings.ToUpper(name)
		if ok && !strings.HasPrefix(name, "RULITH_") && keep(name, value) {
			kept = append(kept, entry)
		}
	}
	return kept
}
