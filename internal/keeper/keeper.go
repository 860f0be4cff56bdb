// Package keeper starts a command under a second process, which ends it when its supervisor no longer can.
//
// The keeper is the command's parent, and takes in its orphans. It does no network or disk work that could
// block. It ends all beneath it when the supervisor dies, or when a deadline passes that the supervisor has
// not moved. On Linux the kernel in turn ends the guarded processes if the keeper dies.
package keeper

import (
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"stateguard/internal/proc"
)

// A Command is a program to start with the supervisor's standard streams and directory.
type Command struct {
	Path      string
	Args, Env []string
}

// An EventKind says what an [Event] reports.
type EventKind int

// The kinds of event.
const (
	started EventKind = iota + 1
	notStarted
	// Exited is sent for the command, and for each orphan that the keeper took in.
	Exited
	// Suspended means that the command stopped itself, as on Ctrl-Z.
	Suspended
	// Signalled means that the keeper was told to end. It is in a group of its own, so all processes were.
	Signalled
	// Overdue means that the deadline passed, and that the keeper ends everything.
	Overdue
)

// An Event is something that the keeper saw or did.
type Event struct {
	Kind    EventKind
	Process proc.Process
	Exit    Exit
	Errno   syscall.Errno
}

// An Exit is how a process ended.
type Exit struct {
	// Code is 128 plus the signal's number if Killed is set, as in a shell.
	Code   int
	Killed bool
}

// KilledBy returns the exit of a process that a signal ended.
func KilledBy(signal syscall.Signal) Exit { return Exit{Code: 128 + int(signal), Killed: true} }

type orderKind int

const (
	orderStart orderKind = iota + 1
	orderGuard
	orderDeadline
	orderLeave
)

type order struct {
	Kind     orderKind
	Command  Command
	Scratch  Scratch
	Process  proc.ID
	Gentle   bool
	Deadline time.Duration
}

// A Keeper is the supervisor's end of a keeper. It is safe for concurrent use.
type Keeper struct {
	// PID is the root of the command's processes.
	PID int
	// Events is closed once the keeper has gone.
	Events <-chan Event

	mutex  sync.Mutex
	orders *gob.Encoder
	wait   func()
	relay  *relay
}

func connect(pid int, orders io.Writer, events io.Reader, wait func()) *Keeper {
	return &Keeper{PID: pid, Events: receive[Event](events), orders: gob.NewEncoder(orders), wait: wait}
}

func receive[T any](from io.Reader) <-chan T {
	messages := make(chan T, 256)
	go func() {
		defer close(messages)
		for decoder := gob.NewDecoder(from); ; {
			var message T
			if decoder.Decode(&message) != nil {
				return
			}
			messages <- message
		}
	}()
	return messages
}

func (k *Keeper) send(o order) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	_ = k.orders.Encode(o) // A keeper that has gone shows in Events.
}

// Start starts the command, in a process group that no signal to the supervisor's reaches.
// The keeper removes scratch if it outlives the supervisor.
func (k *Keeper) Start(command Command, scratch Scratch) (proc.Process, error) {
	k.send(order{Kind: orderStart, Command: command, Scratch: scratch})
	for event := range k.Events {
		switch event.Kind {
		case started:
			k.relay.start()
			return event.Process, nil
		case notStarted:
			return proc.Process{}, event.Errno
		}
	}
	return proc.Process{}, errors.New("the process that was to start it has died")
}

// Guard names a process that must not outlive the keeper. If the supervisor dies,
// a gentle one is interrupted and has [Farewell] to save its work; any other is killed at once.
func (k *Keeper) Guard(process proc.ID, gentle bool) {
	k.send(order{Kind: orderGuard, Process: process, Gentle: gentle})
}

// SetDeadline has everything ended once [proc.Uptime] reaches the deadline. Zero means never.
func (k *Keeper) SetDeadline(deadline time.Duration) {
	k.send(order{Kind: orderDeadline, Deadline: deadline})
}

// Close lets the keeper go. What still runs beneath it is left running.
func (k *Keeper) Close() {
	k.send(order{Kind: orderLeave})
	for range k.Events { //nolint:revive // Drained, so that the keeper never blocks.
	}
	k.wait()
	k.relay.close()
}
