package workspace

import (
	"os"

	"golang.org/x/sys/windows"
)

func hasOtherNames(f *os.File) bool {
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) != nil || info.NumberOfLinks != 1
}
