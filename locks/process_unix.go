//go:build unix

package locks

import (
	"context"
	"errors"
	"syscall"
)

// processExists asks the kernel, since /proc can hide other users' processes. Only a clear "no" is a no.
func processExists(_ context.Context, pid int) bool {
	return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
