//go:build unix

package grant

// Here it is the sandbox that lets a command write, so the folder stays as it is.
type systemSetting struct{}

func (systemSetting) read(string) (string, error) { return "", nil }

func (systemSetting) apply(string) error { return nil }

func (systemSetting) restore(string, string) error { return nil }
