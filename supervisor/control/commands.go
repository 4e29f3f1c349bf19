package control

import (
	"context"

	"github.com/rulith-dev/rulith/internal/folders"
)

// AwaitCommands returns when the commands that Workers are running now have
// ended. If there are any, it calls waiting first.
func AwaitCommands(ctx context.Context, l folders.Layout, waiting func()) error {
	return exchange(ctx, l, Request{Operation: OpAwaitCommands}, func(reply Reply) bool {
		if reply.Busy {
			waiting()
		}
		return reply.Busy
	})
}
