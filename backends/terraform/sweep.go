package terraform

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"stateguard/backends"
)

const (
	// maxSniffed bounds how many objects with uninformative names are opened to see whether they are states.
	maxSniffed       = 1000
	parallelRequests = 32
)

// A sweep gathers the states under one prefix. Its keys are those of the whole bucket.
type sweep struct {
	whole  backends.Store
	prefix string
	table  backends.Store
	leases *backends.BlobLeases
	// exact is set if prefix is the key of one state.
	exact bool

	objects map[string]backends.Object
	// locked has the key of every state found, and whether a lock was seen.
	locked map[string]bool
	// leased are the blobs that have a lease, and no other sign of being states.
	leased []string
}

// InBucket returns the states and locks among objects, which are a listing of store, named by their keys.
// If there are none and the store's path is itself the key of a state, it returns that one, and exact is set.
// The table, which holds the locks of an S3 bucket, may be nil.
func InBucket(ctx context.Context, store backends.Store, objects []backends.Object, table backends.Store) (_ []*Stack, exact bool, _ error) {
	s := &sweep{table: table, leases: backends.LeasesOf(store, leaseNote), objects: map[string]backends.Object{}, locked: map[string]bool{}}
	s.whole, s.prefix = backends.Whole(store)
	for _, object := range objects {
		if object.Key = s.prefix + object.Key; !strings.Contains(object.Key, recordsSuffix) {
			s.objects[object.Key] = object
		}
	}
	if len(objects) == 0 && s.prefix != "" {
		if err := s.takePrefixAsKey(ctx); err != nil {
			return nil, false, err
		}
	}
	s.findByName()
	if err := errors.Join(s.findInTable(ctx), s.findLeased(ctx), s.findByContent(ctx)); err != nil {
		return nil, false, err
	}

	var stacks []*Stack
	for _, key := range slices.Sorted(maps.Keys(s.locked)) {
		stack := s.stack(key)
		if stack.name, stack.backend = strings.TrimPrefix(key, s.prefix), store.URL(); key+"/" == s.prefix {
			stack.name, exact = key, len(s.locked) == 1
		}
		stacks = append(stacks, stack)
	}
	return stacks, exact, nil
}

func (s *sweep) stack(key string) *Stack {
	stack := &Stack{store: s.whole, key: key}
	if s.leases != nil {
		stack.holders = []holder{leaseLock{s.leases, key}}
	} else {
		stack.holders = []holder{lockFile(s.whole, key)}
	}
	if s.table != nil {
		stack.useTable(s.table)
	}
	if listed, ok := s.objects[key]; ok && !s.locked[key] && !s.exact {
		stack.listed = &listed
	}
	return stack
}

// takePrefixAsKey looks for the state or the lock that a URL names in full.
func (s *sweep) takePrefixAsKey(ctx context.Context) error {
	key := strings.TrimSuffix(s.prefix, "/")
	for _, candidate := range []string{key, lockKey(s.whole, key)} {
		object, err := s.whole.Stat(ctx, candidate)
		if err == nil {
			s.objects[candidate], s.exact = object, true
		} else if !errors.Is(err, backends.ErrNotFound) && !errors.Is(err, backends.ErrDenied) {
			return err
		}
	}
	return nil
}

func (s *sweep) covers(key string) bool {
	return strings.HasPrefix(key, s.prefix) || key+"/" == s.prefix
}

func (s *sweep) add(key string, locked bool) {
	if s.covers(key) {
		s.locked[key] = s.locked[key] || locked
	}
}

// hasStateName includes Azure's workspaces, which follow the key with no separator.
func hasStateName(key string) bool {
	name := path.Base(key)
	return name != erroredFile && !strings.Contains("/"+key, "/.terraform/") &&
		(strings.HasSuffix(name, stateSuffix) || strings.Contains(name, stateSuffix+azureWorkspaceMark))
}

func (s *sweep) findByName() {
	for key := range s.objects {
		if state, isLock := strings.CutSuffix(key, lockSuffix); isLock && s.leases == nil {
			if lockKey(s.whole, state+stateSuffix) == key {
				state += stateSuffix
			}
			s.add(state, true)
		} else if hasStateName(key) {
			s.add(key, false)
		}
	}
}

func (s *sweep) findInTable(ctx context.Context) error {
	if s.table == nil {
		return nil
	}
	items, err := s.table.Sub(bucketName(s.whole)+"/").List(ctx, "")
	for _, item := range items {
		key, isDigest := strings.CutSuffix(item.Key, backends.DigestSuffix)
		s.add(key, !isDigest)
	}
	return err
}

// findLeased leaves alone what other programs lease: a blob counts if Terraform's note or its name says that it is a state.
// It lists folder by folder, which keeps it out of the histories that the search has passed over.
func (s *sweep) findLeased(ctx context.Context) error {
	if s.leases == nil {
		return nil
	}
	folders := map[string]bool{}
	for key := range s.objects {
		folder, _ := path.Split(key)
		folders[folder] = true
	}
	found := make([][]backends.LeasedBlob, len(folders))
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, folder := range slices.Collect(maps.Keys(folders)) {
		group.Go(func() (err error) {
			found[i], err = s.leases.List(ctx, folder)
			return err
		})
	}
	err := group.Wait()
	for _, blob := range slices.Concat(found...) {
		if blob.Note != "" || hasStateName(blob.Key) || s.exact {
			s.add(blob.Key, true)
		} else {
			s.leased = append(s.leased, blob.Key)
		}
	}
	return err
}

// findByContent opens the objects that could be states under a name of the user's choosing.
func (s *sweep) findByContent(ctx context.Context) error {
	var candidates []string
	for key, object := range s.objects {
		extension, _, _ := strings.Cut(path.Ext(key), azureWorkspaceMark)
		plausible := s.exact || slices.Contains([]string{"", ".json", ".state", ".tf"}, extension)
		if _, known := s.locked[key]; !known && plausible && object.Size > 0 {
			candidates = append(candidates, key)
		}
	}
	if len(candidates) > maxSniffed {
		candidates = nil
	}
	candidates = append(candidates, s.leased...)
	isState := make([]bool, len(candidates))
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, key := range candidates {
		group.Go(func() error {
			// An object that cannot be read has no lock that the listings missed, and is most likely not ours.
			start, _ := backends.Peek(ctx, s.whole, key)
			isState[i] = looksLikeState(start)
			return ctx.Err()
		})
	}
	err := group.Wait()
	for i, key := range candidates {
		if isState[i] {
			s.add(key, i >= len(candidates)-len(s.leased))
		}
	}
	return err
}
