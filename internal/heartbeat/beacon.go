package heartbeat

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"stateguard/backends"
	"stateguard/internal/proc"
)

// closingTime bounds the last write of a beacon. If that fails, the heartbeat lapses by itself.
const closingTime = 5 * time.Second

// A Beacon renews the heartbeat of one run on one stack. It is safe for concurrent use.
//
// Its owner must end the deployment before [Timeout.Kill] has passed since [Beacon.Renewed].
type Beacon struct {
	place
	timeout Timeout
	changed chan struct{}
	stop    context.CancelFunc
	done    chan struct{}

	// stored is the last write that is known to have landed, and unsure is set if a later one may have.
	stored backends.Object
	unsure bool
	// stamped is the storage's clock after that write.
	stamped time.Time

	mutex   sync.Mutex
	beat    beat
	renewed time.Duration
	failure error
}

// NewBeacon returns a beacon that writes nothing until it has a claim, or nil if the stack has no place for one.
// It calls renewed from a goroutine of its own, whenever [Beacon.Renewed] may have changed.
func NewBeacon(ctx context.Context, stack backends.Stack, run Run, timeout Timeout, renewed func()) *Beacon {
	at, ok := placeOf(stack)
	if !ok {
		return nil
	}
	b := &Beacon{
		place: at, timeout: timeout, changed: make(chan struct{}, 1), done: make(chan struct{}), renewed: proc.Uptime(),
		stored: backends.Object{Key: at.folder + uuid.NewString() + ".json"},
		beat: beat{
			Format: format, Run: run, Stack: stack.Info().Name, Seconds: int((time.Duration(timeout) + time.Second - 1) / time.Second),
		},
	}
	ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	go b.keepRenewing(ctx, renewed)
	return b
}

// Claim publishes the locks that the run holds.
func (b *Beacon) Claim(claims []Claim) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !slices.Equal(claims, b.beat.Locks) {
		b.beat.Locks = claims
		select {
		case b.changed <- struct{}{}:
		default:
		}
	}
}

// Renewed returns the [proc.Uptime] from which the timeout counts at the earliest, and why the last renewal failed.
func (b *Beacon) Renewed() (time.Duration, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.renewed, b.failure
}

func (b *Beacon) keepRenewing(ctx context.Context, renewed func()) {
	defer close(b.done)
	var pruning sync.WaitGroup
	defer pruning.Wait()
	prune := sync.OnceFunc(func() { pruning.Go(func() { b.prune(ctx) }) })
	for next := (<-chan time.Time)(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-b.changed:
		case <-next:
		}
		pause := b.timeout.Renewal()
		if err := b.renew(ctx); err == nil {
			prune()
		} else if !errors.Is(err, backends.ErrDenied) {
			pause /= 5
		}
		renewed()
		next = time.After(pause)
	}
}

func (b *Beacon) renew(ctx context.Context) error {
	// A write that is abandoned could land after the heartbeat is removed, so Close waits for it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(2*b.timeout.Renewal(), 2*closingTime))
	defer cancel()
	began, previous := proc.Uptime(), b.stamped
	err := b.write(ctx)
	// What was never stored cannot lapse, so a backend that takes no heartbeats stops no deployment.
	safe := err == nil || previous.IsZero() && b.neverStored(ctx)

	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.failure = err
	switch {
	case err != nil:
		slog.Debug("heartbeat not renewed", "stack", b.beat.Stack, "cause", err)
	case !previous.IsZero() && b.stamped.Sub(previous) >= time.Duration(b.timeout):
		// Our own clock stood still, as in a paused virtual machine, and the heartbeat has lapsed meanwhile.
		b.renewed, safe = min(b.renewed, began-time.Duration(b.timeout)), false
	}
	if safe {
		b.renewed = began
	}
	return err
}

func (b *Beacon) neverStored(ctx context.Context) bool {
	if !b.unsure {
		return true
	}
	_, err := b.store.Stat(ctx, b.stored.Key)
	return errors.Is(err, backends.ErrNotFound)
}

func (b *Beacon) write(ctx context.Context) error {
	b.mutex.Lock()
	b.beat.Renewal++
	data, _ := json.Marshal(b.beat) // Nothing in it can fail to encode.
	b.mutex.Unlock()

	written, err := b.put(ctx, b.stored, data)
	if errors.Is(err, backends.ErrChanged) {
		// Only this run writes the key, so an earlier write landed unseen, or someone removed it.
		current, statErr := b.store.Stat(ctx, b.stored.Key)
		if current.Key = b.stored.Key; statErr == nil || errors.Is(statErr, backends.ErrNotFound) {
			written, err = b.put(ctx, current, data)
		}
	}
	if err != nil {
		b.unsure = b.unsure || !errors.Is(err, backends.ErrDenied)
		return err
	}
	b.stored, b.unsure = written, false
	if now, err := b.store.Now(ctx); err == nil {
		b.stamped = now.Round(0)
	}
	return nil
}

func (b *Beacon) put(ctx context.Context, over backends.Object, data []byte) (backends.Object, error) {
	if over.Version == "" {
		return b.store.Create(ctx, over.Key, data, "")
	}
	return b.store.Replace(ctx, over, data)
}

// Close is for when the deployment has ended. It removes the heartbeat, unless that is still the proof for some locks.
func (b *Beacon) Close(ctx context.Context, left []Claim) {
	b.stop()
	<-b.done
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
	defer cancel()
	var err error
	if len(left) > 0 {
		b.mutex.Lock()
		b.beat.Locks, b.beat.Ended = left, true
		b.mutex.Unlock()
		err = b.write(ctx)
	} else if b.unsure || b.stored.Version != "" {
		err = b.store.Delete(ctx, backends.Object{Key: b.stored.Key})
	}
	if err != nil {
		slog.Debug("heartbeat left to lapse", "stack", b.beat.Stack, "cause", err)
	}
}

// prune removes old heartbeats, and those of dead runs on this stack: we hold its lock, so theirs are gone.
func (b *Beacon) prune(ctx context.Context) {
	found, _ := readBeats(ctx, b.place, nil) // The next run tries again.
	b.mutex.Lock()
	stack := b.beat.Stack
	b.mutex.Unlock()
	for _, other := range found.beats {
		silence := found.now.Sub(other.object.Modified)
		if silence > keepFor || other.unreadable == nil && other.Stack == stack && other.over(silence) {
			_ = b.store.Delete(ctx, other.object)
		}
	}
}
