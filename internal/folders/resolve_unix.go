//go:build unix

package folders

import "path/filepath"

func resolveLinks(path string) (string, error) { return filepath.EvalSymlinks(path) }
