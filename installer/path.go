package installer

import (
	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/pathentry"
)

const notOnPath = "`rulith` is not on the PATH"

func (in *install) checkPath() {
	if result := pathentry.Check(in.Layout, in.Getenv); !in.DryRun && result.Status != check.OK {
		in.outcome.warn(result.Detail, result.Fix)
	}
}
