package control

import (
	"context"

	"github.com/rulith-dev/rulith/internal/folders"
)

// SignOut is a Reload that also stops both roles of an Agent, and starts them
// anew without any credential of the supervisor's own environment. It returns
// the names of those, which a later supervisor would pass on again.
func SignOut(ctx context.Context, l folders.Layout, agent string) (deployed []string, err error) {
	err = exchange(ctx, l, Request{Operation: OpSignOut, Agent: agent}, func(reply Reply) bool {
		deployed = reply.Deployed
		return false
	})
	return deployed, err
}
