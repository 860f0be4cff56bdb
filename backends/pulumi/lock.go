package pulumi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"

	"stateguard/backends"
	"stateguard/internal/text"
	"stateguard/locks"
)

// lockFile is Pulumi's lock, with the mark that ours carry.
type lockFile struct {
	PID        int                 `json:"pid"`
	Username   string              `json:"username"`
	Hostname   string              `json:"hostname"`
	Timestamp  time.Time           `json:"timestamp"`
	Stateguard *backends.LeaseMark `json:"stateguard,omitempty"`
}

// ParseLock reads the content of a lock file. One that cannot be read is still a lock, with no holder.
func ParseLock(id string, data []byte) locks.Lock {
	var file *lockFile
	data, err := text.Decode(data)
	if err == nil && strings.TrimSpace(string(data)) == "" {
		return locks.Lock{ID: id, Unreadable: "the lock file is empty"}
	}
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil || file == nil {
		return locks.Lock{ID: id, Unreadable: "the lock file is not one that Pulumi can read: " + whyUnreadable(err)}
	}
	return locks.Lock{
		ID: id, User: file.Username, Host: file.Hostname, PID: file.PID, Since: file.Timestamp, Lease: file.Stateguard.Term(),
	}
}

func whyUnreadable(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return "its " + mismatch.Field + " is of the wrong kind"
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return "its timestamp is not in the form of RFC 3339"
	}
	return "it is not a JSON object"
}

func (s *Stack) locksFolder() string { return s.backend.locksRoot() + s.name + "/" }

// readLocks returns every object that Pulumi would take for a lock, whatever its name.
func (s *Stack) readLocks(ctx context.Context) ([]locks.Lock, error) {
	files, _, err := s.Store().Children(ctx, s.locksFolder(), "")
	if err != nil {
		return nil, err
	}
	var held []locks.Lock
	for _, file := range files {
		if strings.HasSuffix(file.Key, sidecarSuffix) && s.inFolder() {
			continue
		}
		data, object, err := backends.Read(ctx, s.Store(), file.Key, locks.MaxSize)
		lock := ParseLock(strings.TrimSuffix(path.Base(file.Key), ".json"), data)
		switch {
		case errors.Is(err, backends.ErrNotFound):
			continue // Released since the listing.
		case errors.Is(err, backends.ErrTooLarge):
			lock.Unreadable = fmt.Sprintf("the lock file is larger than the limit of %d KiB", locks.MaxSize>>10)
		case err != nil:
			return nil, err
		}
		lock.Stored, lock.Version, lock.Handle = object.Modified, object.Version, object
		held = append(held, lock)
	}
	return held, nil
}

// Lock implements [backends.Stack]. Pulumi has room for many locks, and ours goes beside the dead ones.
func (s *Stack) Lock(ctx context.Context, _ []locks.Lock) (*backends.Lease, error) {
	id := uuid.NewString()
	file := lockFile{PID: os.Getpid(), Timestamp: time.Now()}
	file.Username, file.Hostname = backends.Identity()
	return backends.HoldObject(ctx, s.Store(), id, backends.Object{Key: s.locksFolder() + id + ".json"},
		func(mark backends.LeaseMark) []byte {
			file.Stateguard = &mark
			data, _ := json.Marshal(file) // Nothing in it can fail to encode.
			return data
		})
}

// Unlock implements [backends.Stack].
func (s *Stack) Unlock(ctx context.Context, lock locks.Lock) error {
	object, ok := lock.Handle.(backends.Object)
	if !ok {
		return fmt.Errorf("lock %s was not read from this stack", lock.ID)
	}
	return s.Store().Delete(ctx, object)
}
