package supervise

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"stateguard/backends"
	"stateguard/internal/heartbeat"
	"stateguard/internal/report"
	"stateguard/locks"
)

// rivalTime is how long a run in another container needs to publish its claim to a lock.
const rivalTime = 2 * time.Second

// cleanUp repairs the stacks that the run locked and left in need of it, once every engine has ended.
// It reports whether locks of the run remain.
func (r *run) cleanUp(ctx context.Context, failed bool) (locksLeft bool) {
	watches := slices.Collect(maps.Values(r.watches))
	rows, left := make([]report.Stack, len(watches)), make([][]heartbeat.Claim, len(watches))
	var group sync.WaitGroup
	for i, w := range watches {
		group.Go(func() {
			w.busy.Lock()
			defer w.busy.Unlock()
			rows[i] = w.cleanUp(ctx, failed)
			left[i] = w.finish(ctx)
		})
	}
	group.Wait()
	r.show(slices.DeleteFunc(rows, func(row report.Stack) bool { return row.Status == "" })...)
	for m, cause := range r.unlocated {
		if m.killed() || m.leftChild {
			r.say("%s died, and its stack could not be checked: %v", m.Name, cause)
		}
	}
	return slices.ContainsFunc(left, func(claims []heartbeat.Claim) bool { return len(claims) > 0 })
}

// cleanUp returns a row with no status for a stack that is none of the run's business.
func (w *watch) cleanUp(ctx context.Context, failed bool) report.Stack {
	if len(w.engines) == 0 && !w.expected {
		return report.Stack{}
	}
	err := w.look(ctx)
	w.dropContested(ctx)
	_, dead := w.ownLocks()
	// A failed Terraform may have left an errored.tfstate.
	untidy := w.pendingLeft || failed && w.Info().Tool == terraformTool
	switch {
	case dead > 0, len(w.creates.vanished) > 0, !w.since.IsZero() && (untidy && !w.foreign || err != nil && failed):
	case w.since.IsZero() || w.foreign || err != nil:
		return report.Stack{}
	default:
		info := w.Info()
		return report.Stack{Name: info.Name, Tool: info.Tool, Backend: info.Backend, Status: report.Clean}
	}
	// What the operator vouched for held when the run began. Now only the run's own knowledge counts.
	policy := w.run.Policy
	policy.Exclusive, policy.StaleAfter, policy.Wait = false, 0, 0
	row := w.repair(ctx, policy)
	if row.Applied {
		_ = w.look(ctx) // If that fails, the proof of death stays a while longer.
	}
	return row
}

// finish ends the heartbeat, and returns the run's locks that are still there.
func (w *watch) finish(ctx context.Context) (left []heartbeat.Claim) {
	w.run.mutex.Lock()
	for _, c := range w.claims {
		if c.stored && c.stands() && !c.holder.Alive() {
			left = append(left, heartbeat.ClaimOf(c.lock))
		}
	}
	beacon := w.beacon
	w.beacon = nil
	w.run.mutex.Unlock()
	if beacon != nil {
		beacon.Close(ctx, left)
	}
	return left
}

// ownLocks counts the run's locks that the last look showed, by whether their holders live.
func (w *watch) ownLocks() (held, dead int) {
	w.run.mutex.Lock()
	defer w.run.mutex.Unlock()
	for _, c := range w.claims {
		switch {
		case !c.stored || !c.stands():
		case w.mayBeHeld(c):
			held++
		default:
			dead++
		}
	}
	return held, dead
}

// mayBeHeld allows for two of our engines having gone for one Terraform lock. It needs the run's mutex.
func (w *watch) mayBeHeld(c *claim) bool {
	return c.holder.seenAlive() || c.lock.PID == 0 && slices.ContainsFunc(w.engines, func(m *member) bool {
		return m.seenAlive() && m.ranAt(c.lock.Since)
	})
}

// dropContested gives up each lock of a dead holder that a living run claims too, or that its holder would have released.
// The caller holds busy.
func (w *watch) dropContested(ctx context.Context) {
	r := w.run
	r.mutex.Lock()
	var dead []*claim
	var wait time.Duration
	for _, c := range slices.Clone(w.claims) {
		switch {
		case !c.stored || !c.stands() || w.mayBeHeld(c):
		case c.lock.PID != 0 && c.gaveUp() && !w.Info().LocalDisk:
			w.concede(ctx, c)
		case c.certain():
			dead = append(dead, c)
		default:
			dead, wait = append(dead, c), max(wait, rivalTime-time.Since(c.made))
		}
	}
	r.mutex.Unlock()
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
	for _, c := range dead {
		if r.witness.Testify(ctx, w.Stack, c.lock).Verdict == locks.Live {
			r.mutex.Lock()
			w.concede(ctx, c)
			r.mutex.Unlock()
		}
	}
}

// concede forgets a lock, and what was seen under it, as a rival's. It needs busy and the run's mutex.
func (w *watch) concede(ctx context.Context, c *claim) {
	c.contested, w.foreign, w.creates, w.since = true, true, creates{}, time.Time{}
	w.publish(ctx)
}

// testify is the run's own word, which covers exactly the locks that its descendants took.
func (r *run) testify(_ context.Context, stack backends.Stack, lock locks.Lock) locks.Judgement {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	w := r.watches[keyOf(stack)]
	if w == nil {
		return locks.Judgement{}
	}
	verdict := locks.Judgement{Job: heartbeat.ThisRun().Job}
	switch c := w.claimTo(heartbeat.ClaimOf(lock)); {
	case c == nil || !c.stands():
		return locks.Judgement{}
	case w.mayBeHeld(c):
		verdict.Verdict, verdict.Reason = locks.Live, fmt.Sprintf("process %d of this run holds it", c.holder.PID)
	default:
		verdict.Verdict, verdict.Reason = locks.Dead, fmt.Sprintf("process %d of this run took it, and has ended", c.holder.PID)
	}
	return verdict
}
