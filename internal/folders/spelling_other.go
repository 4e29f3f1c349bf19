//go:build !darwin

package folders

// Spelled is path, which has no link in it, by the name that the disk has for it. Only macOS needs to ask.
func Spelled(path string) string { return path }
