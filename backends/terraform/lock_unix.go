//go:build unix

package terraform

import (
	"errors"
	"os"
	"syscall"
)

// lockHolder asks who holds the lock on a state file, without taking it.
func lockHolder(state *os.File, _ bool) (held bool, pid int, err error) {
	// Asking as a reader finds Terraform's write lock, and overlooks another stateguard's.
	whole := syscall.Flock_t{Type: syscall.F_RDLCK}
	err = syscall.FcntlFlock(state.Fd(), syscall.F_GETLK, &whole)
	return err == nil && whole.Type != syscall.F_UNLCK, max(int(whole.Pid), 0), err
}

// excludeWriters keeps Terraform from locking a state file until it is closed. It is false if Terraform came first.
func excludeWriters(state *os.File) (bool, error) {
	err := syscall.FcntlFlock(state.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_RDLCK})
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		return false, nil
	}
	return err == nil, err
}
