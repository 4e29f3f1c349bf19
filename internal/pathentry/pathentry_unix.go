//go:build unix

package pathentry

import (
	"fmt"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/printable"
)

func whyNotFound(l folders.Layout, getenv func(string) string) (detail, fix string) {
	link := Link(l)
	if !Points(link, l.Binary()) {
		return link + " does not lead to the installed rulith", fmt.Sprintf("run `%s install`", printable.Word(l.Binary()))
	}
	dir := filepath.Dir(link)
	return dir + " is not on this shell's PATH", fmt.Sprintf("log in again, or run `%s`", command(dir, usesFish(getenv)))
}

func usesFish(getenv func(string) string) bool { return filepath.Base(getenv("SHELL")) == "fish" }
