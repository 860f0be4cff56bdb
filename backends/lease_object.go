package backends

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"stateguard/locks"
)

// HoldObject is [Hold] for a lock that is an object. It creates at.Key, or takes the place of at if that has a version.
//
// It first makes sure that the credentials may delete there, so that it strands no lock.
func HoldObject(ctx context.Context, store Store, id string, at Object, content func(LeaseMark) []byte) (*Lease, error) {
	if err := CheckDelete(ctx, store, at.Key); err != nil {
		return nil, err
	}
	slot := &objectSlot{store: store, current: at, content: content}
	lease, err := Hold(ctx, id, slot)
	if err != nil && len(slot.unsure) > 0 {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseFence)
		defer cancel()
		if slot.catchUp(cleanup) {
			err = errors.Join(err, slot.Remove(cleanup))
		}
	}
	return lease, err
}

// CheckDelete fails if the credentials are known not to allow a delete beside key. It changes nothing.
func CheckDelete(ctx context.Context, store Store, key string) error {
	// A delete with no version is always sent, and is harmless where nothing is stored.
	if err := store.Delete(ctx, Object{Key: key + ".stateguard-probe"}); errors.Is(err, ErrDenied) {
		return fmt.Errorf("a repair must be allowed to write and delete, and none was begun: %w", err)
	}
	return nil
}

type objectSlot struct {
	store   Store
	current Object
	content func(LeaseMark) []byte
	// unsure holds the writes that failed in a way that leaves open whether they landed.
	unsure [][]byte
}

func (s *objectSlot) Write(ctx context.Context, mark LeaseMark) error {
	s.catchUp(ctx)
	data := s.content(mark)
	var written Object
	var err error
	if s.current.Version == "" {
		written, err = s.store.Create(ctx, s.current.Key, data, "")
	} else {
		written, err = s.store.Replace(ctx, s.current, data)
	}
	if err == nil {
		s.current, s.unsure = written, nil
	} else if !errors.Is(err, ErrChanged) && !errors.Is(err, ErrDenied) {
		s.unsure = append(s.unsure, data)
	}
	return err
}

// catchUp reports whether an unsure write did land, and then carries on from its version.
func (s *objectSlot) catchUp(ctx context.Context) bool {
	if len(s.unsure) == 0 {
		return false
	}
	stored, object, err := Read(ctx, s.store, s.current.Key, locks.MaxSize)
	if err != nil || !slices.ContainsFunc(s.unsure, func(data []byte) bool { return bytes.Equal(data, stored) }) {
		return false
	}
	s.current, s.unsure = object, nil
	return true
}

func (s *objectSlot) Remove(ctx context.Context) error {
	s.catchUp(ctx)
	return s.store.Delete(ctx, s.current)
}
