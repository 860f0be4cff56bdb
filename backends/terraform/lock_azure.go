package terraform

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"stateguard/backends"
	"stateguard/locks"
)

// leaseNote is the metadata entry in which Terraform describes the lease that it holds on a state blob.
const leaseNote = "terraformlockid"

// noteDelay is longer than a running Terraform takes between getting a lease and describing it.
const noteDelay = 2 * time.Second

// A leaseLock is the lease on a state blob in Azure.
type leaseLock struct {
	leases *backends.BlobLeases
	key    string
}

func (l leaseLock) Read(ctx context.Context) ([]locks.Lock, error) {
	blob, err := l.leases.Stat(ctx, l.key)
	if errors.Is(err, backends.ErrNotFound) || err == nil && !blob.Leased {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	note, _ := base64.StdEncoding.DecodeString(blob.Note) // What does not decode does not parse either.
	lock := ParseLock(note)
	named := uuid.Validate(lock.ID) == nil
	if named {
		// A note outlives a broken lease, and then says nothing about the next one.
		if named, err = l.leases.HasID(ctx, l.key, lock.ID); err != nil {
			return nil, err
		}
		if !named {
			if now, err := l.leases.Stat(ctx, l.key); err != nil || !now.Leased || now.Version != blob.Version {
				return l.readAgain(ctx, err)
			}
		}
	}
	if named {
		lock.Stored = blob.Modified
	} else {
		// Taking a lease leaves the blob's time alone, so this lock has no age, and cannot go stale.
		lock = locks.Lock{
			ID: "lease-" + blob.Version, Warning: unrecordedWarning,
			Unreadable: "the state blob has a lease that its metadata " + leaseNote + " does not describe",
		}
	}
	lock.Version, lock.Handle = blob.Version, blob
	return []locks.Lock{lock}, nil
}

// readAgain starts over after the blob changed between two looks.
func (l leaseLock) readAgain(ctx context.Context, err error) ([]locks.Lock, error) {
	if err != nil && !errors.Is(err, backends.ErrNotFound) {
		return nil, err
	}
	return l.Read(ctx)
}

func (l leaseLock) Remove(ctx context.Context, lock locks.Lock) error {
	blob, ok := lock.Handle.(backends.LeasedBlob)
	if !ok {
		return fmt.Errorf("lock %s was not read from this stack", lock.ID)
	}
	if lock.Unreadable == "" {
		return l.leases.End(ctx, blob, lock.ID)
	}
	// A break takes no ID. A holder that is just starting describes its lease meanwhile, which fails the break.
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(noteDelay):
		return l.leases.End(ctx, blob, "")
	}
}
