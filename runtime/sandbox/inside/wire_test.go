package inside

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzPlan(f *testing.F) {
	f.Add("", "A=\n", "/")
	f.Fuzz(func(t *testing.T, argument, variable, dir string) {
		DecodePlan([]byte(argument))
		if strings.Contains(argument+variable+dir, "\x00") {
			return
		}
		sent := Plan{Args: []string{"sh", argument}, Env: []string{variable}, Dir: dir, Landlock: 6, Writable: []string{dir}}
		whole := sent.Encode()
		if got, ok := DecodePlan(whole); !ok || !reflect.DeepEqual(got, sent) {
			t.Errorf("%+v came back as %+v", sent, got)
		}
		for n := range min(len(whole), 256) {
			if got, ok := DecodePlan(whole[:len(whole)-n-1]); ok {
				t.Errorf("a part of the plan was taken for %+v", got)
			}
		}
	})
}
