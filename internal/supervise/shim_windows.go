package supervise

import (
	"stateguard/internal/keeper"
)

// The shim relies on Unix sessions, so Windows has none.

func installShim(keeper.Scratch) (path string, installed bool) { return "", false }

func shimMain(keeper.Scratch, []string) int { return exitNotExecutable }
