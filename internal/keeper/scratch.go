package keeper

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"stateguard/internal/proc"
)

// A Scratch is a private folder that the processes of one run share. It is empty if none could be made.
type Scratch string

// NewScratch makes a folder that lasts until [Scratch.Remove].
func NewScratch() (Scratch, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "stateguard-run-")
	return Scratch(dir), err
}

// Path returns the path of a file in the folder, and one that names no file if there is no folder.
func (s Scratch) Path(name string) string {
	if s == "" {
		return ""
	}
	return filepath.Join(string(s), name)
}

// Remove removes the folder.
func (s Scratch) Remove() { _ = os.RemoveAll(string(s)) }

// Interrupt sends SIGINT to a process, unless any process of the run has done so already.
func (s Scratch) Interrupt(process proc.ID) {
	if s.NoteInterrupt(process) {
		process.Signal(syscall.SIGINT)
	}
}

// NoteInterrupt records that a process has had its interrupt, and reports whether that is news.
func (s Scratch) NoteInterrupt(process proc.ID) bool {
	err := os.Mkdir(s.Path(fmt.Sprintf("interrupted-%d-%d", process.PID, process.Birth)), 0o700)
	return !errors.Is(err, fs.ErrExist)
}

const cancelledMark = "cancelled"

// Cancel tells the run's other processes to start no more work.
func (s Scratch) Cancel() { _ = os.Mkdir(s.Path(cancelledMark), 0o700) }

// Cancelled reports whether [Scratch.Cancel] was called.
func (s Scratch) Cancelled() bool {
	_, err := os.Stat(s.Path(cancelledMark))
	return err == nil
}
