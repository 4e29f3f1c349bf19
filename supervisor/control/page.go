package control

import (
	"context"

	"github.com/rulith-dev/rulith/internal/folders"
)

// PageAddress opens the page for reading. It holds the run's key.
func PageAddress(ctx context.Context, l folders.Layout) (string, error) {
	return askAddress(ctx, l, OpPageAddress)
}

// PageInvitation opens the page for changes: once, and soon.
func PageInvitation(ctx context.Context, l folders.Layout) (string, error) {
	return askAddress(ctx, l, OpPageInvitation)
}

func askAddress(ctx context.Context, l folders.Layout, op Operation) (address string, err error) {
	err = exchange(ctx, l, Request{Operation: op}, func(reply Reply) bool {
		address = reply.Address
		return false
	})
	return address, err
}
