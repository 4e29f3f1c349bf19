//go:build !linux

package folders

func surelyReal(string) bool { return false }
