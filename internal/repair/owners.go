package repair

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/pending"
)

// owners tells which other stack of a backend records a resource.
type owners struct {
	mutex   sync.Mutex
	indexes map[string]*ownerIndex
	// claims are the adoptions planned in this sweep, which no index shows yet.
	claims map[claim]string
}

type claim struct{ backend, kind, id string }

// An ownerIndex maps the hash of every ID in a backend to the stacks that hold it. It is built
// once a sweep, when an adoption first needs it, and a hit is confirmed by reading that stack again.
type ownerIndex struct {
	once  sync.Once
	err   error
	seed  maphash.Seed
	peers []peer

	mutex   sync.Mutex
	holders map[uint64][]int32
	// damaged are the peers that can only be searched as text.
	damaged []int32
}

type peer struct {
	name  string
	store backends.Store
	state backends.Object
}

func (o *owners) find(
	ctx context.Context, stack backends.CheckpointStack, candidates []pending.Candidate,
) (map[pending.Candidate]string, error) {
	o.mutex.Lock()
	if o.indexes == nil {
		o.indexes = map[string]*ownerIndex{}
	}
	index := o.indexes[stack.Info().Backend]
	if index == nil {
		index = &ownerIndex{seed: maphash.MakeSeed(), holders: map[uint64][]int32{}}
		o.indexes[stack.Info().Backend] = index
	}
	o.mutex.Unlock()

	if index.once.Do(func() { index.err = index.build(ctx, stack) }); index.err != nil {
		return nil, index.err
	}
	suspects := map[int32][]pending.Candidate{}
	for _, c := range candidates {
		for _, i := range slices.Concat(index.holders[index.hash(c.ID)], index.damaged) {
			if index.peers[i].name != stack.Info().Name {
				suspects[i] = append(suspects[i], c)
			}
		}
	}
	owned := map[pending.Candidate]string{}
	for i, candidates := range suspects {
		if err := index.peers[i].confirm(ctx, candidates, owned); err != nil {
			return nil, err
		}
	}
	return owned, nil
}

// hash ignores case, as Azure does in its IDs.
func (x *ownerIndex) hash(id string) uint64 { return maphash.String(x.seed, strings.ToLower(id)) }

func (x *ownerIndex) build(ctx context.Context, stack backends.CheckpointStack) error {
	peers, err := stack.Peers(ctx)
	if err != nil {
		return fmt.Errorf("list the backend's other stacks: %w", err)
	}
	x.peers = make([]peer, len(peers))
	memory := semaphore.NewWeighted(memoryBudget / 4)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(remoteParallelism)
	for i, other := range peers {
		group.Go(func() error {
			seen, err := other.Glance(ctx)
			x.peers[i] = peer{name: other.Info().Name, store: other.Store(), state: seen.State}
			if err == nil && seen.State.Key != "" && len(peers) > 1 {
				reserved := min(weight(seen.State), memoryBudget/4)
				if err = memory.Acquire(ctx, reserved); err == nil {
					defer memory.Release(reserved)
					err = x.add(ctx, int32(i)) //nolint:gosec // No backend has two billion stacks.
				}
			}
			if err != nil && !errors.Is(err, backends.ErrNotFound) {
				return fmt.Errorf("read the stack %s: %w", other.Info().Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (x *ownerIndex) add(ctx context.Context, i int32) error {
	memory, _ := scratches.Get().(*scratch)
	data, _, err := backends.ReadInto(ctx, x.peers[i].store, x.peers[i].state, checkpoint.MaxSize, memory.buffer)
	if err != nil {
		return err
	}
	doc, err := memory.parser.Parse(data)
	if weight(x.peers[i].state) < largestReused {
		memory.buffer = data
		defer scratches.Put(memory)
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if err != nil {
		x.damaged = append(x.damaged, i)
		return nil //nolint:nilerr // One broken stack must not stop every adoption in the backend.
	}
	for _, r := range doc.Resources {
		if hash := x.hash(r.ID); owns(r) && !slices.Contains(x.holders[hash][max(len(x.holders[hash])-1, 0):], i) {
			x.holders[hash] = append(x.holders[hash], i)
		}
	}
	return nil
}

func owns(r checkpoint.Resource) bool { return r.ID != "" && !r.External && !r.IsProvider() }

// confirm notes in owned which of the candidates the peer records.
func (p peer) confirm(ctx context.Context, candidates []pending.Candidate, owned map[pending.Candidate]string) error {
	data, _, err := backends.Read(ctx, p.store, p.state.Key, checkpoint.MaxSize)
	if err != nil {
		return fmt.Errorf("read the stack %s: %w", p.name, err)
	}
	doc, err := checkpoint.Parse(data)
	byID := map[string][]pending.Candidate{}
	for _, c := range candidates {
		if err != nil && bytes.Contains(data, []byte(`"`+c.ID+`"`)) {
			return fmt.Errorf("the damaged stack %s names the same ID: %w", p.name, err)
		}
		byID[strings.ToLower(c.ID)] = append(byID[strings.ToLower(c.ID)], c)
	}
	if err != nil {
		return nil //nolint:nilerr // What is left of it does not name them.
	}
	for _, r := range doc.Resources {
		for _, c := range byID[strings.ToLower(r.ID)] {
			if owns(r) && isSameResource(r, c) {
				owned[c] = p.name
			}
		}
	}
	return nil
}

// isSameResource trusts fingerprints where both sides have one: an ID recurs in other accounts, and a type has several tokens.
func isSameResource(r checkpoint.Resource, c pending.Candidate) bool {
	if fingerprint := pending.Fingerprint(r); fingerprint != "" && c.Fingerprint != "" {
		return strings.EqualFold(fingerprint, c.Fingerprint)
	}
	return r.Type == c.Type
}

// claim turns down an adoption that another stack of the same sweep has planned.
func (o *owners) claim(stack backends.Info, found []pending.Finding) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.claims == nil {
		o.claims = map[claim]string{}
	}
	for i, f := range found {
		if f.Action != pending.Adopt && f.Action != pending.QueueDelete {
			continue
		}
		key := claim{stack.Backend, strings.Clone(f.Type), strings.Clone(f.ID)}
		if other, taken := o.claims[key]; !taken || other == stack.Name {
			o.claims[key] = stack.Name
		} else {
			found[i].Verdict, found[i].Action = pending.Unknown, pending.Keep
			found[i].Reason = "the stack " + other + " claims the same ID in this sweep"
			found[i].Hint = "repair this stack again on its own"
		}
	}
}
