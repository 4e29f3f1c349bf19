package installer

import (
	"bytes"
	"io"
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/osservice"
)

const (
	ownershipTools = "takeown and icacls"
	mayStay        = "empty folders" // after an uninstall without the ledger
)

// hold keeps a file's content in memory, because an open file cannot be replaced.
func hold(path string) (io.ReadCloser, error) {
	content, err := os.ReadFile(path)
	return io.NopCloser(bytes.NewReader(content)), err
}

// unitSpec is as much of a service as it takes to remove it. The entry names the program, or the launcher beside it.
func unitSpec(e ledger.Entry) osservice.Spec {
	return osservice.Spec{System: e.Kind == kindSystemUnit, UserHome: e.Value, Program: filepath.Join(filepath.Dir(e.Path), "rulith.exe")}
}

func unitRemains(e ledger.Entry) bool { return ondisk.Exists(e.Path) || unitSpec(e).StartsAtLogon() }
