package supervise

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/heartbeat"
	"stateguard/internal/target"
)

// How long a watch pauses between looks. It also pauses for several times as long as a look took, up to restingPause.
const (
	folderPause  = 50 * time.Millisecond
	lockingPause = 200 * time.Millisecond
	bucketPause  = 500 * time.Millisecond
	restingPause = 5 * time.Second
	pausePerWork = 4
)

// A watch follows one stack that the run may lock.
type watch struct {
	run  *run
	wake chan struct{}

	// busy is held to use the stack, and guards the fields down to the gap.
	busy sync.Mutex
	target.Target
	env     []string
	creates creates
	// read is the version of the state that was last read, and pendingLeft says if that had pending entries.
	read        backends.Object
	pendingLeft bool
	// foreign is set if the last look showed a lock that is not the run's.
	foreign bool
	// newest is when the latest lock that the last look showed was taken.
	newest time.Time
	// settled is set once the stack was made ready for a deployment, and since is when the first one after that began.
	settled bool
	since   time.Time

	// The run's mutex guards these.
	engines []*member
	claims  []*claim
	beacon  *heartbeat.Beacon
	// expected is set for a stack that the command was started for, whatever its engine turns out to be called.
	expected bool
}

// watchOf returns the one watch of a stack, and starts it if it is new.
func (r *run) watchOf(t target.Target, env []string) *watch {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	w := r.watches[keyOf(t.Stack)]
	if w == nil {
		w = &watch{run: r, wake: make(chan struct{}, 1), Target: t, env: env}
		r.watches[keyOf(t.Stack)] = w
		r.watchers.Go(func() { w.follow(r.watching) })
	}
	return w
}

func (w *watch) rouse() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *watch) follow(ctx context.Context) {
	for next := (<-chan time.Time)(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		case <-next:
		}
		w.busy.Lock()
		began := time.Now()
		err := w.look(ctx)
		pause := w.pause(time.Since(began), err != nil)
		w.busy.Unlock()
		if next = nil; pause > 0 {
			next = time.After(pause)
		}
	}
}

// pause is zero if there is nothing to see until an engine starts.
func (w *watch) pause(worked time.Duration, failed bool) time.Duration {
	w.run.mutex.Lock()
	defer w.run.mutex.Unlock()
	running := slices.DeleteFunc(slices.Clone(w.engines), func(m *member) bool { return !m.seenAlive() })
	holding := slices.ContainsFunc(w.claims, func(c *claim) bool { return c.holder.seenAlive() })
	pause := restingPause
	switch info := w.Info(); {
	case len(running) == 0 && !holding && !w.expected && !failed:
		return 0
	case info.LocalDisk:
		pause = folderPause
	case !holding && slices.ContainsFunc(running, func(m *member) bool { return time.Since(m.Started) < longestStart }):
		pause = lockingPause
	case !holding && len(running) > 0, holding && info.Tool == pulumiTool:
		pause = bucketPause
	}
	return min(max(pause, pausePerWork*worked), restingPause)
}

// look notes which locks are the run's, and what its engine is creating. The caller holds busy.
func (w *watch) look(ctx context.Context) error {
	asked := time.Now()
	seen, err := w.Stack.Observe(ctx)
	if err == nil {
		err = w.readState(ctx, seen.State, w.noteLocks(ctx, seen, asked))
	}
	if err != nil && ctx.Err() == nil {
		slog.Debug("could not look", "stack", w.Info().Name, "cause", err)
	}
	return err
}

// noteLocks returns the member that holds the stack, or nil.
func (w *watch) noteLocks(ctx context.Context, seen backends.Observation, asked time.Time) (holder *member) {
	r := w.run
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, c := range w.claims {
		c.stored = false
	}
	w.foreign, w.newest = false, time.Time{}
	for _, lock := range seen.Locks {
		if lock.Lease == 0 && lock.Since.After(w.newest) {
			w.newest = lock.Since
		}
		c := w.claimTo(heartbeat.ClaimOf(lock))
		if c == nil || !c.stands() {
			if m := r.family.holderOf(lock, r.identity, w.engines, asked); m != nil && c == nil {
				c = &claim{lock: lock, holder: m, made: time.Now()}
				w.claims = append(w.claims, c)
			} else if m != nil {
				c.holder = m
			}
		}
		if c != nil {
			c.stored = true
		}
		if c == nil || !c.stands() {
			w.foreign = true
		} else if holder = c.holder; w.since.IsZero() {
			w.since = lock.Since
		}
	}
	w.publish(ctx)
	return holder
}

// claimTo needs the run's mutex.
func (w *watch) claimTo(lock heartbeat.Claim) *claim {
	for _, c := range w.claims {
		if heartbeat.ClaimOf(c.lock) == lock {
			return c
		}
	}
	return nil
}

// publish brings the record and the heartbeat in line with the claims. It needs the run's mutex.
func (w *watch) publish(ctx context.Context) {
	r := w.run
	var held []heartbeat.Claim
	w.claims = slices.DeleteFunc(w.claims, func(c *claim) bool {
		// While its holder lives, a lock that is gone may be one that a sweep took for dead. The deadline must stay.
		over := !c.stored && !c.holder.seenAlive()
		lock, stands := heartbeat.ClaimOf(c.lock), !over && c.stands()
		if stands && !c.recorded {
			slog.Debug("this run took a lock", "stack", w.Info().Name, "lock", lock.ID, "process", c.holder.PID)
			r.keeper.Guard(c.holder.ID, c.holder.runs(terraformTool))
			r.record.Add(lock, c.holder.ID)
		} else if !stands && c.recorded {
			r.record.Drop(lock)
		}
		if c.recorded = stands; stands {
			held = append(held, lock)
		}
		return over
	})
	if len(held) > 0 && w.beacon == nil {
		w.beacon = heartbeat.NewBeacon(ctx, w.Stack, heartbeat.ThisRun(), r.Heartbeat, func() {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.moveDeadline()
		})
	}
	// The keeper has its deadline before anyone can read the heartbeat.
	r.moveDeadline()
	if beacon := w.beacon; beacon != nil && len(held) > 0 {
		beacon.Claim(held)
	} else if beacon != nil {
		w.beacon = nil
		r.closing.Go(func() { beacon.Close(ctx, nil) })
	}
}

// readState reads a checkpoint that the run has written, or in which a create of the run is still open.
func (w *watch) readState(ctx context.Context, state backends.Object, holder *member) error {
	stack, hasCheckpoint := w.Stack.(backends.CheckpointStack)
	if !hasCheckpoint || state.Key == "" || w.since.IsZero() || state.Key == w.read.Key && state.Version == w.read.Version {
		return nil
	}
	data, object, err := backends.Read(ctx, stack.Store(), state.Key, checkpoint.MaxSize)
	if err != nil {
		return err
	}
	w.read = object
	doc, err := checkpoint.Parse(data)
	if w.pendingLeft = err != nil || len(doc.Pending) > 0; err == nil {
		w.run.mutex.Lock()
		// `refresh` can clear entries on purpose.
		ours := holder != nil && (holder.call == nil || holder.call.creates())
		w.run.mutex.Unlock()
		w.creates.note(doc, ours)
	}
	return nil
}
