package repair

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"stateguard/backends"
	"stateguard/internal/receipt"
	"stateguard/internal/text"
	"stateguard/locks"
)

// A view is an observation with its locks judged.
type view struct {
	backends.Observation
	// verdicts match Locks.
	verdicts []locks.Judgement
	// lastWrite is when a deployment last wrote the state. Our own writes do not count.
	lastWrite time.Time
}

func (v view) where(matches func(locks.Lock, locks.Judgement) bool) []locks.Lock {
	var found []locks.Lock
	for i, lock := range v.Locks {
		if matches(lock, v.verdicts[i]) {
			found = append(found, lock)
		}
	}
	return found
}

func (v view) blockers() []locks.Lock {
	return v.where(func(_ locks.Lock, j locks.Judgement) bool { return j.Verdict != locks.Dead })
}

func (v view) blocked() bool { return len(v.blockers()) > 0 }

// dead lists the locks that are ours to remove. While another stateguard is at work, they are its to remove.
func (v view) dead() []locks.Lock {
	if slices.ContainsFunc(v.blockers(), func(lock locks.Lock) bool { return lock.Lease > 0 }) {
		return nil
	}
	return v.where(func(_ locks.Lock, j locks.Judgement) bool { return j.Verdict == locks.Dead })
}

// started is when the deployment that left the locks began. A later contender never got to work.
func (v view) started() time.Time {
	var earliest time.Time
	for _, lock := range v.Locks {
		if lock.Lease == 0 && !lock.Since.IsZero() && (earliest.IsZero() || lock.Since.Before(earliest)) {
			earliest = lock.Since
		}
	}
	return earliest
}

// A watch is what a task remembers from one look at the stack to the next.
type watch struct {
	// fresh is an observation just made, which the next look can use.
	fresh *backends.Observation
	last  *view
	// wrote holds the locks that were held while the state changed, and misjudged those of them that we had called dead.
	wrote, misjudged []string
	freed            []string
}

// look observes the stack and judges each lock.
func (t *task) look(ctx context.Context) (view, error) {
	var v view
	var err error
	if t.watch.fresh != nil {
		v.Observation, t.watch.fresh = *t.watch.fresh, nil
	} else if v.Observation, err = t.Stack.Observe(ctx); err != nil {
		return v, err
	}

	last := t.watch.last
	changed := last != nil && last.State.Version != v.State.Version
	v.lastWrite = v.State.Modified
	if last != nil && !changed && len(last.Locks) > 0 {
		v.lastWrite = last.lastWrite
	} else if own, ok := t.ownWrite(ctx, v.Observation); ok {
		v.lastWrite, changed = own.Run.LastWrite, false
	}
	for _, lock := range v.Locks {
		isThis := func(l locks.Lock) bool { return l.ID == lock.ID }
		wrote := changed && slices.ContainsFunc(last.Locks, isThis)
		if wrote && !slices.ContainsFunc(last.blockers(), isThis) {
			t.watch.misjudged = append(t.watch.misjudged, lock.ID)
		} else if wrote {
			t.watch.wrote = append(t.watch.wrote, lock.ID)
		}
		v.verdicts = append(v.verdicts, t.judge(ctx, v, lock, wrote))
	}
	t.watch.last = &v
	return v, nil
}

func (t *task) judge(ctx context.Context, v view, lock locks.Lock, justWrote bool) locks.Judgement {
	evidence := locks.Evidence{
		Now: v.Now, LastWrite: v.lastWrite, LocalDisk: t.Info().LocalDisk, Process: locks.Machine(ctx, lock),
		StateChanged: justWrote || slices.Contains(t.watch.misjudged, lock.ID),
		WroteEarlier: slices.Contains(t.watch.wrote, lock.ID),
	}
	for _, witness := range t.engine.Witnesses {
		evidence.Testimony = append(evidence.Testimony, witness(ctx, t.Stack, lock))
	}
	verdict := locks.Judge(lock, evidence, t.Policy.Policy)
	slog.Debug("judged", "stack", t.Info().Name, "lock", lock.ID, "verdict", verdict.Verdict, "reason", verdict.Reason)
	return verdict
}

// ownWrite finds the receipt of a locked stack's current state, if it was we who wrote it.
// On any error the write counts as a deployment's, which only makes a lock look more alive.
func (t *task) ownWrite(ctx context.Context, seen backends.Observation) (receipt.Receipt, bool) {
	const longestWrite = time.Hour
	if len(seen.Locks) == 0 || seen.State.Key == "" {
		return receipt.Receipt{}, false
	}
	t.ledger = nil
	ledger, err := t.records(ctx)
	if ledger == nil || err != nil {
		return receipt.Receipt{}, false
	}
	for r, err := range ledger.Newest(ctx, seen.State.Modified.Add(-longestWrite)) {
		if err != nil || r.Write == nil || r.Write.Key != seen.State.Key || r.Write.After.Size != seen.State.Size {
			continue
		}
		if s, err := t.load(ctx, seen.State); err == nil && s.content() == r.Write.After {
			return r, true
		}
	}
	return receipt.Receipt{}, false
}

// await looks until nothing blocks the stack or --wait runs out. Where only a lease blocks it, a writing
// command always waits for the next renewal or the lapse: that tells a working stateguard from a killed one.
func (t *task) await(ctx context.Context) (view, error) {
	first, err := t.look(ctx)
	v, since := first, time.Now()
	for pause := 100 * time.Millisecond; err == nil && v.blocked(); pause = min(2*pause, 2*time.Second) {
		unrenewed := v.where(func(lock locks.Lock, j locks.Judgement) bool {
			return j.Lapses > 0 && time.Since(since) < 2*lock.Lease && slices.ContainsFunc(first.Locks, lock.Same)
		})
		remaining := t.Policy.Wait - time.Since(t.began)
		if t.command != "scan" && len(unrenewed) == len(v.blockers()) {
			remaining = max(remaining, v.verdicts[slices.IndexFunc(v.Locks, unrenewed[0].Same)].Lapses)
		}
		if remaining <= 0 {
			break
		}
		if pause == 800*time.Millisecond {
			t.progress("waiting up to %s for the lock of %s", text.Age(remaining), v.blockers()[0].Holder())
		}
		if err = sleep(ctx, min(pause, remaining)); err == nil {
			v, err = t.look(ctx)
		}
	}
	return v, err
}
