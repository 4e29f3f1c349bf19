package installed

// onlyRootWrites cannot be shown on Windows, so a --system install is refused there.
func onlyRootWrites(string) bool { return false }
