package folders

import (
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/winsec"
)

// resolveLinks asks the file system, because EvalSymlinks does not follow junctions.
func resolveLinks(path string) (string, error) {
	if final, err := winsec.FinalPath(path); err == nil {
		return final, nil
	}
	// Some drivers, such as those of RAM disks, cannot name a final path.
	return filepath.EvalSymlinks(path)
}
