package protect

import (
	"io/fs"
	"os"
)

func makePrivate(dir string) error { return os.Mkdir(dir, 0o700) }

func inspect(_, path string, _ fs.FileInfo) *Flaw {
	return &Flaw{Path: path, Cause: "this build cannot protect folders on Windows", Fix: "run Rulith on Linux"}
}
