package backends

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stateguard/locks"
)

// An OnlyLock is the one object in which a tool has room for a lock. It is not safe for concurrent use.
//
// Our own lock cannot stand beside a dead one there, so it takes that one's place. The dead lock is
// still listed, and is put back on release unless it was removed meanwhile. So a repair that finds its
// holder alive after all, or that fails, leaves it as it was.
type OnlyLock struct {
	Store Store
	Key   string
	// Parse reads the content, which may be anything. It sets what the lock itself says.
	Parse func(data []byte) locks.Lock

	displaced *locks.Lock
}

// storedLock is the handle of a lock in an [OnlyLock].
type storedLock struct {
	object Object
	data   []byte
}

// Read returns the lock, if there is one, and the one that ours has displaced.
func (o *OnlyLock) Read(ctx context.Context) ([]locks.Lock, error) {
	var held []locks.Lock
	if o.displaced != nil {
		held = append(held, *o.displaced)
	}
	data, object, err := Read(ctx, o.Store, o.Key, locks.MaxSize)
	lock := o.Parse(data)
	switch {
	case errors.Is(err, ErrNotFound):
		return held, nil
	case errors.Is(err, ErrTooLarge):
		lock.Unreadable = fmt.Sprintf("the lock is larger than the limit of %d KiB", locks.MaxSize>>10)
	case err != nil:
		return nil, err
	}
	if lock.ID == "" {
		lock.ID = fmt.Sprintf("unreadable-%.4x", md5Sum([]byte(object.Version)))
	}
	lock.Stored, lock.Version, lock.Handle = object.Modified, object.Version, storedLock{object, data}
	return append(held, lock), nil
}

// Remove removes a lock from Read. It fails with [ErrChanged] if another has taken its place.
func (o *OnlyLock) Remove(ctx context.Context, lock locks.Lock) error {
	stored, ok := lock.Handle.(storedLock)
	if !ok || stored.object.Version == "" {
		return fmt.Errorf("lock %s was not read from this stack", lock.ID)
	}
	if o.displaced != nil && o.displaced.Same(lock) {
		o.displaced = nil
		return nil
	}
	return o.Store.Delete(ctx, stored.object)
}

// Hold takes the lock, in the place of the one among dead that came from Read.
func (o *OnlyLock) Hold(ctx context.Context, id string, dead []locks.Lock, content func(LeaseMark) []byte) (*Lease, error) {
	at := Object{Key: o.Key}
	if i := slices.IndexFunc(dead, o.owns); i >= 0 {
		stored, _ := dead[i].Handle.(storedLock)
		at, o.displaced = stored.object, &dead[i]
	}
	lease, err := HoldObject(ctx, restoring{o.Store, o}, id, at, content)
	if err != nil {
		o.displaced = nil
	}
	return lease, err
}

func (o *OnlyLock) owns(lock locks.Lock) bool {
	stored, ok := lock.Handle.(storedLock)
	return ok && stored.object.Key == o.Key
}

// restoring turns the release of our lock into the return of the displaced one.
type restoring struct {
	Store
	only *OnlyLock
}

func (r restoring) Delete(ctx context.Context, ours Object) error {
	displaced := r.only.displaced
	if ours.Key != r.only.Key || displaced == nil {
		return r.Store.Delete(ctx, ours)
	}
	r.only.displaced = nil
	if displaced.Lease > 0 {
		// Written anew, a lapsed lease of ours would look alive.
		return r.Store.Delete(ctx, ours)
	}
	stored, _ := displaced.Handle.(storedLock)
	_, err := r.Replace(ctx, ours, stored.data)
	return err
}
