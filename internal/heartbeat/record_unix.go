//go:build unix

package heartbeat

import (
	"errors"
	"os"
	"syscall"
)

func flock(file *os.File, how int) error {
	return syscall.Flock(int(file.Fd()), how) //nolint:gosec // A descriptor fits.
}

// holdFile waits, since a reader may be testing the lock.
func holdFile(file *os.File) error { return flock(file, syscall.LOCK_EX) }

// fileIsHeld takes a shared lock, so that readers do not mistake each other for the run.
func fileIsHeld(file *os.File) (bool, error) {
	err := flock(file, syscall.LOCK_SH|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true, nil
	}
	return false, err
}
