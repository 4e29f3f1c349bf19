package sandbox

import "github.com/rulith-dev/rulith/internal/fault"

func programNotFound(name string) error {
	return fault.New(fault.NotFound, "%s: command not found", name).
		Hint("check the name and the PATH; a program in /tmp or in a hidden folder is not visible to commands")
}

func cannotStart(err error) error {
	return fault.New(fault.Refused, "the sandbox cannot be set up: %w", err).Hint("run `rulith doctor`")
}

func notIsolated(evidence string) error {
	return fault.New(fault.Refused, "commands are refused, because the sandbox does not isolate them: %s", evidence).
		Hint("%s", isolationFix)
}
