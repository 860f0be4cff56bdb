// Package backends reads and writes the storage that deploy tools keep their state in.
//
// A [Store] is a bucket or a folder with conditional writes. A [Stack] is one tool's state and locks
// in a store; the subpackages pulumi, sst and terraform know where each tool puts them.
package backends

import (
	"context"
	"time"

	"stateguard/locks"
)

// A Stack is one lockable state. Its methods are not called concurrently.
type Stack interface {
	Info() Info
	// Glance is Observe, except that it may answer from the listing that found the stack.
	// It is good for seeing that nothing is wrong, and never decides a write.
	Glance(ctx context.Context) (Observation, error)
	// Observe reads the stack's locks, and after them the version of its state.
	Observe(ctx context.Context) (Observation, error)
	// Inspect reports damage to what surrounds the state. It writes nothing.
	Inspect(ctx context.Context, seen Observation) ([]Damage, error)
	// Lock takes a native lock: beside the dead ones, or in their place where the tool has
	// room for one only. It fails with [ErrChanged] if another writer came first.
	Lock(ctx context.Context, dead []locks.Lock) (*Lease, error)
	// Unlock removes exactly that lock. It fails with [ErrChanged] if the lock was written
	// or taken again since it was observed, and succeeds if it is gone.
	Unlock(ctx context.Context, lock locks.Lock) error
}

// Info names a stack.
type Info struct {
	// Name is what --stack matches, such as "shop/dev".
	Name string
	// Tool is "pulumi", "sst" or "terraform".
	Tool string
	// Backend is the storage's URL, with no credentials.
	Backend string
	// LocalDisk is set if no other machine writes the storage.
	LocalDisk bool
}

// An Observation is a stack's locks and state at one time.
type Observation struct {
	// Now is the storage's clock. It may be zero in a glance that shows no lock.
	Now   time.Time
	Locks []locks.Lock
	// State is the object that the tool would read. Its Key is empty if there is none.
	State Object
	// Shadowed are other objects that claim to be the state, and that the tool ignores for now.
	Shadowed []Object
	// Sidecar is the file that holds a local state's attributes, if there is one.
	Sidecar Object
}

// Damage is something wrong beside the state's content, such as a digest that does not match.
type Damage struct {
	Kind, Reason string
	// Mend puts it right, and runs under our lock. It is nil if only a person can.
	Mend func(ctx context.Context) error
	// Remedy says what Mend does, or else what a person should do.
	Remedy string
	// Flag, such as "mend-digest", is set if Mend runs only when the operator passes it.
	Flag string
	// Commands are what a person could run, each as its arguments.
	Commands [][]string
}

// A CheckpointStack is a stack whose state is a Pulumi checkpoint.
type CheckpointStack interface {
	Stack
	// Store holds the state, its copies and stateguard's records.
	Store() Store
	// StateKey is where the state belongs if it is missing.
	StateKey() string
	// Existed reports whether the tool's own history says that a missing state should be there.
	Existed(ctx context.Context) (bool, error)
	// Copies lists the tool's own earlier copies of the state, at most the newest few of each kind.
	Copies(ctx context.Context) ([]Object, error)
	// Environment returns what the tool would add to the environment of plugins, such as a passphrase.
	Environment(ctx context.Context) ([]string, error)
	// Peers lists the stacks that share the backend. They may include this one.
	Peers(ctx context.Context) ([]CheckpointStack, error)
}

// RecordsFolder is where stateguard keeps its own records in the store of a [CheckpointStack].
const RecordsFolder = ".pulumi/stateguard/"
