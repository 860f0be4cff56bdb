//go:build unix

package keeper

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"stateguard/internal/proc"
)

// Name is the keeper's process name. `pkill stateguard` must not match it, or it would pass for a signal to all.
const Name = "deploy-keeper"

// The descriptors that the keeper inherits. They are passed by number, since fixed
// places would displace those that the command is meant to inherit.
const (
	ordersFile = iota
	eventsFile
	terminalFile
	heldFile
	inheritedFiles
)

// Launch starts a keeper, which keeps held open until it ends. That may be nil.
// No other process may be started meanwhile.
func Launch(held *os.File) (*Keeper, error) {
	ordersIn, ordersOut, ordersErr := os.Pipe()
	eventsIn, eventsOut, eventsErr := os.Pipe()
	program, programErr := executable()
	if err := errors.Join(ordersErr, eventsErr, programErr); err != nil {
		return nil, fmt.Errorf("start the keeper: %w", err)
	}
	defer func() { _, _ = ordersIn.Close(), eventsOut.Close() }()

	// In a session of its own the command uses the terminal freely, and yet Ctrl-C comes only to us.
	attr := &syscall.SysProcAttr{Setpgid: true}
	var standIn *os.File
	var relay *relay
	if terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil {
		attr = &syscall.SysProcAttr{Setsid: true}
		standIn, relay = standInFor(terminal)
		defer func() { _ = standIn.Close() }()
	}

	args := []string{Name}
	for _, file := range [inheritedFiles]*os.File{ordersIn, eventsOut, standIn, held} {
		number := -1
		if file != nil {
			var err error
			if number, err = unix.Dup(int(file.Fd())); err != nil { //nolint:gosec // A descriptor fits.
				return nil, fmt.Errorf("start the keeper: %w", err)
			}
			defer func() { _ = unix.Close(number) }()
		}
		args = append(args, strconv.Itoa(number))
	}
	// Collecting less takes a sixth off its start, for which the command waits. The command gets its own environment.
	env := append([]string{"GOGC=800"}, os.Environ()...)
	pid, err := syscall.ForkExec(program, args, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}, Sys: attr})
	if err != nil {
		return nil, fmt.Errorf("start the keeper: %w", err)
	}
	k := connect(pid, ordersOut, eventsIn, func() {
		_, _ = syscall.Wait4(pid, nil, 0, nil)
		_, _ = ordersOut.Close(), eventsIn.Close()
	})
	k.relay = relay
	return k, nil
}

// Main is the keeper's process, if args are those that [Launch] gave it.
func Main(args []string) (code int, handled bool) {
	if len(args) != 1+inheritedFiles || args[0] != Name {
		return 0, false
	}
	var files [inheritedFiles]int
	for i := range files {
		files[i], _ = strconv.Atoi(args[1+i])
		syscall.CloseOnExec(files[i])
	}
	becomeKeeper()
	terminal := takeTerminal(files[terminalFile])
	s := newServer(func(command Command, events chan<- Event) { start(command, terminal, events) })

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, append(Endings(), syscall.SIGQUIT)...)
	go func() {
		for received := range signals {
			if received == syscall.SIGINT || received == syscall.SIGTERM {
				s.events <- Event{Kind: Signalled}
			}
		}
	}()
	//nolint:gosec // A descriptor fits.
	if s.serve(os.NewFile(uintptr(files[ordersFile]), "orders"), os.NewFile(uintptr(files[eventsFile]), "events")) && terminal >= 0 {
		spareForeground()
	}
	return 0, true
}

// Endings returns the signals that ask a run to end. Under nohup a hangup stays ignored, for the command too.
func Endings() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
}

func start(command Command, terminal int, events chan<- Event) {
	attr := &syscall.ProcAttr{Env: command.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true}}
	if terminal >= 0 {
		attr.Sys.Foreground, attr.Sys.Ctty = true, terminal
	}
	pid, err := syscall.ForkExec(command.Path, command.Args, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		// A script with no #! line, which every shell runs itself.
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", command.Path}, command.Args[1:]...), attr)
	}
	_ = unix.Close(terminal)
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		events <- Event{Kind: notStarted, Errno: errno}
		return
	}
	process, _ := proc.Find(pid)
	process.PID, process.Group = pid, pid
	events <- Event{Kind: started, Process: process}
	go reap(pid, events)
}

// reap runs until no child is left.
func reap(command int, events chan<- Event) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		event := Event{Kind: Exited, Process: proc.Process{ID: proc.ID{PID: pid}}, Exit: ExitOf(status)}
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case !status.Stopped():
			events <- event
		case pid == command && status.StopSignal() == syscall.SIGTSTP:
			events <- Event{Kind: Suspended}
		}
	}
}

// ExitOf reads a wait status.
func ExitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return KilledBy(status.Signal())
	}
	return Exit{Code: status.ExitStatus()}
}
