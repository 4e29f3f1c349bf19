package sandbox

import (
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
)

func TestWindowsRefusesWhatItsLabelsCannotGive(t *testing.T) {
	if err := checkLowIntegrityCan(Policy{}); err != nil {
		t.Errorf("the usual policy: %v", err)
	}
	for _, p := range []Policy{{NoNetwork: true}, {HidesMore: true}} {
		if err := checkLowIntegrityCan(p); fault.CodeOf(err) != fault.Refused {
			t.Errorf("%+v: %v", p, err)
		}
	}
}
