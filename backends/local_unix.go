//go:build unix

package backends

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func inode(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}

func hasOneName(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1
}

// imitate gives file the mode of like, and as much of its ownership as this account may give.
func imitate(file *os.File, like fs.FileInfo) error {
	mode := like.Mode() & (fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)
	if stat, ok := like.Sys().(*syscall.Stat_t); ok &&
		file.Chown(int(stat.Uid), int(stat.Gid)) != nil && file.Chown(-1, int(stat.Gid)) != nil {
		// The file is now in another group, which gets no more than everyone else.
		mode = mode&^0o070 | mode&0o007<<3
	}
	// Where the mount dictates every mode, the call is refused and the modes are equal anyway.
	if err := file.Chmod(mode); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func syncDirectory(dir string) error {
	if err := syncFile(dir); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// whileLocked runs action under the kernel's lock on dir, which ends with the process.
// On a file system that has no such locks, it runs action all the same.
func whileLocked(ctx context.Context, dir string, action func() error) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return retryWhileHeld(ctx, dir, action, func() bool {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) //nolint:gosec // A descriptor fits an int.
		return errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.EINTR)
	})
}
