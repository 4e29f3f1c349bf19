package winsec

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

// FinalPath is the one name of what path leads to: past links, junctions and
// substituted drives, with long names in the case that they have on disk.
func FinalPath(path string) (string, error) {
	name, err := windows.UTF16PtrFromString(Long(path))
	if err != nil {
		return "", err
	}
	h, err := windows.CreateFile(name, 0, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return "", pathError("open", path, err)
	}
	defer windows.CloseHandle(h) //nolint:errcheck // only read
	return pathOf(h)
}

func pathOf(h windows.Handle) (string, error) {
	const normalizedWithDriveLetter = 0
	for size := uint32(windows.MAX_PATH); ; {
		buffer := make([]uint16, size)
		n, err := windows.GetFinalPathNameByHandle(h, &buffer[0], size, normalizedWithDriveLetter)
		if err != nil {
			return "", err
		}
		if n >= size {
			size = n + 1
			continue
		}
		path := windows.UTF16ToString(buffer[:n])
		if share, ok := strings.CutPrefix(path, `\\?\UNC\`); ok {
			return `\\` + share, nil
		}
		return filepath.Clean(strings.TrimPrefix(path, `\\?\`)), nil
	}
}

// Identity tells an open file or folder from every other, whatever its name.
// NTFS does not give a deleted file's number to a new one.
func Identity(h windows.Handle) (id string, folder bool, err error) {
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(h, &info)
	id = fmt.Sprintf("%08x:%08x%08x", info.VolumeSerialNumber, info.FileIndexHigh, info.FileIndexLow)
	return id, info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0, err
}

// Locate is the present path of what had that Identity at oldPath. It is
// fs.ErrNotExist only if the drive is there and knows no such file.
func Locate(oldPath, id string) (string, error) {
	volume, _, _ := strings.Cut(id, ":")
	neighbour, neighbourID := openOnVolume(oldPath, volume)
	if neighbourID == "" {
		return "", errors.New("its drive is not there")
	}
	defer windows.CloseHandle(neighbour) //nolint:errcheck // only read
	path, err := pathByID(neighbour, id)
	// NTFS calls a number that is not in use invalid. So may a file system that opens nothing by number.
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) || errors.Is(err, fs.ErrNotExist) {
		if _, err := pathByID(neighbour, neighbourID); err != nil {
			return "", errors.New("its file system finds no file by its number")
		}
		return "", fs.ErrNotExist
	}
	return path, err
}

func pathByID(neighbour windows.Handle, id string) (string, error) {
	// FILE_ID_DESCRIPTOR, of type FileIdType.
	var descriptor struct {
		size, kind uint32
		index, _   uint64
	}
	descriptor.size = uint32(unsafe.Sizeof(descriptor))
	var volume uint32
	if _, err := fmt.Sscanf(id, "%x:%x", &volume, &descriptor.index); err != nil {
		return "", err
	}
	h, _, err := windows.NewLazySystemDLL("kernel32.dll").NewProc("OpenFileById").Call(uintptr(neighbour), uintptr(unsafe.Pointer(&descriptor)),
		windows.FILE_READ_ATTRIBUTES, shareAll, 0, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if windows.Handle(h) == windows.InvalidHandle {
		return "", err
	}
	defer windows.CloseHandle(windows.Handle(h)) //nolint:errcheck // only read
	return pathOf(windows.Handle(h))
}

// openOnVolume opens the nearest folder above path that is on that volume.
func openOnVolume(path, volume string) (h windows.Handle, id string) {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if h, err := Open(path, windows.FILE_READ_ATTRIBUTES); err == nil {
			if id, _, err := Identity(h); err == nil && strings.HasPrefix(id, volume+":") {
				return h, id
			}
			_ = windows.CloseHandle(h)
		}
	}
	return 0, ""
}
