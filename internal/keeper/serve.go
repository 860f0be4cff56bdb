package keeper

import (
	"encoding/gob"
	"io"
	"maps"
	"os"
	"syscall"
	"time"

	"stateguard/internal/proc"
)

const (
	// Farewell is how long a gentle process has after its supervisor's death.
	Farewell = 5 * time.Second
	// glance is how often the deadline is checked. A timer would stand still while the machine sleeps.
	glance = 20 * time.Millisecond
)

// A server is the keeper itself.
type server struct {
	// start starts the command, and sends its later events.
	start  func(Command, chan<- Event)
	events chan Event

	tree     *proc.Tree
	scratch  Scratch
	guarded  map[proc.ID]guard
	deadline time.Duration
}

type guard struct {
	gentle bool
	untie  func()
}

func newServer(start func(Command, chan<- Event)) *server {
	return &server{start: start, events: make(chan Event, 256), tree: proc.NewTree(os.Getpid()), guarded: map[proc.ID]guard{}}
}

// serve reports whether the supervisor let it go, and did not die.
func (s *server) serve(from io.Reader, to io.Writer) (dismissed bool) {
	// A supervisor that has stopped reading must not hold up the deadline.
	go func() {
		encoder := gob.NewEncoder(to)
		for event := range s.events {
			_ = encoder.Encode(event)
		}
	}()
	orders := receive[order](from)
	ticker := time.NewTicker(glance)
	defer ticker.Stop()
	for ticks := 0; ; {
		select {
		case <-ticker.C:
			s.enforce()
			if ticks++; ticks%10 == 0 {
				s.tidy()
			}
		case o, open := <-orders:
			// A deadline that passed during a sleep counts, even if the supervisor woke first.
			s.enforce()
			if !open {
				s.endAll()
				return false
			}
			if o.Kind == orderLeave {
				return true
			}
			s.obey(o)
		}
	}
}

func (s *server) obey(o order) {
	switch o.Kind {
	case orderStart:
		s.scratch = o.Scratch
		s.start(o.Command, s.events)
	case orderGuard:
		if _, known := s.guarded[o.Process]; !known {
			s.guarded[o.Process] = guard{gentle: o.Gentle && s.scratch != "", untie: tether(o.Process)}
		}
	case orderDeadline:
		s.deadline = o.Deadline
	}
}

func (s *server) enforce() {
	if s.deadline == 0 || proc.Uptime() < s.deadline {
		return
	}
	s.deadline = 0
	select {
	case s.events <- Event{Kind: Overdue}:
	default:
	}
	for process := range s.guarded {
		process.Signal(syscall.SIGKILL)
	}
	s.tree.Kill()
}

// tidy forgets the guarded processes that have ended.
func (s *server) tidy() {
	if !adoptsOrphans {
		s.tree.Scan() // An orphan is known only if it was seen before.
	}
	maps.DeleteFunc(s.guarded, func(process proc.ID, g guard) bool {
		ended := !process.Alive()
		if ended {
			g.untie()
		}
		return ended
	})
}

// endAll is for a supervisor that died. Pulumi is not interrupted: that could make a create vanish unseen.
func (s *server) endAll() {
	s.tree.Scan()
	s.scratch.Cancel()
	for process, g := range s.guarded {
		if g.gentle {
			s.scratch.Interrupt(process)
		} else {
			process.Signal(syscall.SIGKILL)
		}
	}
	for until := proc.Uptime() + Farewell; s.anyGentle() && proc.Uptime() < until; time.Sleep(glance) {
		s.enforce()
		s.tidy()
	}
	s.tree.Kill()
	s.scratch.Remove()
}

func (s *server) anyGentle() bool {
	for _, g := range s.guarded {
		if g.gentle {
			return true
		}
	}
	return false
}
