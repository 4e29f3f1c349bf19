//go:build unix

package grant

// UsesLabels is false here: it is the sandbox that lets a command write, so the folder stays as it is.
const UsesLabels = false

func systemDisk() labelDisk { return nil }
