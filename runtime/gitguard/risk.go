package gitguard

import (
	"slices"
	"strings"
)

// runsCode says whether git may start a program because of e, or load more
// settings or hooks. It goes by the shape of names, so that it also covers most
// keys that git has yet to gain.
func (e entry) runsCode() bool {
	switch e.section {
	case "include", "includeif", "filter", "hook", "protocol", "sendemail", "imap", "instaweb", "trace2":
		return true
	case "alias": // even without "!", its options can name a program
		return strings.ContainsAny(e.value, "! \t\r\n") || e.name == "command"
	case "pager":
		return !isBoolean(e.value)
	case "url":
		return strings.Contains(e.header, "::")
	}
	switch e.name {
	case "fsmonitor":
		return !isBoolean(e.value)
	case "update":
		return strings.HasPrefix(e.value, "!")
	case "url", "pushurl", "remote", "pushremote", "pushdefault":
		return strings.HasPrefix(e.value, "ext::")
	case "path":
		return e.section != "submodule"
	case "external", "textconv", "driver", "askpass", "gitproxy", "vcs", "templatedir", "uploadpack", "receivepack", "difffilter", "twohead", "octopus":
		return true
	}
	return slices.ContainsFunc([]string{"command", "cmd", "program", "helper", "editor", "pager", "browser", "viewer", "tool", "hook", "hookspath"},
		func(suffix string) bool { return strings.HasSuffix(e.name, suffix) })
}

func isBoolean(value string) bool {
	return slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off", "1", "0"}, strings.ToLower(value))
}

func (e entry) is(section, name string) bool { return e.section == section && e.name == name }

func (e entry) digest() string { return digest(e.header + "\n" + e.name + "\n" + e.value) }
