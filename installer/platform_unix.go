//go:build unix

package installer

import (
	"io"
	"os"

	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/osservice"
)

const (
	ownershipTools = "chown and chmod"
	mayStay        = "empty folders and linger" // after an uninstall without the ledger
)

// hold keeps a file's content: an open file outlives its name.
func hold(path string) (io.ReadCloser, error) { return os.Open(path) }

// unitSpec is as much of a service as it takes to remove it.
func unitSpec(e ledger.Entry) osservice.Spec {
	return osservice.Spec{System: e.Kind == kindSystemUnit, UserHome: e.Value}
}

func unitRemains(e ledger.Entry) bool { return ondisk.Exists(e.Path) }
