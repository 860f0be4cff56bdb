package heartbeat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"stateguard/backends"
	"stateguard/locks"
)

const parallelReads = 16

// A reading is the heartbeats of one place. None was renewed between its own time and now, on the storage's clock.
type reading struct {
	now   time.Time
	beats []storedBeat
}

type storedBeat struct {
	beat
	object backends.Object
	// data is kept of one that cannot be read, to tell which locks it may concern.
	unreadable error
	data       []byte
}

// readBeats downloads only what has changed since the earlier heartbeats were read.
func readBeats(ctx context.Context, at place, earlier []storedBeat) (reading, error) {
	// The time comes first, so that a slow listing cannot make a heartbeat look older.
	now, err := at.store.Now(ctx)
	if err != nil {
		return reading{}, err
	}
	objects, _, err := at.store.Children(ctx, at.folder, "")
	if err != nil {
		return reading{}, err
	}
	known := make(map[string]storedBeat, len(earlier))
	for _, b := range earlier {
		known[b.object.Key] = b
	}
	beats := make([]storedBeat, len(objects))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, object := range objects {
		if b, ok := known[object.Key]; ok && b.object.Version == object.Version {
			beats[i] = b
		} else if isBeat(object) {
			group.Go(func() (err error) {
				beats[i], err = readBeat(ctx, at.store, object.Key)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return reading{}, err
	}
	return reading{now, slices.DeleteFunc(beats, func(b storedBeat) bool { return b.object.Key == "" })}, nil
}

// readBeat returns one with no key for a heartbeat that has just been removed.
func readBeat(ctx context.Context, store backends.Store, key string) (storedBeat, error) {
	data, object, err := backends.Read(ctx, store, key, maxSize)
	switch {
	case errors.Is(err, backends.ErrNotFound):
		return storedBeat{}, nil
	case errors.Is(err, backends.ErrTooLarge):
		return storedBeat{object: object, unreadable: err}, nil
	case err != nil:
		return storedBeat{}, err
	}
	b := storedBeat{object: object}
	if b.beat, b.unreadable = parseBeat(data); b.unreadable != nil {
		b.data = data
	}
	return b, nil
}

// testimony has a judgement from each run that claims the lock.
func (r reading) testimony(lock locks.Lock) []testimony {
	var all []testimony
	for _, b := range r.beats {
		switch {
		case b.unreadable == nil && b.claims(lock):
			all = append(all, testimony{b.Run.ID, b.judge(r.now.Sub(b.object.Modified))})
		case b.unreadable != nil && lock.ID != "" && bytes.Contains(b.data, []byte(lock.ID)):
			all = append(all, testimony{Judgement: locks.Judgement{
				Verdict: locks.Unproven, Reason: fmt.Sprintf("the heartbeat %s names it, but %v", b.object.Key, b.unreadable),
			}})
		}
	}
	return all
}
