//go:build shared

package manifest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestPublishedManifest(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("RULITH_SHARED"), "formats", FileName))
	if err != nil {
		t.Fatalf("RULITH_SHARED must name the folder of outside test files: %v", err)
	}
	m := mustParse(t, data)
	_, agent := m.Role("agent")
	_, worker := m.Role("worker")
	if len(m.Files) != bytes.Count(data, []byte(`"sha256"`)) || !agent || !worker || !bytes.Contains(m.Encode(), []byte(`"source"`)) {
		t.Errorf("read as:\n%s", m.Encode())
	}
}
