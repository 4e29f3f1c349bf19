package pathentry

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/printable"
)

const (
	opening = "# >>> rulith: `rulith uninstall` removes this block >>>"
	closing = "# <<< rulith <<<"
)

// Profile is the file that the user's shell reads when they log in.
func Profile(l folders.Layout, getenv func(string) string) string {
	switch filepath.Base(getenv("SHELL")) {
	case "zsh":
		return zshProfile(l, getenv, runtime.GOOS)
	case "fish":
		return fishProfile(l, getenv)
	case "bash":
		// Bash reads only the first of these that exists, and .profile last.
		for _, name := range []string{".bash_profile", ".bash_login"} {
			if _, err := os.Stat(filepath.Join(l.User, name)); err == nil {
				return filepath.Join(l.User, name)
			}
		}
	}
	return filepath.Join(l.User, ".profile")
}

// Profiles is every file that Profile could have chosen.
func Profiles(l folders.Layout, getenv func(string) string) []string {
	return []string{
		filepath.Join(l.User, ".profile"), filepath.Join(l.User, ".bash_profile"), filepath.Join(l.User, ".bash_login"),
		zshProfile(l, getenv, runtime.GOOS), fishProfile(l, getenv),
	}
}

func zshProfile(l folders.Layout, getenv func(string) string, goos string) string {
	name := ".zshrc"
	if goos == "darwin" {
		// There every terminal starts a login shell, and on Linux few do.
		name = ".zprofile"
	}
	return filepath.Join(absoluteOr(getenv("ZDOTDIR"), l.User), name)
}

func fishProfile(l folders.Layout, getenv func(string) string) string {
	return filepath.Join(absoluteOr(getenv("XDG_CONFIG_HOME"), filepath.Join(l.User, ".config")), "fish", "conf.d", "rulith.fish")
}

func absoluteOr(dir, fallback string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return fallback
}

// command is the shell line that puts dir first on the PATH.
func command(dir string, fish bool) string {
	if fish {
		return fmt.Sprintf("set -gx PATH '%s' $PATH", strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(dir))
	}
	return fmt.Sprintf(`export PATH=%s:"$PATH"`, printable.ShellWord(dir))
}

// block starts with a line break, so that it can follow a last line that has none.
func block(dir string, fish bool) string {
	return "\n" + opening + "\n" + command(dir, fish) + "\n" + closing + "\n"
}

// cut is text without its block.
func cut(text []byte) (rest []byte, found bool) {
	end := bytes.LastIndex(text, []byte(closing))
	start := bytes.LastIndex(text[:max(end, 0)], []byte(opening))
	if start < 0 {
		return text, false
	}
	before := text[:start]
	after := bytes.TrimPrefix(bytes.TrimPrefix(text[end+len(closing):], []byte("\r")), []byte("\n"))
	// The block's first line break stays where it now parts two of the user's lines.
	trimmed := bytes.TrimSuffix(before, []byte("\n"))
	if len(after) == 0 || len(trimmed) == 0 || bytes.HasSuffix(trimmed, []byte("\n")) {
		before = trimmed
	}
	return append(bytes.Clone(before), after...), true
}

// HasBlock says whether profile holds Rulith's block.
func HasBlock(profile string) bool {
	text, _ := os.ReadFile(profile)
	_, found := cut(text)
	return found
}

// AddBlock makes profile put dir on the PATH. It appends, so a profile that is
// a link into somebody's dotfiles stays one.
func AddBlock(profile, dir string) error {
	if strings.ContainsRune(dir, filepath.ListSeparator) {
		return fmt.Errorf("a PATH cannot list %s, which has %q in its name", dir, filepath.ListSeparator)
	}
	text := block(dir, filepath.Ext(profile) == ".fish")
	if _, err := os.Lstat(profile); errors.Is(err, fs.ErrNotExist) {
		return atomicfile.Write(profile, []byte(text), 0o644)
	}
	f, err := os.OpenFile(profile, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if _, err := f.WriteString(text); err != nil {
		// Half a block could break every login.
		return errors.Join(err, f.Truncate(info.Size()))
	}
	return f.Sync()
}

// RemoveBlock takes the block out and keeps every other byte. A profile that
// was created for the block goes with it, unless the user has written in it.
func RemoveBlock(profile string, created bool) error {
	text, err := os.ReadFile(profile)
	if errors.Is(err, fs.ErrNotExist) {
		atomicfile.Sweep(profile)
		return nil
	}
	if err != nil {
		return err
	}
	rest, found := cut(text)
	switch {
	case !found:
		return nil
	case created && len(rest) == 0:
		return os.Remove(profile)
	case bytes.HasPrefix(text, rest):
		// This needs no free space, and keeps the file's owner and hard links.
		return os.Truncate(profile, int64(len(rest)))
	}
	info, err := os.Stat(profile)
	if err != nil {
		return err
	}
	return atomicfile.Write(folders.Real(profile), rest, info.Mode().Perm())
}
