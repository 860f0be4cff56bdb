package supervise

import (
	"context"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"stateguard/internal/text"
)

const (
	// stepTime is how long each step after the grace period gets. Pulumi needs five seconds to close its plugins.
	stepTime = 10 * time.Second
	// notingTime bounds the last look at the creates in flight, for which the interrupt waits.
	notingTime = 1500 * time.Millisecond
	// echoTime is how close together two signals are one, as when both the terminal and npm deliver a Ctrl-C.
	echoTime = 250 * time.Millisecond
	// broadcastTime is how long the keeper needs to report that it got the signal too.
	broadcastTime = 100 * time.Millisecond

	sigkill = syscall.SIGKILL
)

// A step is how hard the run is being ended.
type step int

const (
	running step = iota
	// asking gives each engine one interrupt, and the hosting program the signal once they are gone.
	asking
	// insisting gives Pulumi a second interrupt, on which it keeps its pending entries and releases its lock.
	// Terraform never gets one: it would drop what it has not stored, and leave no lock to tell of the loss.
	insisting
	killingEngines
	killingAll
)

// A windDown is the state of a run that is being ended.
type windDown struct {
	step   step
	signal syscall.Signal
	// next is when the next step is due.
	next time.Time
	// hostOnly leaves the first interrupt to the hosting program.
	hostOnly      bool
	hostSignalled bool
	// asked is set once the first step was taken, which no later one may overtake.
	asked bool
}

// signalled begins to end the run, or takes the next step at once.
func (r *run) signalled(signal syscall.Signal) {
	if r.ending.step == running {
		r.cancel(signal, r.SignalHost, "letting the deployment wind down for up to "+text.Age(r.Grace)+"; another signal insists")
	} else if signal != syscall.SIGHUP { // A terminal that closes sends several.
		r.ending.next = time.Now()
	}
}

// cancel begins to end the run, and says why if a deployment is in flight.
func (r *run) cancel(signal syscall.Signal, hostOnly bool, message string) {
	r.releasePipes = holdPipes()
	r.scratch.Cancel()
	r.stopAdmitting()
	r.scan()
	r.ending = windDown{step: asking, signal: signal, hostOnly: hostOnly}
	if r.deploying() {
		r.say("%s", message)
		noted := r.noteCreates()
		r.noteBroadcast()
		<-noted
	}
	r.ending.next = time.Now().Add(r.Grace)
}

// noteBroadcast is for systemd and the CI systems that signal every process. One more would be the engines' second.
func (r *run) noteBroadcast() {
	time.Sleep(broadcastTime)
	if r.drainEvents(); time.Since(r.broadcast) > time.Second {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, m := range r.family.where((*member).isEngine) {
		m.interrupted = true
		r.scratch.NoteInterrupt(m.ID)
	}
	r.ending.hostSignalled = true
}

// noteCreates looks at every stack once more, because an interrupt can make a create vanish.
func (r *run) noteCreates() (noted <-chan struct{}) {
	r.mutex.Lock()
	watches := slices.Collect(maps.Values(r.watches))
	r.mutex.Unlock()
	var looks sync.WaitGroup
	for _, w := range watches {
		looks.Go(func() {
			w.busy.Lock()
			defer w.busy.Unlock()
			if w.Info().Tool == pulumiTool && r.watching.Err() == nil {
				_ = w.look(r.watching) // The interrupt matters more.
			}
		})
	}
	waiting, done := context.WithTimeout(r.watching, notingTime)
	go func() {
		looks.Wait()
		done()
	}()
	return waiting.Done()
}

// windDown does what the current step calls for, given the processes that run now.
func (r *run) windDown() {
	e := &r.ending
	if e.step == running {
		return
	}
	if e.step < killingAll && time.Now().After(e.next) && e.asked {
		r.insist()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	e.asked = true
	switch {
	case e.step == killingAll:
		for _, m := range r.family.living {
			r.kill(m)
		}
	case e.hostSignalled && (e.hostOnly || r.commandExit == nil):
		// An engine that starts from now on is part of the program's own answer to the signal.
	case e.hostOnly:
		e.hostSignalled = true
		r.command.Signal(e.signal)
	case r.family.deploying():
		for _, m := range r.family.where((*member).isEngine) {
			// Beneath another engine, Terraform is that one's to interrupt.
			if above := m.engineAbove(); m.runs(pulumiTool) || above == nil || !above.seenAlive() {
				r.interrupt(m)
			}
		}
	case !e.hostSignalled:
		e.hostSignalled = true
		r.signalHosts(e.signal)
	}
}

func (r *run) insist() {
	e := &r.ending
	e.step, e.next = e.step+1, time.Now().Add(stepTime)
	r.mutex.Lock()
	engines := r.family.where((*member).isEngine)
	if e.step == killingEngines && e.hostSignalled {
		e.step = killingAll
	}
	for _, m := range engines {
		switch {
		case e.step > insisting:
			r.kill(m)
		case m.runs(pulumiTool):
			m.Signal(syscall.SIGINT)
		}
	}
	if e.step == insisting && len(engines) == 0 {
		r.signalHosts(syscall.SIGTERM)
	}
	r.mutex.Unlock()
	if e.step == insisting {
		r.say("insisting; whatever still runs in %s, or at the next signal, is killed", text.Age(stepTime))
	}
}

// interrupt needs the run's mutex.
func (r *run) interrupt(m *member) {
	if !m.interrupted {
		m.interrupted = true
		r.scratch.Interrupt(m.ID)
	}
}

// signalHosts signals the processes that a signal to the command's group would reach. It needs the run's mutex.
func (r *run) signalHosts(signal syscall.Signal) {
	for _, m := range r.family.living {
		if (m == r.command || m.Group == r.command.PID) && !m.isEngine() && !m.stranded {
			m.Signal(signal)
		}
	}
}
