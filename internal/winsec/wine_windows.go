package winsec

import "golang.org/x/sys/windows"

// IsWine tells tests what to expect: Wine keeps no labels and enforces none.
// Nothing else may ask, since a refusal must come from what is seen to fail.
func IsWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}
