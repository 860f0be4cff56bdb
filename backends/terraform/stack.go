// Package terraform knows where Terraform and OpenTofu keep their states and locks, and how to find
// them from a bucket, a working directory, a CDKTF app or a Terragrunt tree.
//
// It removes locks and mends digests. It never writes a state.
package terraform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stateguard/backends"
	"stateguard/locks"
)

// Tool is the name of the tool in reports, for Terraform and OpenTofu alike.
const Tool = "terraform"

// A Stack is one workspace's state. It implements [backends.Stack].
type Stack struct {
	name, backend string
	// broken is why the state cannot be reached. The stack then has a name and nothing else.
	broken error

	// store is a whole bucket, or a folder.
	store backends.Store
	key   string
	// holders are the places that hold the lock, in the order in which Terraform takes them.
	holders []holder
	// table is the DynamoDB lock, whose store also holds the digest. It is nil without one.
	table *backends.OnlyLock
	// dir is the working directory, if the stack was found through one and is its selected workspace.
	dir string
	// listed is the state as a listing showed it, if that showed no lock.
	listed *backends.Object
}

var _ backends.Stack = (*Stack)(nil)

// A holder is one of the places in which a backend keeps a lock.
type holder interface {
	Read(ctx context.Context) ([]locks.Lock, error)
	Remove(ctx context.Context, lock locks.Lock) error
}

// A part is a lock as one holder has it. With a lock file and DynamoDB at once, a lock has two.
type part struct {
	holder holder
	lock   locks.Lock
}

// Info implements [backends.Stack].
func (s *Stack) Info() backends.Info {
	return backends.Info{Name: s.name, Tool: Tool, Backend: s.backend, LocalDisk: s.store != nil && s.store.OnThisMachine()}
}

// Err returns why the stack's backend could not be opened. Every other method then fails with it.
func (s *Stack) Err() error { return s.broken }

// Address returns the URL of the state itself, which is the same however the stack was found.
func (s *Stack) Address() string {
	if s.store == nil {
		return s.backend
	}
	return s.store.Sub(s.key + "/").URL()
}

// recordsSuffix follows a state's key in the name of the folder for stateguard's records about it.
const recordsSuffix = ".stateguard/"

// Records returns the place for stateguard's own records, beside a state in a bucket. It is nil for any other state.
func (s *Stack) Records() backends.Store {
	if s.store == nil || scheme(s.store) == "file" {
		return nil
	}
	return s.store.Sub(s.key + recordsSuffix)
}

// Glance implements [backends.Stack].
func (s *Stack) Glance(ctx context.Context) (backends.Observation, error) {
	if s.listed != nil {
		return backends.Observation{State: *s.listed}, nil
	}
	return s.Observe(ctx)
}

// Observe implements [backends.Stack].
func (s *Stack) Observe(ctx context.Context) (backends.Observation, error) {
	if s.broken != nil {
		return backends.Observation{}, s.broken
	}
	var held []locks.Lock
	for _, holder := range s.holders {
		found, err := holder.Read(ctx)
		if err != nil {
			return backends.Observation{}, err
		}
		for _, lock := range found {
			held = merge(held, part{holder, lock})
		}
	}
	return backends.Observe(ctx, s.store, s.key, held)
}

// merge adds a part to the lock that has its ID, or else as a new lock.
func merge(held []locks.Lock, p part) []locks.Lock {
	i := slices.IndexFunc(held, func(lock locks.Lock) bool { return lock.ID == p.lock.ID })
	if i < 0 {
		whole := p.lock
		whole.Handle = []part{p}
		return append(held, whole)
	}
	held[i].Version += " " + p.lock.Version
	held[i].Handle = append(partsOf(held[i]), p)
	return held
}

func partsOf(lock locks.Lock) []part {
	parts, _ := lock.Handle.([]part)
	return parts
}

// Unlock implements [backends.Stack]. The part that Terraform takes first goes last, so a waiting run finds all of it free.
func (s *Stack) Unlock(ctx context.Context, lock locks.Lock) error {
	parts := partsOf(lock)
	if len(parts) == 0 {
		return fmt.Errorf("lock %s was not read from this stack", lock.ID)
	}
	for _, p := range slices.Backward(parts) {
		if err := p.holder.Remove(ctx, p.lock); err != nil {
			return err
		}
	}
	return nil
}

// Lock implements [backends.Stack]. The digest is all that is ever written, so the lock is the one in its table.
func (s *Stack) Lock(ctx context.Context, dead []locks.Lock) (*backends.Lease, error) {
	if s.table == nil {
		return nil, fmt.Errorf("stateguard writes nothing to a Terraform state, so it takes no lock on it: %w", errors.ErrUnsupported)
	}
	var inTable []locks.Lock
	for _, lock := range dead {
		for _, p := range partsOf(lock) {
			if p.holder == holder(s.table) {
				inTable = append(inTable, p.lock)
			}
		}
	}
	id, content := ownLock(s.table.Key)
	return s.table.Hold(ctx, id, inTable, content)
}

// scheme returns "s3", "gs", "azblob" or "file".
func scheme(store backends.Store) string {
	name, _, _ := strings.Cut(store.URL(), "://")
	return name
}
