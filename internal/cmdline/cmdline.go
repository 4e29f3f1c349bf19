// Package cmdline turns arguments into a Windows command line, so that the
// program gets exactly those arguments. A batch file needs rules of its own,
// because cmd.exe reads the line first and would run what follows an &.
package cmdline

import (
	"errors"
	"strings"
)

// Shell is the arguments that run one line as the user would type it.
func Shell(line string) []string { return []string{"cmd.exe", "/d", "/s", "/c", line} }

// Build is the program to start and its command line. comspec is the path of cmd.exe.
func Build(path string, args []string, comspec string) (program, line string, err error) {
	if strings.ContainsRune(path+strings.Join(args, ""), 0) || strings.Contains(path, `"`) {
		return "", "", errors.New("an argument holds a NUL character, or the program's name a quote")
	}
	// Windows ignores dots and spaces at the end of a name.
	name := strings.ToLower(strings.TrimRight(path[strings.LastIndexAny(path, `\/`)+1:], ". "))
	switch {
	case strings.HasSuffix(name, ".cmd"), strings.HasSuffix(name, ".bat"):
		line, err = batch(path, args)
		return comspec, line, err
	case name == "cmd.exe" && len(args) > 1 && strings.EqualFold(args[len(args)-2], "/c"):
		// One argument after /c is a line for cmd.exe itself, which knows no backslash escape.
		last := len(args) - 1
		return path, join(path, args[:last-1]) + ` /s /c "` + args[last] + `"`, nil
	}
	return path, join(path, args), nil
}

// join follows the rules of CommandLineToArgvW and the C runtime.
func join(path string, args []string) string {
	line := `"` + path + `"`
	for _, arg := range args {
		if arg == "" || strings.ContainsAny(arg, " \t\n\v\"") {
			arg = quote(arg, `\"`)
		}
		line += " " + arg
	}
	return line
}

// quote puts arg in quotes. Backslashes count only where a quote follows them.
func quote(arg, escapedQuote string) string {
	var b strings.Builder
	b.WriteByte('"')
	backslashes := 0
	for i := range len(arg) {
		switch c := arg[i]; c {
		case '"':
			b.WriteString(strings.Repeat(`\`, backslashes) + escapedQuote)
			backslashes = 0
		case '\\':
			b.WriteByte(c)
			backslashes++
		default:
			b.WriteByte(c)
			backslashes = 0
		}
	}
	return b.String() + strings.Repeat(`\`, backslashes) + `"`
}

func batch(path string, args []string) (string, error) {
	line := `"` + path + `"`
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("a .cmd or .bat file cannot be given an argument with a line break")
		}
		if arg == "" || strings.HasSuffix(arg, `\`) || strings.ContainsFunc(arg, isSpecial) {
			// A doubled quote leaves cmd.exe inside the quoted text, where \" would not.
			arg = quote(arg, `""`)
		}
		line += " " + arg
	}
	// No quote stops %NAME%. An empty slice of a variable after each % breaks the pair up.
	line = strings.ReplaceAll(line, "%", "%%cd:~,%")
	return `cmd.exe /e:on /v:off /d /s /c "` + line + `"`, nil
}

func isSpecial(r rune) bool {
	plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !plain && !strings.ContainsRune(`-_.:/\@+`, r)
}
