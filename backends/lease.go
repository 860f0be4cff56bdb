package backends

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"sync"
	"time"
)

// The timing of stateguard's own lock. Its holder stops writing at half the term, long before anyone may break it.
const (
	LeaseTerm    = 20 * time.Second
	leaseFence   = LeaseTerm / 2
	leaseRenewal = LeaseTerm / 5
)

// ErrLeaseLost means that our own lock was removed, or could not be renewed in time.
var ErrLeaseLost = errors.New("stateguard lost its own lock")

// A Slot is the place where one native lock is stored.
type Slot interface {
	// Write stores the lock, and on later calls renews it. It fails with [ErrChanged] if another writer came first.
	Write(ctx context.Context, mark LeaseMark) error
	// Remove removes the lock as last written.
	Remove(ctx context.Context) error
}

// A LeaseMark is the "stateguard" member that a native lock carries when it is ours. Its tool ignores it.
type LeaseMark struct {
	Format  int `json:"format"`
	Seconds int `json:"leaseSeconds"`
	// Renewal makes each write differ from the last, and so gives it a new version.
	Renewal int `json:"renewal"`
}

// Term returns the lease of a lock with this mark, which is zero for a lock with none.
func (m *LeaseMark) Term() time.Duration {
	if m == nil || m.Seconds <= 0 {
		return 0
	}
	return max(time.Duration(min(m.Seconds, 86400))*time.Second, time.Second)
}

// Identity returns who holds our locks. Either part may be empty.
func Identity() (username, hostname string) {
	hostname, _ = os.Hostname()
	if current, err := user.Current(); err == nil {
		username = current.Username
	}
	return username, hostname
}

// A Lease is a native lock that renews itself, so that one left by a killed stateguard proves itself dead.
type Lease struct {
	// ID is the lock's ID, as [Stack.Observe] will list it.
	ID string

	slot       Slot
	held       context.Context //nolint:containedctx // It is the lease's lifetime.
	lose       context.CancelCauseFunc
	stop, done chan struct{}

	mutex   sync.Mutex
	written time.Time
}

// Hold writes a lock to slot, and renews it until [Lease.Release].
func Hold(ctx context.Context, id string, slot Slot) (*Lease, error) {
	lease := &Lease{ID: id, slot: slot, stop: make(chan struct{}), done: make(chan struct{})}
	// An interrupt must not abandon a write that may still land.
	ctx = context.WithoutCancel(ctx)
	if err := lease.write(ctx, 0); err != nil {
		return nil, err
	}
	lease.held, lease.lose = context.WithCancelCause(ctx)
	go lease.renew(ctx)
	return lease, nil
}

func (l *Lease) write(ctx context.Context, renewal int) error {
	ctx, cancel := context.WithTimeout(ctx, leaseFence)
	defer cancel()
	started := time.Now()
	err := l.slot.Write(ctx, LeaseMark{Format: 1, Seconds: int(LeaseTerm / time.Second), Renewal: renewal})
	if err == nil {
		l.mutex.Lock()
		l.written = started
		l.mutex.Unlock()
	}
	return err
}

func (l *Lease) renew(ctx context.Context) {
	defer close(l.done)
	fence := time.AfterFunc(leaseFence-l.age(), func() {
		l.lose(fmt.Errorf("%w: the storage took no renewal for %s", ErrLeaseLost, leaseFence))
	})
	defer fence.Stop()
	for renewal, pause := 1, leaseRenewal; ; renewal++ {
		select {
		case <-l.stop:
			return
		case <-time.After(pause):
		}
		if l.Check() != nil {
			return
		}
		switch err := l.write(ctx, renewal); {
		case err == nil:
			fence.Reset(leaseFence - l.age())
			pause = leaseRenewal
		case errors.Is(err, ErrChanged):
			l.lose(fmt.Errorf("%w: someone removed it", ErrLeaseLost))
			return
		default:
			pause = leaseRenewal / 4
		}
	}
}

// age takes the larger reading of two clocks: the monotonic one stands still while a machine sleeps.
func (l *Lease) age() time.Duration {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return max(time.Since(l.written), time.Since(l.written.Round(0)))
}

// Check fails with [ErrLeaseLost] unless it is safe to begin a write.
func (l *Lease) Check() error {
	if age := l.age(); age >= leaseFence {
		l.lose(fmt.Errorf("%w: it was last renewed %s ago", ErrLeaseLost, age.Round(time.Second)))
	}
	return context.Cause(l.held)
}

// Guard returns a context that also ends once the lease cannot be trusted.
func (l *Lease) Guard(ctx context.Context) (context.Context, context.CancelFunc) {
	guarded, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.held, func() { cancel(context.Cause(l.held)) })
	return guarded, func() {
		stop()
		cancel(nil)
	}
}

// Release removes the lock, even if ctx has ended. Call it once.
func (l *Lease) Release(ctx context.Context) error {
	close(l.stop)
	<-l.done
	l.lose(ErrLeaseLost)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), LeaseTerm)
	defer cancel()
	if err := l.slot.Remove(ctx); err != nil && !errors.Is(err, ErrChanged) {
		return fmt.Errorf("release stateguard's own lock %s, which the next repair clears: %w", l.ID, err)
	}
	return nil
}
