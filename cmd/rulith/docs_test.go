package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var readme = filepath.Join("..", "..", "README.md")

// pages is the text of the README and of each page that it leads to, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no %s: %v", pattern, err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	return texts
}

func TestReadmeListsEveryPage(t *testing.T) {
	texts := pages(t)
	for path := range texts {
		if link := "](docs/" + filepath.Base(path) + ")"; filepath.Base(filepath.Dir(path)) == "docs" && !strings.Contains(texts[readme], link) {
			t.Errorf("the README has no link to %s", path)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	texts := pages(t)
	for path, text := range texts {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchors(texts[target]), anchor) {
				t.Errorf("%s: %s has no heading for #%s", path, target, anchor)
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(text string) (names []string) {
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestShownCommandsAndFlagsExist(t *testing.T) {
	root := new(app).rootCommand()
	root.InitDefaultVersionFlag()
	texts := pages(t)
	var gather func(*cobra.Command)
	gather = func(cmd *cobra.Command) {
		cmd.InitDefaultHelpFlag()
		texts["the help of "+cmd.CommandPath()] = cmd.Long + "\n" + cmd.Example
		for _, sub := range cmd.Commands() {
			gather(sub)
		}
	}
	gather(root)

	line := regexp.MustCompile("(?m)(?:^ *|`|\\$ |sudo |&& |bin/)rulith((?: [a-z][a-z-]*)*)( [^`#|&\n]*)?")
	flag := regexp.MustCompile(`[ \[]--([a-z][a-z0-9-]*)`)
	seen := 0
	for place, text := range texts {
		for _, match := range line.FindAllStringSubmatch(text, -1) {
			seen++
			cmd, rest, err := root.Find(strings.Fields(match[1]))
			if err != nil || cmd.HasSubCommands() && len(rest) > 0 {
				t.Errorf("%s shows %q, which is no command", place, match[0])
				continue
			}
			own, _, _ := strings.Cut(match[2], " -- ")
			for _, name := range flag.FindAllStringSubmatch(own, -1) {
				if cmd.Flag(name[1]) == nil {
					t.Errorf("%s shows %q, but there is no --%s", place, match[0], name[1])
				}
			}
		}
	}
	if seen < 100 {
		t.Errorf("only %d command lines were found", seen)
	}
}
