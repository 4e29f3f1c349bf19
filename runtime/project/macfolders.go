package project

import "path/filepath"

// macFolders are the folders of macOS that are too wide to be a project. One may still lie in them.
func macFolders(goos, home string) []place {
	if goos != "darwin" {
		return nil
	}
	return []place{
		{what: "the folder of your keychains and every app's data", path: filepath.Join(home, "Library")},
		{what: "the system's folder", path: "/System"},
		{what: "the system's folder", path: "/Library"},
		{what: "the system's folder", path: "/private"},
		{what: "the shared temporary folder", path: "/private/tmp"},
		// Firmlinks join it to the top of the file system, so no path shows that it holds /Users.
		{what: "the volume that holds every home folder", path: "/System/Volumes/Data"},
	}
}
