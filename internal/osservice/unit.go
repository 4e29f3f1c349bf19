package osservice

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rulith-dev/rulith/internal/fault"
)

const (
	unitName   = Name + ".service"
	unitHeader = "# Written by `rulith install`, which replaces it. Add settings with `systemctl edit`.\n"
)

// unitPolicy has no sandboxing directive on purpose: most of them keep bwrap
// from making its namespaces or mounting /proc.
const unitPolicy = `WorkingDirectory=/
Restart=on-failure
RestartSec=2
# Bad settings, no install, a failed verification, an unprotected folder, a missing program.
RestartPreventExitStatus=2 3 4 5 127 203
# Only the supervisor is asked to stop. It drains the roles, which can take half a minute.
KillMode=mixed
TimeoutStopSec=75
# A command that runs out of memory must not take the roles with it.
OOMPolicy=continue
# A core file would hold credentials.
LimitCORE=0
# The roles' output belongs in Rulith's private log.
StandardOutput=null
StandardError=journal
`

func (s Spec) unitPath() string {
	if s.System {
		return "/etc/systemd/system/" + unitName
	}
	return path.Join(s.UserHome, ".config/systemd/user", unitName)
}

// target is what pulls the service in at boot. A user manager has no multi-user.target.
func (s Spec) target() string {
	if s.System {
		return "multi-user.target"
	}
	return "default.target"
}

// wantsLink is what `systemctl enable` makes.
func (s Spec) wantsLink() string {
	return path.Join(path.Dir(s.unitPath()), s.target()+".wants", unitName)
}

// unit is the systemd unit file.
func (s Spec) unit() (string, error) {
	if err := s.checkExpressible(); err != nil {
		return "", err
	}
	var b strings.Builder
	b.WriteString(unitHeader + "[Unit]\nDescription=Rulith Agent and Worker\nStartLimitIntervalSec=0\n")
	if s.System {
		b.WriteString("Wants=network-online.target\nAfter=network-online.target remote-fs.target nss-user-lookup.target\n")
	}
	b.WriteString("\n[Service]\nExecStart=" + command(s.Program) + "\n")
	if s.System {
		b.WriteString("User=" + strings.ReplaceAll(s.User, "%", "%%") + "\n")
	}
	for _, variable := range s.Env {
		b.WriteString(environmentLine(variable))
	}
	b.WriteString(unitPolicy + "\n[Install]\nWantedBy=" + s.target() + "\n")
	return b.String(), nil
}

// checkExpressible refuses what systemd would drop with only a line in its journal.
func (s Spec) checkExpressible() error {
	if !path.IsAbs(s.Program) {
		return fmt.Errorf("the service's program %q is not an absolute path", s.Program)
	}
	for _, text := range append([]string{s.Program}, s.Env...) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isUnwritable) {
			return fault.New(fault.Usage, "systemd takes only UTF-8 text, which %q is not", text).
				Hint("rename the folder, or install with --no-service and run `rulith service start`")
		}
	}
	// User= knows no quoting, and without a value it means root.
	odd := func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }
	if s.System && (s.User == "" || s.User != strings.TrimSpace(s.User) || strings.HasSuffix(s.User, `\`) || strings.ContainsFunc(s.User, odd)) {
		return fault.New(fault.Usage, "systemd cannot run a service as the account %q", s.User).
			Hint("name another account with --user")
	}
	return nil
}

// isUnwritable is true for NUL and for Unicode's noncharacters, which systemd does not count as UTF-8.
func isUnwritable(r rune) bool {
	return r == 0 || unicode.Is(unicode.Noncharacter_Code_Point, r)
}

// command is the value of ExecStart. systemd refuses quotes, backslashes and
// control characters in a program's name and has no one spelling for a dollar
// there, but takes them all in an argument.
func command(program string) string {
	if !strings.ContainsAny(program, `"'\$`) && !strings.ContainsFunc(program, unicode.IsControl) {
		return quote(program) + " start"
	}
	return `/bin/sh -c 'exec "$$0" start' ` + quote(strings.ReplaceAll(program, "$", "$$"))
}

func environmentLine(variable string) string { return "Environment=" + quote(variable) + "\n" }

// quote makes text one word of a unit file, with no specifier in it.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '%':
			b.WriteString("%%")
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// owns says whether a unit file was written for the same credential folder as s.
func (s Spec) owns(unit string) bool {
	for _, variable := range s.Env {
		if strings.HasPrefix(variable, "RULITH_HOME=") && !strings.Contains(unit, environmentLine(variable)) {
			return false
		}
	}
	return strings.HasPrefix(unit, unitHeader)
}
