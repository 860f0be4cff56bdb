package terraform

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/google/uuid"

	"stateguard/backends"
	"stateguard/internal/text"
	"stateguard/locks"
)

const (
	stateSuffix = ".tfstate"
	lockSuffix  = ".tflock"
)

const unrecordedWarning = "Terraform records nothing about a create in flight, so the run that died may have left resources " +
	"that no state knows: read the next plan, and import whatever it would create that exists already"

// lockInfo is Terraform's lock, with the mark that ours carry.
type lockInfo struct {
	ID         string              `json:"ID"`
	Operation  string              `json:"Operation"`
	Info       string              `json:"Info"`
	Who        string              `json:"Who"`
	Version    string              `json:"Version"`
	Created    time.Time           `json:"Created"`
	Path       string              `json:"Path"`
	Stateguard *backends.LeaseMark `json:"stateguard,omitempty"`
}

// ParseLock reads the content of a lock. One that cannot be read is still a lock, with no ID.
func ParseLock(data []byte) locks.Lock {
	var info lockInfo
	data, err := text.Decode(data)
	if err != nil || json.Unmarshal(data, &info) != nil || info.ID == "" {
		return locks.Lock{Unreadable: "the lock is not the JSON of a Terraform lock", Warning: unrecordedWarning}
	}
	lock := locks.Lock{ID: info.ID, User: info.Who, Operation: info.Operation, Since: info.Created, Lease: info.Stateguard.Term()}
	if at := strings.LastIndexByte(info.Who, '@'); at >= 0 {
		lock.User, lock.Host = info.Who[:at], info.Who[at+1:]
	}
	if operation, ok := strings.CutPrefix(info.Operation, "OperationType"); ok {
		lock.Operation = strings.ToLower(operation)
	}
	switch lock.Operation {
	case "apply":
		lock.Warning = unrecordedWarning
	case "invalid":
		lock.Operation = "import or console"
	}
	return lock
}

func ownLock(path string) (id string, content func(backends.LeaseMark) []byte) {
	user, host := backends.Identity()
	info := lockInfo{ID: uuid.NewString(), Operation: "stateguard", Who: user + "@" + host, Path: path}
	return info.ID, func(mark backends.LeaseMark) []byte {
		// DynamoDB keeps no time, so each renewal states its own.
		info.Stateguard, info.Created = &mark, time.Now().UTC()
		data, _ := json.Marshal(info) // Nothing in it can fail to encode.
		return data
	}
}

// lockFile returns the holder for the lock object of a state in S3 or GCS.
func lockFile(store backends.Store, stateKey string) holder {
	file := &backends.OnlyLock{Store: store, Key: lockKey(store, stateKey), Parse: ParseLock}
	if scheme(store) == "gs" {
		return generationLock{file}
	}
	return file
}

func lockKey(store backends.Store, stateKey string) string {
	if scheme(store) == "gs" {
		stateKey = strings.TrimSuffix(stateKey, stateSuffix)
	}
	return stateKey + lockSuffix
}

// A generationLock is a lock in GCS, which Terraform calls by its generation and not by the ID in it.
type generationLock struct{ *backends.OnlyLock }

func (g generationLock) Read(ctx context.Context) ([]locks.Lock, error) {
	held, err := g.OnlyLock.Read(ctx)
	for i := range held {
		held[i].ID = held[i].Version
	}
	return held, err
}

// useTable adds the lock and the digest in a DynamoDB table.
func (s *Stack) useTable(table backends.Store) {
	s.table = &backends.OnlyLock{Store: table, Key: bucketName(s.store) + "/" + s.key, Parse: ParseLock}
	s.holders = append(s.holders, s.table)
}

func bucketName(store backends.Store) string {
	_, name, _ := strings.Cut(store.URL(), "://")
	if end := strings.IndexAny(name, "/?"); end >= 0 {
		return name[:end]
	}
	return name
}
