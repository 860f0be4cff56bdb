//go:build unix

package supervise

import (
	"os"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"stateguard/internal/proc"
)

// notifyOthers includes SIGPIPE, so that a log that has gone away does not end us before the repair.
func notifyOthers(others chan<- os.Signal) {
	signal.Notify(others, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
		syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGPIPE)
}

// passOn sends the terminal's signals to the command's group, and others to the command.
func passOn(signal syscall.Signal, command proc.ID) {
	switch signal {
	case syscall.SIGPIPE:
	case syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM:
		command.Signal(signal)
	default:
		if command.Alive() {
			_ = syscall.Kill(-command.PID, signal)
		}
	}
}

// suspend stops this process along with the command, so that the shell gets the terminal back.
func suspend() { _ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) }

// pause stops a process, unless its parent would notice and act on that.
func pause(m *member) bool {
	if parent := m.parent; parent != nil {
		controlsJobs := m.Group != parent.Group && slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "fish"}, parent.Name)
		if controlsJobs || slices.Contains([]string{"sudo", "su", "runuser", "doas", "script", "nsenter", "unshare"}, parent.Name) {
			return false
		}
	}
	m.Signal(syscall.SIGSTOP)
	return true
}

func resume(engine proc.ID) { engine.Signal(syscall.SIGCONT) }

func inForeground(terminal int) bool {
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
