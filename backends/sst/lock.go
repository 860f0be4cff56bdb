package sst

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/google/uuid"

	"stateguard/backends"
	"stateguard/internal/text"
	"stateguard/locks"
)

// lockFile is SST's lock. SST's own name no holder; the members from Stateguard on are in ours alone.
type lockFile struct {
	Created  time.Time `json:"created"`
	UpdateID string    `json:"updateID"`
	RunID    string    `json:"runID"`
	Command  string    `json:"command"`
	Ignore   bool      `json:"ignore"`

	Stateguard *backends.LeaseMark `json:"stateguard,omitempty"`
	PID        int                 `json:"pid,omitempty"`
	Username   string              `json:"username,omitempty"`
	Hostname   string              `json:"hostname,omitempty"`
}

// ParseLock reads the content of a lock. One that cannot be read is still a lock, with no ID.
func ParseLock(data []byte) locks.Lock {
	// An app that compresses its state compresses its lock too.
	if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, _ = io.ReadAll(io.LimitReader(packed, locks.MaxSize))
	}
	var file lockFile
	data, err := text.Decode(data)
	if err != nil || json.Unmarshal(data, &file) != nil || file.Created.IsZero() {
		return locks.Lock{Unreadable: "the lock is not the JSON of an SST lock"}
	}
	lock := locks.Lock{ID: file.UpdateID, Operation: file.Command, Since: file.Created, Lease: file.Stateguard.Term()}
	if lock.Lease > 0 {
		lock.PID, lock.User, lock.Host = file.PID, file.Username, file.Hostname
	} else {
		lock.Warning = "SST uploads its state every few seconds, so a create begun in the last moments of the run may have no entry"
	}
	return lock
}

// Lock implements [backends.Stack].
func (s *Stack) Lock(ctx context.Context, dead []locks.Lock) (*backends.Lease, error) {
	file := lockFile{Created: time.Now(), UpdateID: uuid.NewString(), Command: "stateguard", Ignore: true, PID: os.Getpid()}
	file.Username, file.Hostname = backends.Identity()
	return s.lock.Hold(ctx, file.UpdateID, dead, func(mark backends.LeaseMark) []byte {
		file.Stateguard = &mark
		data, _ := json.Marshal(file) // Nothing in it can fail to encode.
		return data
	})
}

// Unlock implements [backends.Stack].
func (s *Stack) Unlock(ctx context.Context, lock locks.Lock) error { return s.lock.Remove(ctx, lock) }
