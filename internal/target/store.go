package target

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"stateguard/backends"
	"stateguard/backends/pulumi"
	"stateguard/backends/sst"
)

// Limits on the search for backends under a root.
const (
	maxFolders     = 50_000
	maxLocalDepth  = 8
	parallelListed = 64
)

var errNothingFound = errors.New("found no Pulumi backend, SST state or Terraform state")

func (f *Finder) inBackend(ctx context.Context, backendURL string, patterns patterns) ([]Target, error) {
	store, err := f.keep(backends.Open(ctx, backendURL))
	if err != nil {
		return nil, err
	}
	return f.inStore(ctx, store, patterns)
}

// inStore finds the stacks of every tool at and under the root of a store.
func (f *Finder) inStore(ctx context.Context, store backends.Store, patterns patterns) ([]Target, error) {
	var targets []Target
	backend, err := pulumi.Open(ctx, store)
	atRoot := err == nil
	switch {
	case atRoot:
		if targets, err = inPulumi(ctx, backend, patterns); err != nil {
			return nil, err
		}
		// A folder that is a backend, such as a home directory, is not searched for more.
		if isLocal(store) || len(targets) > 0 && targets[0].Named {
			return targets, nil
		}
	case !errors.Is(err, pulumi.ErrNoBackend) && !errors.Is(err, backends.ErrDenied):
		return nil, err
	}
	rootErr := err

	s := survey{store: store}
	if err := s.walk(ctx); atRoot && errors.Is(err, backends.ErrDenied) {
		return targets, nil // Credentials that are confined to this backend.
	} else if err != nil {
		return targets, err
	}
	if errors.Is(rootErr, backends.ErrDenied) && s.rootIsBackend {
		return nil, rootErr
	}
	stages, others, sstErr := f.sstStacks(ctx, store, s.objects)
	terraform, terraformErr := f.terraformStacks(ctx, store, others)
	targets = slices.Concat(targets, s.targets, stages, terraform)
	if err = errors.Join(sstErr, terraformErr); err == nil && len(targets) == 0 && !atRoot && s.backends == 0 {
		err = fmt.Errorf("%w at %s; check the path or prefix", errNothingFound, store.URL())
	}
	return targets, err
}

func isLocal(store backends.Store) bool { return strings.HasPrefix(store.URL(), "file:") }

// inPulumi goes straight to the stacks if each pattern names one that exists, and else lists the backend.
func inPulumi(ctx context.Context, backend *pulumi.Backend, patterns patterns) ([]Target, error) {
	var named []Target
	for _, p := range patterns {
		stack := backend.Stack(p.literal())
		if stack == nil {
			stack = backend.Stack(strings.TrimPrefix(p.literal(), pulumi.Organization+"/"))
		}
		if stack == nil || p.IsGlob() {
			break
		}
		if exists, err := stack.Exists(ctx); err != nil {
			return nil, err
		} else if exists {
			named = append(named, Target{Stack: stack, Address: stack.Info().Backend, Named: true})
		}
	}
	if len(named) == len(patterns) && len(named) > 0 {
		return named, nil
	}
	stacks, err := backend.Stacks(ctx)
	targets := make([]Target, len(stacks))
	for i, stack := range stacks {
		targets[i] = Target{Stack: stack, Address: stack.Info().Backend}
	}
	return targets, err
}

// A survey walks a store level by level, and never enters a Pulumi backend's own folder.
type survey struct {
	store backends.Store

	mutex sync.Mutex
	// targets are the stacks of the Pulumi backends below the root, and the folders that could not be searched.
	targets       []Target
	backends      int
	rootIsBackend bool
	// objects are all that lie outside Pulumi backends' folders, sorted by key.
	objects []backends.Object
}

func (s *survey) walk(ctx context.Context) error {
	level, err := s.visit(ctx, "")
	for depth, folders := 1, 0; len(level) > 0 && err == nil && (depth <= maxLocalDepth || !isLocal(s.store)); depth++ {
		if folders += len(level); folders > maxFolders {
			return fmt.Errorf("%s has more than %d folders to search; give the prefix that holds the state", s.store.URL(), maxFolders)
		}
		below := make([][]string, len(level))
		var group errgroup.Group
		group.SetLimit(parallelListed)
		for i, folder := range level {
			group.Go(func() error {
				var err error
				if below[i], err = s.visit(ctx, folder); err != nil {
					s.mutex.Lock()
					defer s.mutex.Unlock()
					s.targets = append(s.targets, Target{Address: s.store.Sub(folder).URL(), Err: err})
				}
				return nil
			})
		}
		_ = group.Wait()
		level, err = slices.Concat(below...), ctx.Err()
	}
	slices.SortFunc(s.objects, func(a, b backends.Object) int { return strings.Compare(a.Key, b.Key) })
	return err
}

// visit takes in one folder, and returns those below it to visit.
func (s *survey) visit(ctx context.Context, folder string) ([]string, error) {
	objects, folders, err := s.store.Children(ctx, folder, "")
	if err != nil {
		return nil, err
	}
	var targets []Target
	var backend *pulumi.Backend
	if isBackend := slices.Contains(folders, folder+pulumi.Folder); folder == "" {
		s.rootIsBackend = isBackend
	} else if isBackend {
		if backend, err = pulumi.Open(ctx, s.store.Sub(folder)); err == nil {
			targets, err = inPulumi(ctx, backend, nil)
		} else if errors.Is(err, pulumi.ErrNoBackend) {
			err = nil
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.objects, s.targets = append(s.objects, objects...), append(s.targets, targets...)
	if backend != nil {
		s.backends++
	}
	local := isLocal(s.store)
	return slices.DeleteFunc(sst.WithoutHistory(folder, folders), func(below string) bool {
		name := path.Base(below)
		return name+"/" == pulumi.Folder || local && (strings.HasPrefix(name, ".") || name == "node_modules")
	}), err
}
