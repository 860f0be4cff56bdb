package heartbeat

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// lockFile locks a byte far past the end, because Windows lets no one read what is locked.
func lockFile(file *os.File, flags uint32) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1})
}

// holdFile waits, since a reader may be testing the lock.
func holdFile(file *os.File) error { return lockFile(file, windows.LOCKFILE_EXCLUSIVE_LOCK) }

// fileIsHeld takes a shared lock, so that readers do not mistake each other for the run.
func fileIsHeld(file *os.File) (bool, error) {
	err := lockFile(file, windows.LOCKFILE_FAIL_IMMEDIATELY)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return true, nil
	}
	return false, err
}
