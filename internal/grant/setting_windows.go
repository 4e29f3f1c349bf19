package grant

import "github.com/rulith-dev/rulith/internal/fault"

// Here a project needs a low integrity label, which this program cannot set.
type systemSetting struct{}

func unsupported() error {
	return fault.New(fault.Failed, "this rulith cannot label project folders on Windows").Hint("use Rulith on Linux, or in WSL 2")
}

func (systemSetting) read(string) (string, error) { return "", unsupported() }

func (systemSetting) apply(string) error { return unsupported() }

func (systemSetting) restore(string, string) error { return unsupported() }
