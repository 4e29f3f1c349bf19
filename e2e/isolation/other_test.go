//go:build !linux

package isolation

func systemAttempt(verb string, _ []string) error { panic("there is no probe " + verb) }

func systemRows() []row { return nil }
