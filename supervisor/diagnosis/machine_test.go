package diagnosis

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/diskspace"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
)

func TestDiskSpace(t *testing.T) {
	l := folders.Layout{Home: filepath.Join(t.TempDir(), "not", "yet"), Data: "data"}
	if bytes, err := diskspace.Free(l.Home); err != nil || bytes <= 0 {
		t.Errorf("a real disk: %d, %v", bytes, err)
	}
	for free, want := range map[int64]check.Status{0: check.Fail, 10 << 20: check.Warn, 5 << 30: check.OK} {
		got := disk(l, func(path string) (int64, error) { return map[string]int64{l.Home: 9 << 30, l.Data: free}[path], nil })
		if got.Status != want || !strings.Contains(got.Detail, diskspace.Text(free)) {
			t.Errorf("%d bytes: %+v", free, got)
		}
	}
}

func TestARecordThatTrustsNobodyFails(t *testing.T) {
	if got := trust(&installed.Record{}); got.Status != check.Fail {
		t.Errorf("%+v", got)
	}
}
