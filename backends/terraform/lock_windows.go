package terraform

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lockHolder can find out only by taking the lock, which could fail a run that is starting.
// So it does not try unless a file says that there is a holder.
func lockHolder(state *os.File, described bool) (held bool, pid int, err error) {
	if !described {
		return false, 0, nil
	}
	free, err := excludeWriters(state)
	return err == nil && !free, 0, err
}

// excludeWriters keeps Terraform from locking a state file until it is closed. It is false if Terraform came first.
func excludeWriters(state *os.File) (bool, error) {
	err := windows.LockFileEx(windows.Handle(state.Fd()), windows.LOCKFILE_FAIL_IMMEDIATELY, 0,
		math.MaxUint32, math.MaxUint32, &windows.Overlapped{})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}
