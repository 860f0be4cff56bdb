package keeper

import (
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// relayPoll is how soon the relay notices that /dev/tty was opened.
const relayPoll = 30 * time.Millisecond

// A relay joins the real terminal to the one that stands in for it as the command's /dev/tty, where ssh, git
// and sudo ask for passwords. It does so only while some process has that open: the standard streams never
// pass through it. The methods of a nil relay do nothing.
type relay struct {
	terminal, master *os.File
	stop             chan struct{}
	running          sync.WaitGroup
}

func standInFor(terminal *os.File) (*os.File, *relay) {
	master, standIn, err := pty.Open()
	if err != nil {
		_ = terminal.Close()
		return nil, nil
	}
	_ = pty.InheritSize(terminal, master)
	if mode, err := unix.IoctlGetTermios(descriptor(terminal), unix.TCGETS); err == nil {
		mode.Oflag &^= unix.OPOST // The real terminal does that.
		_ = unix.IoctlSetTermios(descriptor(standIn), unix.TCSETS, mode)
	}
	return standIn, &relay{terminal: terminal, master: master, stop: make(chan struct{})}
}

func descriptor(file *os.File) int { return int(file.Fd()) } //nolint:gosec // A descriptor fits.

// start is for when the stand-in has been handed down, and no one has it open.
func (r *relay) start() {
	if r == nil {
		return
	}
	r.running.Go(func() {
		for stopping := false; !stopping; {
			select {
			case <-r.stop:
				stopping = true
			case <-time.After(relayPoll):
			}
			if r.poll(0)[0].Revents != unix.POLLHUP {
				r.join()
			}
		}
	})
}

func (r *relay) close() {
	if r != nil {
		close(r.stop)
		r.running.Wait()
		_, _ = r.master.Close(), r.terminal.Close()
	}
}

func (r *relay) poll(wait time.Duration) []unix.PollFd {
	//nolint:gosec // Descriptors fit.
	files := []unix.PollFd{{Fd: int32(r.master.Fd()), Events: unix.POLLIN}, {Fd: int32(r.terminal.Fd()), Events: unix.POLLIN}}
	_, _ = unix.Poll(files, int(wait.Milliseconds())) // An interrupted poll is an empty one.
	return files
}

// join copies both ways until the stand-in is closed again. Ctrl-C still comes to the supervisor.
func (r *relay) join() {
	_ = pty.InheritSize(r.terminal, r.master)
	buffer := make([]byte, 4096)
	pass := func(from, to *os.File) bool {
		n, _ := from.Read(buffer)
		_, _ = to.Write(buffer[:n])
		return n > 0
	}
	if r.poll(0)[0].Revents&unix.POLLHUP == 0 {
		defer r.passKeys()()
	}
	for open := true; open; {
		switch files := r.poll(relayPoll); {
		case files[0].Revents&unix.POLLIN != 0:
			open = pass(r.master, r.terminal)
		case files[0].Revents != 0:
			open = false
		case files[1].Revents != 0:
			open = pass(r.terminal, r.master)
		}
		select {
		case <-r.stop:
			open = false
		default:
		}
	}
}

// passKeys leaves echo and line editing to the stand-in.
func (r *relay) passKeys() (restore func()) {
	terminal := descriptor(r.terminal)
	before, err := unix.IoctlGetTermios(terminal, unix.TCGETS)
	if err != nil {
		return func() {}
	}
	keys := *before
	keys.Lflag &^= unix.ICANON | unix.ECHO
	keys.Iflag &^= unix.ICRNL
	keys.Cc[unix.VMIN], keys.Cc[unix.VTIME] = 1, 0
	_ = unix.IoctlSetTermios(terminal, unix.TCSETS, &keys)
	return func() {
		// The command may have set a mode of its own since.
		if now, err := unix.IoctlGetTermios(terminal, unix.TCGETS); err == nil && *now == keys {
			_ = unix.IoctlSetTermios(terminal, unix.TCSETS, before)
		}
	}
}

// takeTerminal makes the stand-in the terminal of the keeper's session. It returns -1 if there is none.
func takeTerminal(standIn int) int {
	if standIn < 0 || unix.IoctlSetInt(standIn, unix.TIOCSCTTY, 0) != nil {
		_ = unix.Close(standIn)
		return -1
	}
	return standIn
}

// spareForeground keeps the end of the session from hanging up on what the command left running.
func spareForeground() {
	signal.Ignore(unix.SIGTTOU)
	if standIn, err := unix.Open("/dev/tty", unix.O_RDWR, 0); err == nil {
		_ = unix.IoctlSetPointerInt(standIn, unix.TIOCSPGRP, os.Getpid())
		_ = unix.Close(standIn)
	}
}
