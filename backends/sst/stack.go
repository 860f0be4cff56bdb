package sst

import (
	"context"
	"strings"

	"stateguard/backends"
)

// snapshotsRead bounds how many snapshots are read in search of a valid one.
const snapshotsRead = 5

// A Stack is one stage of an app. It implements [backends.CheckpointStack].
type Stack struct {
	home *home
	// file is APP/STAGE with the home's extension.
	file string
	lock backends.OnlyLock

	listedState backends.Object
	listedLock  bool
}

var _ backends.CheckpointStack = (*Stack)(nil)

func (s *Stack) name() string { return strings.TrimSuffix(s.file, extension) }

// Info implements [backends.Stack].
func (s *Stack) Info() backends.Info {
	return backends.Info{Name: s.name(), Tool: "sst", Backend: s.home.url, LocalDisk: s.Store().OnThisMachine()}
}

// Store implements [backends.CheckpointStack].
func (s *Stack) Store() backends.Store { return s.home.store }

// StateKey implements [backends.CheckpointStack].
func (s *Stack) StateKey() string { return stateFolder + s.file }

// Glance implements [backends.Stack].
func (s *Stack) Glance(ctx context.Context) (backends.Observation, error) {
	if s.listedLock {
		return s.Observe(ctx)
	}
	return backends.Observation{State: s.listedState}, nil
}

// Observe implements [backends.Stack].
func (s *Stack) Observe(ctx context.Context) (backends.Observation, error) {
	held, err := s.lock.Read(ctx)
	if err != nil {
		return backends.Observation{}, err
	}
	return backends.Observe(ctx, s.Store(), s.StateKey(), held)
}

// Inspect implements [backends.Stack]. SST keeps nothing beside a state that could contradict it.
func (*Stack) Inspect(context.Context, backends.Observation) ([]backends.Damage, error) {
	return nil, nil
}

// Existed implements [backends.CheckpointStack]. Every deployment that ends leaves a snapshot.
func (s *Stack) Existed(ctx context.Context) (bool, error) {
	snapshots, err := s.Copies(ctx)
	return len(snapshots) > 0, err
}

// Copies implements [backends.CheckpointStack]. The IDs of updates fall with time, so the newest sort first.
func (s *Stack) Copies(ctx context.Context) ([]backends.Object, error) {
	snapshots, _, err := s.Store().Children(ctx, snapshotFolder+s.name()+"/", "")
	return snapshots[:min(snapshotsRead, len(snapshots))], err
}

// Peers implements [backends.CheckpointStack].
func (s *Stack) Peers(context.Context) ([]backends.CheckpointStack, error) {
	var peers []backends.CheckpointStack
	for _, peer := range s.home.sorted() {
		// A copy of its own, since another task may be working on that stage.
		peers = append(peers, &Stack{
			home: s.home, file: peer.file, listedState: peer.listedState, listedLock: peer.listedLock,
			lock: backends.OnlyLock{Store: s.Store(), Key: peer.lock.Key, Parse: ParseLock},
		})
	}
	return peers, nil
}
