package osservice

import (
	"encoding/xml"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rulith-dev/rulith/internal/fault"
)

// LaunchdFlag makes `rulith start` exit 0 where Restarts is false. launchd can
// tell success from failure, but not one exit code from another.
const LaunchdFlag = "launchd"

const (
	launchdLabel = "dev.rulith.supervisor"
	plistHeader  = xml.Header +
		`<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">` +
		"\n<!-- Written by `rulith install`, which replaces it. -->\n"
)

// plistPolicy names no file for the output, so launchd discards it: the roles' belongs in Rulith's private log.
const plistPolicy = `	<key>WorkingDirectory</key><string>/</string>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ThrottleInterval</key><integer>2</integer>
	<!-- The supervisor drains the roles, which can take half a minute. -->
	<key>ExitTimeOut</key><integer>60</integer>
	<!-- Any other type has its processor time and disk access throttled, and a model's builds with it. -->
	<key>ProcessType</key><string>Interactive</string>
	<!-- A core file would hold credentials. -->
	<key>SoftResourceLimits</key><dict><key>Core</key><integer>0</integer></dict>
	<key>HardResourceLimits</key><dict><key>Core</key><integer>0</integer></dict>
`

func (s Spec) plistPath() string {
	if s.System {
		return "/Library/LaunchDaemons/" + launchdLabel + ".plist"
	}
	return path.Join(s.UserHome, "Library/LaunchAgents", launchdLabel+".plist")
}

// plist is the launchd job's property list.
func (s Spec) plist() (string, error) {
	if err := s.checkPlistable(); err != nil {
		return "", err
	}
	var b strings.Builder
	b.WriteString(plistHeader + "<plist version=\"1.0\">\n<dict>\n\t" + plistEntry("Label", launchdLabel))
	b.WriteString("\t<key>ProgramArguments</key>\n\t<array>\n")
	for _, argument := range []string{s.Program, "start", "--" + LaunchdFlag} {
		b.WriteString("\t\t<string>" + xmlText(argument) + "</string>\n")
	}
	b.WriteString("\t</array>\n")
	if s.System {
		b.WriteString("\t" + plistEntry("UserName", s.User))
	} else {
		// Background is the only kind of session that a login over ssh has.
		b.WriteString("\t<key>LimitLoadToSessionType</key><array><string>Aqua</string><string>Background</string></array>\n")
	}
	b.WriteString("\t<key>EnvironmentVariables</key>\n\t<dict>\n")
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		b.WriteString("\t\t" + plistEntry(name, value))
	}
	b.WriteString("\t</dict>\n" + plistPolicy + "</dict>\n</plist>\n")
	return b.String(), nil
}

// checkPlistable refuses what XML cannot hold, and line breaks too: `launchctl
// print` repeats them as they are, where they would pass for the job's state.
func (s Spec) checkPlistable() error {
	if !path.IsAbs(s.Program) {
		return fmt.Errorf("the service's program %q is not an absolute path", s.Program)
	}
	for _, text := range append([]string{s.Program, s.User}, s.Env...) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || strings.ContainsFunc(text, isUnwritable) {
			return fault.New(fault.Usage, "launchd takes only UTF-8 text with no control character, which %q is not", text).
				Hint("rename the folder, or install with --no-service and run `rulith service start`")
		}
	}
	if s.System && s.User == "" {
		return fault.New(fault.Usage, "launchd would run a service that names no account as root").Hint("name an account with --user")
	}
	return nil
}

func plistEntry(key, value string) string {
	return "<key>" + xmlText(key) + "</key><string>" + xmlText(value) + "</string>\n"
}

func xmlText(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text))
	return b.String()
}

// ownsPlist says whether a property list was written for the same credential folder as s.
func (s Spec) ownsPlist(plist string) bool {
	for _, variable := range s.Env {
		if name, value, _ := strings.Cut(variable, "="); name == "RULITH_HOME" && !strings.Contains(plist, plistEntry(name, value)) {
			return false
		}
	}
	return strings.HasPrefix(plist, plistHeader)
}
