package supervise

import (
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"

	"stateguard/internal/keeper"
	"stateguard/internal/text"
)

const (
	// scanPause is well under the time that an engine needs to start and take its lock.
	scanPause = 25 * time.Millisecond
	// strandedTime bounds the wait for killed plugins to go, in case one is not ours to kill.
	strandedTime = 2 * time.Second
)

// follow runs the command until it and every engine beneath it have ended.
func (r *run) follow(path string) (keeper.Exit, error) {
	var err error
	if r.scratch, err = keeper.NewScratch(); err != nil {
		slog.Debug("no temporary folder, so CDKTF runs with no shim", "cause", err)
	}
	restoreTerminal := saveTerminal()
	began := time.Now()
	process, err := r.keeper.Start(keeper.Command{Path: path, Args: r.Command, Env: r.commandEnv()}, r.scratch)
	if err != nil {
		return keeper.Exit{}, err
	}
	if process.Started.IsZero() { // It has ended already.
		process.Started = began
	}
	r.mutex.Lock()
	r.command = r.family.add(process)
	r.family.living = []*member{r.command}
	for _, w := range r.watches {
		w.rouse()
	}
	r.mutex.Unlock()

	ticker := time.NewTicker(scanPause)
	defer ticker.Stop()
	for r.scan(); r.goesOn(); {
		select {
		case <-ticker.C:
		case event, open := <-r.events():
			r.take(event, open)
		case got := <-r.signals:
			if got.passOn {
				passOn(got.signal, r.command.ID)
			} else {
				r.signalled(got.signal)
			}
		}
		if silence, cause := r.overdue(); cause != nil && r.ending.step == running {
			r.cancel(syscall.SIGTERM, r.SignalHost,
				fmt.Sprintf("stopping the deployment, because its heartbeat could not be renewed for %s: %v", text.Age(silence), cause))
		}
		r.scan()
		r.windDown()
	}

	for began := time.Now(); r.anyLiving(func(m *member) bool { return m.stranded }) && time.Since(began) < strandedTime; r.scan() {
		time.Sleep(time.Millisecond)
	}
	r.drainEvents()
	r.readShims(true)
	if r.releasePipes != nil {
		r.releasePipes()
	}
	if r.commandExit.Killed || r.ending.step != running {
		restoreTerminal()
	}
	return *r.commandExit, nil
}

// saveTerminal is for an engine that is killed while it has the terminal in raw mode.
func saveTerminal() (restore func()) {
	input := int(os.Stdin.Fd()) //nolint:gosec // A descriptor fits.
	before, err := term.GetState(input)
	return func() {
		if now, nowErr := term.GetState(input); err == nil && nowErr == nil && *now != *before && inForeground(input) {
			_ = term.Restore(input, before)
		}
	}
}

// goesOn reports whether there is more to wait for. Engines that outlive the command are deployments in flight.
func (r *run) goesOn() bool {
	if r.commandExit == nil {
		return true
	}
	if !r.deploying() {
		return false
	}
	if r.ending.step != running || r.outlived {
		return true
	}
	r.outlived = true
	if r.commandExit.Code != 0 && !r.anyLiving(func(m *member) bool { return m.runs(terraformTool) || isShim(m.Name) }) {
		// Pulumi cannot finish without the program that it served.
		r.cancel(syscall.SIGTERM, false, "the command has failed; letting its deployment wind down for up to "+text.Age(r.Grace))
	} else {
		r.say("the command has ended; waiting for the deployments that are still in flight")
	}
	return true
}

func (r *run) deploying() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.family.deploying()
}

func (r *run) anyLiving(matches func(*member) bool) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.ContainsFunc(r.family.living, matches)
}

// scan brings the family up to date, greets new engines and ends what dead ones left behind.
func (r *run) scan() {
	processes := r.tree.Scan()
	r.mutex.Lock()
	for _, m := range r.family.update(processes, time.Now()) {
		r.greet(m)
	}
	for _, m := range r.family.living {
		if m.stranded {
			r.endStranded(m)
		}
	}
	for _, w := range r.watches {
		if slices.ContainsFunc(w.claims, func(c *claim) bool { return c.holder.ended.After(r.scanned) }) {
			w.rouse()
		}
	}
	r.scanned = time.Now()
	r.moveDeadline()
	shims := slices.ContainsFunc(r.family.living, func(m *member) bool { return isShim(m.Name) })
	r.mutex.Unlock()
	if shims {
		r.readShims(false)
	}
}

// endStranded pauses a process until the next scan, which shows all its children. Killed at once, it could leave one
// that we never saw beneath it. Outside Linux, a paused orphan would make the kernel hang up its whole group.
func (r *run) endStranded(m *member) {
	if !m.pausedToDie && runtime.GOOS == "linux" && pause(m) {
		m.pausedToDie = true
		return
	}
	r.kill(m)
}

// greet needs the run's mutex.
func (r *run) greet(m *member) {
	call := m.call
	slog.Debug("engine started", "process", m.PID, "tool", call.tool, "verb", call.verb)
	r.keeper.Guard(m.ID, call.tool == terraformTool)
	if call.locks() {
		paused := m != r.command && r.admitting.Err() == nil && pause(m)
		r.admitters.Go(func() { r.admit(m, call, paused) })
	}
}

// events is nil once the keeper has gone.
func (r *run) events() <-chan keeper.Event {
	if r.keeperGone {
		return nil
	}
	return r.keeper.Events
}

func (r *run) drainEvents() {
	for {
		select {
		case event, open := <-r.events():
			r.take(event, open)
		default:
			return
		}
	}
}

func (r *run) take(event keeper.Event, open bool) {
	switch {
	case !open:
		r.keeperGone = true
		r.say("ending the deployment, because the process that kept watch over it was killed")
		r.ended()
		if r.commandExit == nil {
			r.commandExit = new(keeper.KilledBy(sigkill))
		}
	case event.Kind == keeper.Overdue:
		r.say("the deployment was killed, because its heartbeat could not be renewed for %s", text.Age(r.Heartbeat.Kill()))
		r.ended()
	case event.Kind == keeper.Signalled:
		r.broadcast = time.Now()
	case event.Kind == keeper.Suspended:
		suspend()
	case event.Kind == keeper.Exited:
		if event.Process.PID == r.command.PID && r.commandExit == nil {
			r.commandExit = &event.Exit
		}
		r.noteExit(event.Process.PID, event.Exit)
	}
}

// ended is for when everything has been killed over our heads.
func (r *run) ended() {
	r.stopAdmitting()
	r.ending = windDown{step: killingAll}
	r.windDown()
}

func (r *run) noteExit(pid int, exit keeper.Exit) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	// A member that ended long ago only shares its PID with this process.
	if m := r.family.latest[pid]; m != nil && (m.seenAlive() || time.Since(m.ended) < time.Minute) && !m.Alive() {
		m.exit = &exit
	}
}
