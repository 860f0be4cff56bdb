package terraform

import (
	"context"
	"crypto/md5" //nolint:gosec // Terraform's digest is an MD5.
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"golang.org/x/sync/semaphore"

	"stateguard/backends"
	"stateguard/internal/text"
)

const (
	// MaxStateSize is the most that is read of a state.
	MaxStateSize = 512 << 20
	// memoryBudget bounds the bytes of state that a sweep holds at once. One larger state goes alone.
	memoryBudget = 256 << 20
)

var memory = sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(memoryBudget) })

// A state is the outline of a state file. It holds no attribute but IDs, and those are only compared.
type state struct {
	serial  uint64
	lineage string
	// encrypted is set for the envelope of a state that OpenTofu encrypted, which shows only serial and lineage.
	encrypted bool
	instances []instance

	// digest is set if the backend keeps one.
	digest string
	// fault is the kind of damage that keeps Terraform from reading the file, and problem says it in words.
	fault, problem string
}

// An instance is one managed object. Its ID tells it from another at the same address.
type instance struct{ resource, index, id string }

// readState reads exactly the given version, or fails with [backends.ErrChanged].
func readState(ctx context.Context, store backends.Store, object backends.Object, withDigest bool) (*state, error) {
	weight := min(object.Size, memoryBudget)
	if err := memory().Acquire(ctx, weight); err != nil {
		return nil, err
	}
	defer memory().Release(weight)
	data, read, err := backends.ReadInto(ctx, store, object, MaxStateSize, nil)
	if errors.Is(err, backends.ErrNotFound) || read.Version != "" && read.Version != object.Version {
		return nil, fmt.Errorf("%s was %w", object.Key, backends.ErrChanged)
	}
	if err != nil {
		return nil, err
	}
	parsed, err := parseState(data)
	if withDigest {
		sum := md5.Sum(data) //nolint:gosec // See the import.
		parsed.digest = hex.EncodeToString(sum[:])
	}
	return &parsed, err
}

// missingFrom returns the addresses of the objects in s that other does not record.
func (s *state) missingFrom(other *state) []string {
	recorded := map[instance]bool{}
	for _, each := range other.instances {
		recorded[each] = true
	}
	var addresses []string
	for _, each := range s.instances {
		if !recorded[each] {
			addresses = append(addresses, each.resource+each.index)
		}
	}
	return addresses
}

var stateMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(terraform_version|serial|lineage)"\s*:`) })

// looksLikeState tells a state from other JSON by its first bytes. A plan has only one of these members.
func looksLikeState(start []byte) bool {
	if decoded, err := text.Decode(start); err == nil {
		start = decoded
	}
	members := map[string]bool{}
	for _, match := range stateMember().FindAllSubmatch(start, -1) {
		members[string(match[1])] = true
	}
	return len(members) >= 2
}
