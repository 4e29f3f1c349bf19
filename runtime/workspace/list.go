package workspace

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/rulith-dev/rulith/internal/ondisk"
)

// Listing is a folder's entries, by name.
type Listing struct {
	Entries   []Entry `json:"entries"`
	Truncated bool    `json:"truncated"`
}

// Entry is one name in a folder.
type Entry struct {
	Name string `json:"name"`
	Kind string `json:"kind"` // "file", "folder", "link" or "special"
	Size int64  `json:"size"` // of a file
}

// List names what a folder holds, less what is hidden. An empty path is the project itself.
func (p Project) List(path string) (_ Listing, err error) {
	defer explain(&err, "list", path)
	at, err := p.reach(path)
	if err != nil {
		return Listing{}, err
	}
	defer at.close()
	if at.file != nil {
		return Listing{}, errors.New("it is not a folder")
	}
	if len(at.rest) > 0 {
		return Listing{}, fs.ErrNotExist
	}
	f, err := at.dir().Open(".")
	if err != nil {
		return Listing{}, err
	}
	defer f.Close()
	names, err := f.Readdirnames(MaxEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return Listing{}, err
	}
	slices.Sort(names)
	list := Listing{Entries: []Entry{}, Truncated: len(names) > MaxEntries}
	for _, name := range names[:min(len(names), MaxEntries)] {
		if info, err := at.dir().Lstat(name); err == nil && p.Policy.CanRead(filepath.Join(at.path(), name)) {
			list.Entries = append(list.Entries, entry(name, info))
		}
	}
	return list, nil
}

func entry(name string, info fs.FileInfo) Entry {
	switch {
	case info.Mode().IsRegular():
		return Entry{Name: name, Kind: "file", Size: info.Size()}
	case info.IsDir():
		return Entry{Name: name, Kind: "folder"}
	case ondisk.IsLink(info):
		return Entry{Name: name, Kind: "link"}
	}
	return Entry{Name: name, Kind: "special"}
}
