package winsec

import (
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// Account is this process's account, as SDDL spells it: a few have a short name.
func Account() (string, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", err
	}
	sd, err := windows.SecurityDescriptorFromString("O:" + user.User.Sid.String())
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(sd.String(), "O:"), nil
}

// Name is what people call the account with that SID.
func Name(sid string) string {
	if parsed, err := windows.StringToSid(sid); err == nil {
		if name, domain, _, err := parsed.LookupAccount(""); err == nil {
			return strings.TrimPrefix(domain+`\`+name, `\`)
		}
	}
	return sid
}

// Long is path in the form that has no limit of 260 characters.
func Long(path string) string {
	switch {
	case strings.HasPrefix(path, `\\?\`), !filepath.IsAbs(path):
		return path
	case strings.HasPrefix(path, `\\`):
		return `\\?\UNC` + filepath.Clean(path)[1:]
	}
	return `\\?\` + filepath.Clean(path)
}

// Open opens a file or folder itself, even one that is a link, and keeps nobody else out.
func Open(path string, access uint32) (windows.Handle, error) {
	return OpenShared(path, access, shareAll)
}

// OpenShared is Open that lets others do only what share allows meanwhile.
func OpenShared(path string, access, share uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(Long(path))
	if err != nil {
		return 0, err
	}
	h, err := windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	return h, pathError("open", path, err)
}

const readable = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION | windows.LABEL_SECURITY_INFORMATION

// Read is the descriptor of a file or folder.
func Read(path string) (Descriptor, error) {
	h, err := Open(path, windows.READ_CONTROL)
	if err != nil {
		return Descriptor{}, err
	}
	defer windows.CloseHandle(h) //nolint:errcheck // only read
	d, err := ReadHandle(h, windows.SE_FILE_OBJECT)
	return d, pathError("read the permissions of", path, err)
}

// ReadHandle is the descriptor of an open object.
func ReadHandle(h windows.Handle, kind windows.SE_OBJECT_TYPE) (Descriptor, error) {
	sd, err := windows.GetSecurityInfo(h, kind, readable)
	if err != nil {
		return Descriptor{}, err
	}
	return Parse(sd.String())
}

// SetDACL replaces the access list with that of sddl. Windows hands it down to what a folder holds.
func SetDACL(path, sddl string) error {
	return change(path, windows.WRITE_DAC, func(h windows.Handle) error { return SetHandleDACL(h, sddl) }, "set the access list of")
}

// SetLabel replaces the label with that of sddl. Windows hands it down to what a folder holds.
func SetLabel(path, sddl string) error {
	return change(path, windows.WRITE_OWNER, func(h windows.Handle) error { return SetHandleLabel(h, sddl) }, "label")
}

func change(path string, access uint32, set func(windows.Handle) error, op string) error {
	h, err := Open(path, windows.READ_CONTROL|access)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(h) //nolint:errcheck // nothing is buffered
	return pathError(op, path, set(h))
}

// SetHandleDACL is SetDACL for a handle with READ_CONTROL and WRITE_DAC.
func SetHandleDACL(h windows.Handle, sddl string) error {
	sd, err := windows.SecurityDescriptorFromString(sddl)
	if err != nil {
		return err
	}
	dacl, _, err := sd.DACL()
	if err != nil {
		return err
	}
	var what windows.SECURITY_INFORMATION = windows.DACL_SECURITY_INFORMATION | windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if control, _, _ := sd.Control(); control&windows.SE_DACL_PROTECTED != 0 {
		what = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetSecurityInfo(h, windows.SE_FILE_OBJECT, what, nil, nil, dacl, nil)
}

// SetHandleLabel is SetLabel for a handle with READ_CONTROL and WRITE_OWNER. NoLabel removes the label.
func SetHandleLabel(h windows.Handle, sddl string) error {
	sd, err := windows.SecurityDescriptorFromString(sddl)
	if err != nil {
		return err
	}
	sacl, _, err := sd.SACL()
	if err != nil {
		return err
	}
	return windows.SetSecurityInfo(h, windows.SE_FILE_OBJECT, windows.LABEL_SECURITY_INFORMATION, nil, nil, nil, sacl)
}

// KeepsACLs says whether the file system of an open file does. FAT and exFAT do not.
func KeepsACLs(h windows.Handle) bool {
	var flags uint32
	err := windows.GetVolumeInformationByHandle(h, nil, 0, nil, nil, &flags, nil, 0)
	return err != nil || flags&windows.FILE_PERSISTENT_ACLS != 0
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
