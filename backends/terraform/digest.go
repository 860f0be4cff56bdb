package terraform

import (
	"context"
	"crypto/md5" //nolint:gosec // Terraform's digest is an MD5.
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"stateguard/backends"
	"stateguard/locks"
)

// MendDigestFlag is the flag with which the operator asks for a digest to be mended.
const MendDigestFlag = "mend-digest"

// inspectDigest compares the MD5 in DynamoDB with the state. While they differ, Terraform refuses to read it.
func (s *Stack) inspectDigest(ctx context.Context, object backends.Object, stored *state) ([]backends.Damage, error) {
	if s.table == nil {
		return nil, nil
	}
	data, item, err := backends.Read(ctx, s.table.Store, s.table.Key+backends.DigestSuffix, locks.MaxSize)
	if errors.Is(err, backends.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	digest := strings.ToLower(string(data))
	// Terraform skips a digest that is malformed.
	if sum, _ := hex.DecodeString(digest); len(sum) != md5.Size || stored != nil && stored.digest == digest {
		return nil, nil
	}
	// The digest may belong to a write that came after we read the state.
	if err := s.stateUnchanged(ctx, object); err != nil {
		return nil, err
	}

	damage := backends.Damage{Kind: "digest", Flag: MendDigestFlag}
	switch {
	case stored == nil:
		damage.Reason = "DynamoDB expects a state with the MD5 " + digest + ", but there is none; restore it unless it was deleted on purpose"
		damage.Remedy = "remove the digest, so that Terraform starts from no state"
		damage.Mend = func(ctx context.Context) error { return s.table.Store.Delete(ctx, item) }
	case stored.fault != "":
		damage.Reason = fmt.Sprintf("DynamoDB expects the MD5 %s, but the damaged state has %s", digest, stored.digest)
		damage.Remedy = "put the state right first"
	default:
		damage.Reason = fmt.Sprintf("DynamoDB expects the MD5 %s, but the state (%s) has %s, so Terraform refuses to read it",
			digest, stored.outline(), stored.digest)
		damage.Remedy = "accept the state as it is, and record its MD5"
		damage.Mend = func(ctx context.Context) error {
			_, err := s.table.Store.Replace(ctx, item, []byte(stored.digest))
			return err
		}
	}
	return []backends.Damage{damage}, nil
}

func (s *Stack) stateUnchanged(ctx context.Context, seen backends.Object) error {
	current, err := s.store.Stat(ctx, s.key)
	if err != nil && !errors.Is(err, backends.ErrNotFound) {
		return err
	}
	if current.Version != seen.Version {
		return fmt.Errorf("the state was %w", backends.ErrChanged)
	}
	return nil
}
