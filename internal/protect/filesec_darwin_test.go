package protect

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestExtendedACLsOnDisk(t *testing.T) {
	root := filepath.Join(t.TempDir(), "home")
	if err := MakeDir(root); err != nil {
		t.Fatal(err)
	}
	add := func(entry string) {
		if output, err := exec.Command("/bin/chmod", "+a", entry, root).CombinedOutput(); err != nil {
			t.Fatalf("chmod: %v: %s", err, output)
		}
	}
	add("everyone deny writeextattr")
	if err := Check([]string{root}); err != nil {
		t.Fatal(err)
	}
	add("everyone allow read,file_inherit,directory_inherit")
	if err := os.WriteFile(filepath.Join(root, "inherits"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := MakeDir(filepath.Join(root, "made")); err != nil {
		t.Fatal(err)
	}
	if flaws := Flaws([]string{root}); len(flaws) != 2 {
		t.Errorf("want the folder and the file, got %v", flaws)
	}
	if _, err := Repair([]string{root}); err != nil {
		t.Fatal(err)
	}
	if acl, err := readExtendedACL(root); err != nil || len(acl.entries) != 1 {
		t.Errorf("want the denial alone, got %v, %v", acl, err)
	}
}
