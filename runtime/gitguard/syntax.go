package gitguard

import "strings"

// entry is one setting of a config file.
type entry struct {
	section, name, value string // section and name are lower case
	header, text         string // as they were written
}

// parseConfig reads git's config syntax as git does, since whatever the two
// read differently could hide a key. Where git would stop, ok is false.
func parseConfig(text string) (entries []entry, ok bool) {
	rest := strings.TrimPrefix(text, "\ufeff")
	var section, header string
	for {
		rest = strings.TrimLeft(rest, " \t\r\n")
		start := rest
		switch {
		case rest == "":
			return entries, true
		case rest[0] == '#' || rest[0] == ';':
			_, rest, _ = strings.Cut(rest, "\n")
		case rest[0] == '[':
			if section, rest, ok = cutHeader(rest[1:]); !ok {
				return entries, false
			}
			header = start[:len(start)-len(rest)]
		default:
			e := entry{section: section, header: header}
			e.name, rest = cutName(rest, "")
			if e.value, rest, ok = cutValue(strings.TrimLeft(rest, " \t")); !ok || e.name == "" {
				return entries, false
			}
			e.text = start[:len(start)-len(rest)]
			entries = append(entries, e)
		}
	}
}

func cutName(s, extra string) (name, rest string) {
	rest = strings.TrimLeftFunc(s, func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || strings.ContainsRune(extra, r)
	})
	return strings.ToLower(s[:len(s)-len(rest)]), rest
}

// cutHeader reads what follows "[", and drops the subsection.
func cutHeader(s string) (section, rest string, ok bool) {
	section, rest = cutName(s, ".")
	section, _, _ = strings.Cut(section, ".")
	if quoted, found := strings.CutPrefix(strings.TrimLeft(rest, " \t\r"), `"`); found {
		i := 0
		for ; i < len(quoted) && quoted[i] != '"'; i++ {
			if quoted[i] == '\\' {
				i++
			}
		}
		// To git a NUL ends the key, which would let a subsection spell out another.
		if i >= len(quoted) || strings.ContainsAny(quoted[:i], "\n\x00") {
			return "", "", false
		}
		rest = quoted[i+1:]
	}
	rest, ok = strings.CutPrefix(rest, "]")
	return section, rest, ok
}

// cutValue reads what follows a name, up to the end of the line.
func cutValue(s string) (value, rest string, ok bool) {
	if s == "" || s[0] == '\n' || strings.HasPrefix(s, "\r\n") {
		return "true", s, true
	}
	if s[0] != '=' {
		return "", "", false
	}
	var out []byte
	var quoted, comment bool
	i, kept := 1, 0
	for ; i < len(s) && s[i] != '\n'; i++ {
		switch c := s[i]; {
		case comment:
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(out) > 0 {
				out = append(out, c)
			}
		case !quoted && (c == '#' || c == ';'):
			comment = true
		case c == '"':
			quoted, kept = !quoted, len(out)
		case c == '\\':
			if i++; strings.HasPrefix(s[i:], "\r\n") {
				i++
			}
			if i < len(s) && s[i] != '\n' {
				at := strings.IndexByte(`tbn\"`, s[i])
				if at < 0 {
					return "", "", false
				}
				out = append(out, "\t\b\n\\\""[at])
			}
			kept = len(out)
		default:
			out = append(out, c)
			kept = len(out)
		}
	}
	value, _, _ = strings.Cut(string(out[:kept]), "\x00")
	return value, s[min(i, len(s)):], !quoted
}

func formatConfig(entries []entry) string {
	var b strings.Builder
	header := ""
	for _, e := range entries {
		if e.header != header {
			header = e.header
			b.WriteString(header + "\n")
		}
		b.WriteString("\t" + e.text + "\n")
		// A last backslash would otherwise join the next line to this one.
		if strings.HasSuffix(strings.TrimRight(e.text, "\r\n"), `\`) {
			b.WriteString("\n")
		}
	}
	return b.String()
}
