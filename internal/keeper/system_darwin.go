package keeper

import (
	"os"

	"stateguard/internal/proc"
)

// macOS has no way to take in orphans, or to tie one process to the life of another.
const adoptsOrphans = false

func executable() (string, error) { return os.Executable() }

func becomeKeeper() {}

func tether(proc.ID) (untie func()) { return func() {} }

// standInFor gives none, so the command has its standard streams but no /dev/tty.
func standInFor(terminal *os.File) (*os.File, *relay) {
	_ = terminal.Close()
	return nil, nil
}

func takeTerminal(int) int { return -1 }

func spareForeground() {}
