package heartbeat

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"stateguard/backends"
	"stateguard/internal/keeper"
	"stateguard/locks"
)

// A Witness tells what supervised runs have recorded about a lock. It is safe for concurrent use.
type Witness struct {
	// Dir holds the local records.
	Dir string
	// Except is the ID of a run whose word does not count: the asker's own.
	Except string

	places sync.Map
}

// NewWitness returns a witness to every run but [ThisRun].
func NewWitness() *Witness { return &Witness{Dir: RecordsDir(), Except: ThisRun().ID} }

type testimony struct {
	run string
	locks.Judgement
}

// Testify answers as [locks.Judgement] describes. Where runs disagree, life wins over doubt and doubt over death.
func (w *Witness) Testify(ctx context.Context, stack backends.Stack, lock locks.Lock) locks.Judgement {
	if lock.Lease > 0 || lock.Unreadable != "" {
		return locks.Judgement{}
	}
	all := w.fromRecords(ctx, lock)
	stored, err := w.fromBeats(ctx, stack, lock)
	for _, t := range stored {
		// The kernel knows better than a heartbeat that has yet to lapse.
		if !slices.ContainsFunc(all, func(local testimony) bool { return local.run == t.run }) {
			all = append(all, t)
		}
	}
	for _, strongest := range []locks.Verdict{locks.Live, locks.Unproven, locks.Dead} {
		for _, t := range all {
			if t.Verdict == strongest && (w.Except == "" || t.run != w.Except) {
				return t.Judgement
			}
		}
	}
	if err == nil {
		return locks.Judgement{}
	}
	doubt := locks.Judgement{Verdict: locks.Unproven, Reason: "the heartbeats of supervised runs could not be read: " + err.Error()}
	if _, ownFolder := stack.(backends.CheckpointStack); !ownFolder && errors.Is(err, backends.ErrDenied) {
		// Terraform's credentials often reach the state and its lock and nothing else. The operator's word must still count.
		doubt.Verdict = ""
	}
	return doubt
}

func (w *Witness) fromRecords(ctx context.Context, lock locks.Lock) []testimony {
	var all []testimony
	for _, path := range recordPaths(w.Dir) {
		r, valid := readRecord(path)
		if _, claimed := r.holders[ClaimOf(lock)]; !valid || !claimed || !r.fromThisMachine() {
			continue
		}
		// The keeper of a killed supervisor is just ending the deployment.
		for until := time.Now().Add(keeper.Farewell + 2*time.Second); valid && r.open && !r.Supervisor.Alive() &&
			time.Now().Before(until) && ctx.Err() == nil; r, valid = readRecord(path) {
			time.Sleep(20 * time.Millisecond)
		}
		if holder, claimed := r.holders[ClaimOf(lock)]; valid && claimed {
			all = append(all, testimony{r.Run.ID, r.judge(holder)})
		}
	}
	return all
}

// A sharedReading lets the stacks of a sweep share one listing of their backend's heartbeats.
type sharedReading struct {
	mutex sync.Mutex
	reading
	began time.Time
	err   error
}

func (w *Witness) fromBeats(ctx context.Context, stack backends.Stack, lock locks.Lock) ([]testimony, error) {
	at, ok := placeOf(stack)
	if !ok {
		return nil, nil
	}
	asked := time.Now()
	entry, _ := w.places.LoadOrStore(at.store.URL(), &sharedReading{})
	shared, _ := entry.(*sharedReading)
	shared.mutex.Lock()
	defer shared.mutex.Unlock()
	// Only a reading that began after the lock was seen is sure to hold its heartbeat.
	if !shared.began.After(asked) {
		shared.began = time.Now()
		shared.reading, shared.err = readBeats(ctx, at, shared.beats)
	}
	return shared.testimony(lock), shared.err
}
