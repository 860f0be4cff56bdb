// Package pulumi knows where a self-managed Pulumi backend keeps its stacks and locks.
package pulumi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"stateguard/backends"
	"stateguard/checkpoint"
)

// Folder is the one folder that makes a store a Pulumi backend.
const Folder = ".pulumi/"

const (
	metaKey       = Folder + "meta.yaml"
	stacksFolder  = Folder + "stacks/"
	locksFolder   = Folder + "locks/"
	historyFolder = Folder + "history/"
	backupsFolder = Folder + "backups/"

	// Organization is the literal first part of a fully qualified stack name.
	Organization = "organization"

	sidecarSuffix = ".attrs"
	backupSuffix  = ".bak"
	smallFile     = 1 << 20
)

// ErrNoBackend means that the store answered, and holds no Pulumi backend at its root.
var ErrNoBackend = errors.New("no Pulumi backend")

// A Backend is the Pulumi backend at the root of a store.
type Backend struct {
	store backends.Store
	url   string
	// Legacy is set for the layout from before projects, where a stack's name stands alone.
	Legacy bool
}

// Open reads which layout the backend has. Unlike Pulumi, it writes nothing.
func Open(ctx context.Context, store backends.Store) (*Backend, error) {
	data, _, err := backends.Read(ctx, store, metaKey, smallFile)
	if errors.Is(err, backends.ErrNotFound) {
		return openUnmarked(ctx, store)
	} else if err != nil {
		return nil, err
	}
	var meta struct {
		Version *int `yaml:"version"`
	}
	if err := yaml.Unmarshal(data, &meta); err != nil || meta.Version == nil {
		return nil, fmt.Errorf("%s has no version, so Pulumi cannot open the backend either; it should hold \"version: 1\"", metaKey)
	}
	if *meta.Version != 0 && *meta.Version != 1 {
		return nil, fmt.Errorf("%s has version %d, which this stateguard does not know; upgrade stateguard", metaKey, *meta.Version)
	}
	return &Backend{store: store, url: store.URL(), Legacy: *meta.Version == 0}, nil
}

func openUnmarked(ctx context.Context, store backends.Store) (*Backend, error) {
	objects, folders, err := store.Children(ctx, stacksFolder, "")
	if err != nil {
		return nil, err
	}
	if len(objects)+len(folders) == 0 {
		return nil, fmt.Errorf("%w at %s", ErrNoBackend, store.URL())
	}
	legacy := len(folders) == 0 || slices.ContainsFunc(objects, func(o backends.Object) bool {
		_, suffix, ok := splitStateKey(o.Key)
		return ok && suffix == ""
	})
	return &Backend{store: store, url: store.URL(), Legacy: legacy}, nil
}

// Stack returns the stack "project/stack", or "stack" in a legacy backend, whether or not it exists.
// It returns nil if no stack can have that name.
func (b *Backend) Stack(name string) *Stack {
	parts := strings.Split(name, "/")
	if b.Legacy != (len(parts) == 1) || len(parts) > 2 ||
		slices.ContainsFunc(parts, func(part string) bool { return part == "" || part == "." || part == ".." }) {
		return nil
	}
	return &Stack{backend: b, name: name}
}

func (b *Backend) locksRoot() string {
	if b.Legacy {
		return locksFolder
	}
	return locksFolder + Organization + "/"
}

// Stacks lists every stack, sorted by name, in two listings. It looks at history only for a
// stack that has lost its checkpoint, to tell it from one that `pulumi stack rm` removed.
func (b *Backend) Stacks(ctx context.Context) ([]*Stack, error) {
	var files, lockFiles []backends.Object
	var group errgroup.Group
	group.Go(func() (err error) {
		files, err = b.store.List(ctx, stacksFolder)
		return err
	})
	group.Go(func() (err error) {
		lockFiles, err = b.store.List(ctx, b.locksRoot())
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	byName := map[string]*Stack{}
	listingOf := func(name string) *listing {
		if byName[name] == nil {
			stack := b.Stack(name)
			if stack == nil {
				return &listing{}
			}
			stack.listed = &listing{}
			byName[name] = stack
		}
		return byName[name].listed
	}
	for _, file := range files {
		if name, suffix, ok := splitStateKey(file.Key); ok {
			listingOf(name).add(file, suffix)
		}
	}
	for _, file := range lockFiles {
		if !strings.HasSuffix(file.Key, sidecarSuffix) {
			listingOf(path.Dir(strings.TrimPrefix(file.Key, b.locksRoot()))).locked = true
		}
	}
	return withoutRemoved(ctx, slices.SortedFunc(maps.Values(byName), func(a, b *Stack) int {
		return strings.Compare(a.name, b.name)
	})), nil
}

func withoutRemoved(ctx context.Context, stacks []*Stack) []*Stack {
	var group errgroup.Group
	group.SetLimit(32)
	for i, stack := range stacks {
		if len(stack.listed.variants) == 0 && !stack.listed.locked {
			group.Go(func() error {
				// On an error the stack stays, and gets a row that says why.
				if existed, err := stack.Existed(ctx); err == nil && !existed {
					stacks[i] = nil
				}
				return nil
			})
		}
	}
	_ = group.Wait()
	return slices.DeleteFunc(stacks, func(stack *Stack) bool { return stack == nil })
}

// splitStateKey takes apart the key of a checkpoint, of its sidecar or of its .bak.
func splitStateKey(key string) (name, suffix string, ok bool) {
	name = strings.TrimPrefix(key, stacksFolder)
	for _, extra := range []string{sidecarSuffix, backupSuffix} {
		if rest, found := strings.CutSuffix(name, extra); found {
			name, suffix = rest, extra
			break
		}
	}
	name = strings.TrimSuffix(name, string(checkpoint.CompressionOfName(name)))
	name, ok = strings.CutSuffix(name, ".json")
	return name, suffix, ok
}

// Locate finds the backend and stack that a local checkpoint file belongs to, by its path with forward slashes.
func Locate(file string) (root, stack string, ok bool) {
	at := strings.LastIndex(file, "/"+stacksFolder)
	if at < 0 {
		return "", "", false
	}
	stack, suffix, ok := splitStateKey(file[at+1:])
	return file[:at+1], stack, ok && suffix == ""
}
