package backends

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"stateguard/locks"
)

// The errors that a [Store] wraps. Any other error means "not known", never "not there".
var (
	// ErrNotFound means that the store answered, and that it holds no such key.
	// A missing bucket or a denied request is never ErrNotFound.
	ErrNotFound = errors.New("not found")
	// ErrChanged means that a condition failed: another writer came first.
	ErrChanged = errors.New("changed by another writer")
	// ErrDenied means that the credentials lack a permission, which the message names.
	ErrDenied = errors.New("permission denied")
	// ErrTooLarge means that an object is past the limit that its reader set.
	ErrTooLarge = errors.New("too large")
)

// An Object is one version of a stored object.
type Object struct {
	// Key is relative to the store's root, with forward slashes.
	Key  string
	Size int64
	// Modified is on the store's clock.
	Modified time.Time
	// Version changes when the content does. Every method spells it alike.
	Version string
	// Revision names a superseded version, as listed by [Store.Revisions]. It is empty for the current one.
	Revision string
}

// A Store holds objects under one root, and changes them only on a condition.
// It retries what is transient, and a retried write that had succeeded is a success.
// It is safe for concurrent use, and refuses a key that would leave its root.
type Store interface {
	// URL opens this store again. It holds no credentials.
	URL() string
	// OnThisMachine reports whether the objects are on a local disk, which no other machine writes.
	OnThisMachine() bool
	// Now reads the store's clock.
	Now(ctx context.Context) (time.Time, error)
	// Sub returns the store rooted at folder, which ends in a slash. It shares this one's connections.
	Sub(folder string) Store

	// List returns every object under folder, at any depth, sorted by key.
	// The folder is empty or ends in a slash; one that does not exist has no objects.
	List(ctx context.Context, folder string) ([]Object, error)
	// Children returns the objects and the folders directly in folder whose keys start with
	// folder+namePrefix, each sorted. Folders are whole keys that end in a slash.
	Children(ctx context.Context, folder, namePrefix string) (objects []Object, folders []string, err error)
	// Revisions returns the superseded versions of key, newest first. A store without versioning has none.
	Revisions(ctx context.Context, key string) ([]Object, error)
	// Stat describes the current version of key.
	Stat(ctx context.Context, key string) (Object, error)
	// Open reads the stored bytes of key, and describes the version that they belong to.
	// An empty revision is the current version.
	Open(ctx context.Context, key, revision string) (io.ReadCloser, Object, error)

	// Create writes key if it does not exist, and else fails with [ErrChanged].
	// If like is not empty, the new object is as private as that key: same mode, owner and encryption.
	Create(ctx context.Context, key string, data []byte, like string) (Object, error)
	// Copy is Create with the content of from, as private as from. It fails with [ErrChanged] if from has changed.
	Copy(ctx context.Context, from Object, key string) error
	// Replace overwrites old atomically and durably, keeping its attributes.
	// It fails with [ErrChanged] if old has changed or is gone.
	Replace(ctx context.Context, old Object, data []byte) (Object, error)
	// Delete removes old. It fails with [ErrChanged] if old has changed, and succeeds if old is gone.
	// With no version it always sends a delete, with no condition: on a missing key, that tests the permission.
	Delete(ctx context.Context, old Object) error

	// Close finishes what the store has left to do. A store from Sub needs no closing.
	io.Closer
}

// Read returns the content of the current version of key, which may hold at most limit bytes.
func Read(ctx context.Context, store Store, key string, limit int64) ([]byte, Object, error) {
	return ReadInto(ctx, store, Object{Key: key}, limit, nil)
}

// Observe completes the observation of a stack whose locks were just read, and whose state has one key.
func Observe(ctx context.Context, store Store, stateKey string, held []locks.Lock) (Observation, error) {
	state, err := store.Stat(ctx, stateKey)
	if errors.Is(err, ErrNotFound) {
		state = Object{}
	} else if err != nil {
		return Observation{}, err
	}
	now, err := store.Now(ctx)
	return Observation{Now: now, Locks: held, State: state}, err
}

// Peek returns the first bytes of key, which tell what kind of file it is.
func Peek(ctx context.Context, store Store, key string) ([]byte, error) {
	const enough = 1 << 10
	body, _, err := store.Open(ctx, key, "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(io.LimitReader(body, enough))
}

// ReadInto is [Read] for the key and revision of an object. It reuses buffer if the content fits.
func ReadInto(ctx context.Context, store Store, from Object, limit int64, buffer []byte) ([]byte, Object, error) {
	body, object, err := store.Open(ctx, from.Key, from.Revision)
	if err != nil {
		return nil, Object{}, err
	}
	defer func() { _ = body.Close() }()
	if object.Size > limit {
		return nil, object, fmt.Errorf("%s is %w: it holds %d bytes, and the limit is %d", from.Key, ErrTooLarge, object.Size, limit)
	}
	if int64(cap(buffer)) < object.Size {
		buffer = make([]byte, object.Size)
	}
	data := buffer[:object.Size]
	if _, err := io.ReadFull(body, data); err != nil {
		return nil, object, fmt.Errorf("read %s: %w", from.Key, err)
	}
	return data, object, nil
}
