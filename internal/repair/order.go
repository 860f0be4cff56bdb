package repair

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"stateguard/backends"
	"stateguard/internal/receipt"
	"stateguard/internal/report"
	"stateguard/locks"
)

// maxAttempts is how often a stack may change under us before we give up on it.
const maxAttempts = 8

// errStale means that the operator confirmed a plan for a stack that has since changed.
var errStale = errors.New("the stack changed while the plan was shown, so nothing was written; run the command again")

// A task is one command's work on one stack.
type task struct {
	Job
	engine  *Engine
	command string
	began   time.Time

	row    report.Stack
	watch  watch
	state  *state
	ledger *receipt.Ledger
	// found is what storage told of the stack when it was last described.
	found findings
	// helpful are the commands to suggest.
	helpful []report.Step
	// unasked holds the keys of the entries that a fault kept the cloud from answering for.
	unasked map[string]bool

	// restorable is set if a copy of a lost state was offered, and restoredFrom is its key once it is taken.
	restorable   bool
	restoredFrom string
	// planned is set by an undo, whose plan is in the row's notes.
	planned bool
	// export and name are what a file says of itself.
	export bool
	name   string
}

// settle scans or repairs the stack, and starts over when another writer gets in between.
func (t *task) settle(ctx context.Context) error {
	if t.File != "" {
		return t.settleFile(ctx)
	}
	if healthy, err := t.glance(ctx); healthy || err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := t.attempt(ctx)
		if !errors.Is(err, backends.ErrChanged) || attempt == maxAttempts || t.row.Applied {
			return err
		}
		slog.Debug("starting over", "stack", t.Info().Name, "cause", err)
		// Two repairs that withdrew for each other must not meet again.
		if err := sleep(ctx, rand.N(time.Duration(attempt)*100*time.Millisecond)); err != nil { //nolint:gosec // Jitter.
			return err
		}
	}
}

// glance passes a healthy stack with no request beyond the one for its state.
func (t *task) glance(ctx context.Context) (healthy bool, err error) {
	seen, err := t.Stack.Glance(ctx)
	if err != nil {
		return false, err
	}
	if len(seen.Locks) > 0 {
		t.watch.fresh = &seen
		return false, nil
	}
	if len(t.Vanished)+len(t.Policy.Adopt)+len(t.Policy.Drop) > 0 {
		return false, nil
	}
	found, err := t.examine(ctx, seen)
	if errors.Is(err, backends.ErrChanged) {
		return false, nil
	}
	return err == nil && found.healthy(), err
}

// attempt is the order of steps. Killed anywhere in it, we leave the old state or the new, and the dead lock
// is the last thing to go: until then it keeps deployments out, and tells the next repair when the run began.
func (t *task) attempt(ctx context.Context) error {
	v, found, err := t.survey(ctx)
	switch {
	case err != nil || t.command == "scan":
		return err
	case v.blocked():
		return t.freeOnly(ctx, v)
	case !found.actionable() && len(t.Vanished) == 0:
		if err := t.checkAnswers(found); err != nil {
			return err
		}
		return t.freeOnly(ctx, v)
	case t.engine.Yes && !t.Policy.ReportOnly:
		return t.underLock(ctx, v, func(ctx context.Context, lease *backends.Lease) error {
			p, err := t.plan(ctx, v, found, nil)
			if err != nil {
				return err
			}
			return t.apply(ctx, v, p, lease)
		})
	}

	p, err := t.planWithOperator(ctx, v, found)
	if err != nil || !p.changes() && len(v.dead()) == 0 {
		return err
	}
	if confirmed, err := t.confirm(ctx); !confirmed {
		return err
	}
	return stale(t.underLock(ctx, v, func(ctx context.Context, lease *backends.Lease) error { return t.apply(ctx, v, p, lease) }))
}

func stale(err error) error {
	if errors.Is(err, backends.ErrChanged) {
		return errStale
	}
	return err
}

// survey judges the locks, reads the state and describes both.
func (t *task) survey(ctx context.Context) (view, findings, error) {
	v, err := t.await(ctx)
	if err != nil {
		return v, findings{}, err
	}
	t.row = t.describe(v, findings{})
	readBefore := t.holds(v.State)
	found, err := t.examine(ctx, v.Observation)
	if errors.Is(err, backends.ErrChanged) && v.blocked() {
		return v, findings{}, nil // A running deployment writes faster than we read.
	}
	if err == nil && !readBefore && len(v.Locks) == 0 && !found.healthy() {
		// A deployment may have begun since the locks were listed, and these are its entries.
		err = t.unchanged(ctx, v, "")
	}
	t.row = t.describe(v, found)
	return v, found, err
}

// unchanged observes again, and fails with [backends.ErrChanged] on a write or a lock that v does not show.
// Locks may have gone, and own is the ID of ours.
func (t *task) unchanged(ctx context.Context, v view, own string) error {
	seen, err := t.Stack.Observe(ctx)
	if err != nil {
		return err
	}
	if seen.State.Key != v.State.Key || seen.State.Version != v.State.Version {
		return fmt.Errorf("the state was %w", backends.ErrChanged)
	}
	for _, lock := range seen.Locks {
		if lock.ID != own && !slices.ContainsFunc(v.Locks, lock.Same) {
			return fmt.Errorf("the locks were %w: %s took one", backends.ErrChanged, lock.Holder())
		}
	}
	return nil
}

// underLock runs work while we hold a native lock, and no one has written or locked since v.
func (t *task) underLock(ctx context.Context, v view, work func(context.Context, *backends.Lease) error) (err error) {
	if t.state != nil && t.state.needsPlugins || len(t.Vanished) > 0 {
		if err := t.engine.plugins.Acquire(ctx, 1); err != nil {
			return err
		}
		defer t.engine.plugins.Release(1)
	}
	lease, err := t.Stack.Lock(ctx, v.dead())
	if err != nil {
		return fmt.Errorf("lock the stack: %w", err)
	}
	slog.Debug("locked", "stack", t.Info().Name, "lock", lease.ID)
	defer func() { err = errors.Join(err, lease.Release(ctx)) }()
	guarded, cancel := lease.Guard(ctx)
	defer cancel()

	t.ledger = nil // Another repair may have added to it before we locked.
	if err = t.unchanged(guarded, v, lease.ID); err == nil {
		err = work(guarded, lease)
	}
	if err != nil && guarded.Err() != nil {
		return context.Cause(guarded)
	}
	return err
}

// freeOnly removes the dead locks of a stack whose state we leave alone. That needs no lock of our own.
func (t *task) freeOnly(ctx context.Context, v view) error {
	if len(v.dead()) == 0 {
		return nil
	}
	if confirmed, err := t.confirm(ctx); !confirmed {
		return err
	}
	return t.recorded(ctx, v, func() error { return t.free(ctx, v) })
}

// free removes the dead locks, after a last look for a sign that their holder is at work after all.
func (t *task) free(ctx context.Context, v view) error {
	if len(v.dead()) == 0 {
		return nil
	}
	seen, err := t.Stack.Observe(ctx)
	if err != nil {
		return err
	}
	if seen.State.Version != v.State.Version && !v.blocked() {
		return fmt.Errorf("the state was %w", backends.ErrChanged)
	}
	for _, lock := range v.dead() {
		// It is gone if another repair was faster, or if our own lock took its place.
		if !slices.ContainsFunc(seen.Locks, func(l locks.Lock) bool { return l.ID == lock.ID }) {
			t.freed(lock)
		} else if err := t.remove(ctx, lock); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) remove(ctx context.Context, lock locks.Lock) error {
	if err := t.Stack.Unlock(ctx, lock); err != nil {
		return fmt.Errorf("remove lock %s: %w", lock.ID, err)
	}
	slog.Debug("removed lock", "stack", t.Info().Name, "lock", lock.ID)
	t.freed(lock)
	return nil
}

func (t *task) freed(lock locks.Lock) {
	t.watch.freed, t.row.Applied = append(t.watch.freed, lock.ID), true
}

// confirm reports whether the plan in t.row may be applied.
func (t *task) confirm(ctx context.Context) (bool, error) {
	if t.Policy.ReportOnly || t.engine.Yes || t.engine.Operator == nil {
		return t.engine.Yes && !t.Policy.ReportOnly, nil
	}
	t.engine.asking.Lock()
	defer t.engine.asking.Unlock()
	return t.engine.Operator.Confirm(ctx, t.proposal())
}
