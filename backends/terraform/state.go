package terraform

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // Terraform's digest is an MD5.
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	Version   *int       `json:"version"`
	Serial    uint64     `json:"serial"`
	Lineage   string     `json:"lineage"`
	Resources []resource `json:"resources"`
	// Encryption is set in the envelope of a state that OpenTofu encrypted, which shows only serial and lineage.
	Encryption string `json:"encryption_version"`

	digest string
	// fault is the kind of damage that keeps Terraform from reading the file, and problem says it in words.
	fault, problem string
}

type resource struct {
	Module    string `json:"module"`
	Mode      string `json:"mode"`
	Type      string `json:"type"`
	Name      string `json:"name"`
	Instances []struct {
		Key        json.RawMessage `json:"index_key"`
		Attributes struct {
			ID json.RawMessage `json:"id"`
		} `json:"attributes"`
	} `json:"instances"`
}

const (
	faultEmpty     = "empty"
	faultTruncated = "truncated"
)

func parseState(stored []byte) *state {
	sum := md5.Sum(stored) //nolint:gosec // See the import.
	s := &state{digest: hex.EncodeToString(sum[:])}
	data, err := text.Decode(stored)
	if err == nil {
		err = json.Unmarshal(data, s)
	}
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case len(bytes.TrimSpace(stored)) == 0:
		s.fault, s.problem = faultEmpty, "is empty, which Terraform takes for a state with no resources"
	case malformed && errors.Is(json.NewDecoder(bytes.NewReader(data)).Decode(&struct{}{}), io.ErrUnexpectedEOF):
		s.fault, s.problem = faultTruncated, fmt.Sprintf("stops after %d bytes, in the middle of its JSON", len(stored))
	case malformed:
		s.fault, s.problem = "not-json", fmt.Sprintf("is not JSON from byte %d on", syntax.Offset)
	case s.Version != nil && *s.Version > 4:
		// A later format may well have another shape.
	case err != nil || s.Version == nil && s.Encryption == "":
		s.fault, s.problem = "not-state", "does not have the shape of a Terraform state"
	case !bytes.Equal(data, stored):
		s.fault, s.problem = "encoding", "was saved with a byte order mark, which Terraform cannot read; save it as plain UTF-8"
	}
	return s
}

// readState reads exactly the given version, or fails with [backends.ErrChanged].
func readState(ctx context.Context, store backends.Store, object backends.Object) (*state, error) {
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
	return parseState(data), nil
}

// An instance is one managed object. Its ID tells it from another at the same address.
type instance struct{ address, id string }

func (s *state) instances() []instance {
	var all []instance
	for _, r := range s.Resources {
		if r.Mode == "data" {
			continue
		}
		base := r.Type + "." + r.Name
		if r.Module != "" {
			base = r.Module + "." + base
		}
		for _, each := range r.Instances {
			address := base
			if len(each.Key) > 0 {
				address += "[" + string(each.Key) + "]"
			}
			all = append(all, instance{address, string(each.Attributes.ID)})
		}
	}
	return all
}

// missingFrom returns the addresses of the objects in s that other does not record.
func (s *state) missingFrom(other *state) []string {
	recorded := map[instance]bool{}
	for _, each := range other.instances() {
		recorded[each] = true
	}
	var addresses []string
	for _, each := range s.instances() {
		if !recorded[each] {
			addresses = append(addresses, each.address)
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
