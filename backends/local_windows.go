package backends

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// inode is not part of what Windows reports about a file, so size and time tell versions apart.
func inode(fs.FileInfo) uint64 { return 0 }

func hasOneName(fs.FileInfo) bool { return false }

// imitate has nothing to do: a new file inherits the access list of its directory.
func imitate(*os.File, fs.FileInfo) error { return nil }

// syncDirectory has nothing to do: Windows cannot flush a directory.
func syncDirectory(string) error { return nil }

// whileLocked runs action as the only creator of a named kernel object, which ends with the process.
// A lock file would not do: Pulumi takes any file in a lock directory for a lock.
func whileLocked(ctx context.Context, dir string, action func() error) error {
	name, err := windows.UTF16PtrFromString(fmt.Sprintf(`Global\stateguard-%x`, sha256.Sum256([]byte(strings.ToLower(dir)))))
	if err != nil {
		return err
	}
	var mutex windows.Handle
	release := func() {
		if mutex != 0 {
			_ = windows.CloseHandle(mutex)
			mutex = 0
		}
	}
	defer release()
	return retryWhileHeld(ctx, dir, action, func() bool {
		mutex, err = windows.CreateMutex(nil, false, name)
		held := errors.Is(err, windows.ERROR_ALREADY_EXISTS) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
		if held {
			release()
		}
		return held
	})
}

func onLocalDisk(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	volume, err := windows.UTF16PtrFromString(filepath.VolumeName(dir) + `\`)
	if err != nil {
		return false
	}
	kind := windows.GetDriveType(volume)
	return kind == windows.DRIVE_FIXED || kind == windows.DRIVE_RAMDISK
}
