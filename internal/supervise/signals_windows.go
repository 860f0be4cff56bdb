package supervise

import (
	"os"
	"syscall"

	"stateguard/internal/proc"
)

// Windows has no signals to pass on, and the console gives Ctrl-C to each process itself.

func notifyOthers(chan<- os.Signal) {}

func passOn(syscall.Signal, proc.ID) {}

func suspend() {}

func pause(*member) bool { return false }

func resume(proc.ID) {}

func inForeground(int) bool { return true }
