package sandbox

import "github.com/rulith-dev/rulith/internal/fault"

// checkLowIntegrityCan refuses what a user has asked for and Windows' labels cannot give.
func checkLowIntegrityCan(p Policy) error {
	switch {
	case p.NoNetwork:
		return fault.New(fault.Refused, "isolation.network is none, and on Windows commands cannot be cut off from the network").
			Hint("run `rulith config unset isolation.network`, or run Rulith in WSL")
	case p.HidesMore:
		return fault.New(fault.Refused, "isolation.hide is set, and on Windows only Rulith's own credentials can be hidden").
			Hint("run `rulith config unset isolation.hide`, or run Rulith in WSL")
	}
	return nil
}
