//go:build unix

package lineage

import (
	"os"
	"reflect"
	"testing"
	"time"
)

func TestOnlyAKeepersOwnRecordIsBelieved(t *testing.T) {
	tree := Tree{Root: ID{os.Getpid(), time.Now().UnixMicro()}, Members: []ID{{7, 8}}, Sessions: []int{7}}
	path, other := pathOf(tree.Root), Tree{Root: ID{tree.Root.PID, tree.Root.Start + 1}, Members: tree.Members}
	defer Forget(tree.Root)
	defer Forget(other.Root)
	for name, c := range map[string]struct {
		spoil   func() error
		refused bool
	}{
		"forgotten":        {spoil: func() error { Forget(tree.Root); return nil }},
		"open to others":   {spoil: func() error { return os.Chmod(path, 0o666) }},
		"a link":           {spoil: func() error { _ = os.Rename(path, pathOf(other.Root)); return os.Symlink(pathOf(other.Root), path) }},
		"another keeper's": {func() error { _ = other.Save(); return os.Rename(pathOf(other.Root), path) }, true},
		"a newer format":   {func() error { return os.WriteFile(path, []byte(`{"format":"rulith-tree/2"}`), 0o600) }, true},
	} {
		if err := tree.Save(); err != nil {
			t.Fatal(err)
		}
		if got, saved, err := Load(tree.Root); !saved || !reflect.DeepEqual(got, tree) {
			t.Fatalf("got %v: %v", got, err)
		}
		if err := c.spoil(); err != nil {
			t.Fatal(err)
		}
		if got, saved, err := Load(tree.Root); saved || len(got.Members) > 0 || (err != nil) != c.refused {
			t.Errorf("%s: got %v: %v", name, got, err)
		}
	}
}
