package protect

// ForbidCoreDumps does nothing on Windows, where the Go runtime turns error reporting off by itself.
func ForbidCoreDumps() error { return nil }
