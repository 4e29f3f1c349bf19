package proctree

import (
	"context"
	"errors"
	"runtime"
)

var errSystem = errors.New("this build cannot own processes on " + runtime.GOOS)

func start(Spec) (int, hold, error) { return 0, nil, errSystem }

func startOf(int) (string, error) { return "", errSystem }

func (Identity) awaitExit(context.Context) bool { return false }

func members(Identity, []Identity) (census, error) { return census{}, errSystem }

func (census) freeze() {}

func (census) kill(member) error { return errSystem }
