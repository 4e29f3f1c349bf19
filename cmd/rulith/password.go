package main

import (
	"bytes"
	"context"
	"errors"
	"os"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/trust"
)

const (
	passwordVariable = "COSIGN_PASSWORD"
	maxPasswordBytes = 4 << 10
)

// signer opens a private key, and asks for a password only when the key has one.
func (a *app) signer(ctx context.Context, path string) (*trust.Signer, error) {
	password, given := os.LookupEnv(passwordVariable)
	signer, err := trust.LoadSigner(path, []byte(password))
	if given || !errors.Is(err, trust.ErrPassword) || !isTerminal(a.stdin) {
		return signer, err
	}
	typed, err := a.askPassword(ctx, "Password for "+path)
	if err != nil {
		return nil, err
	}
	return trust.LoadSigner(path, typed)
}

func (a *app) newPassword(ctx context.Context) ([]byte, error) {
	if password, given := os.LookupEnv(passwordVariable); given || !isTerminal(a.stdin) {
		return []byte(password), nil
	}
	password, err := a.askPassword(ctx, "Password for the new key")
	if err != nil {
		return nil, err
	}
	again, err := a.askPassword(ctx, "The same again")
	if err == nil && !bytes.Equal(password, again) {
		err = fault.New(fault.Usage, "the two passwords differ; no key was made").Hint("run the command again, or set %s", passwordVariable)
	}
	return password, err
}

func (a *app) askPassword(ctx context.Context, prompt string) ([]byte, error) {
	password, err := a.readValue(ctx, prompt+": ", maxPasswordBytes)
	return []byte(password), err
}
