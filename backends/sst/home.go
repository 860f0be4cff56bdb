// Package sst knows where SST keeps its Pulumi checkpoints and its own locks.
//
// SST calls that place its home. Every object in it has the key KIND/APP/STAGE, followed by ".json"
// on AWS and in a folder, and by nothing on Cloudflare.
package sst

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"stateguard/backends"
)

const (
	stateFolder      = "app/"
	lockFolder       = "lock/"
	passphraseFolder = "passphrase/"
	snapshotFolder   = "snapshot/"
	updateFolder     = "update/"
	extension        = ".json"
)

// WithoutHistory returns the folders directly in parent, less SST's history if parent is a home.
// History grows with every deployment, and a search for stacks needs none of it.
func WithoutHistory(parent string, folders []string) []string {
	rest := slices.DeleteFunc(slices.Clone(folders), func(folder string) bool {
		return slices.Contains([]string{snapshotFolder, updateFolder, "eventlog/", "summary/"}, strings.TrimPrefix(folder, parent))
	})
	if len(folders)-len(rest) < 2 || !slices.Contains(folders, parent+stateFolder) {
		return folders
	}
	return rest
}

type home struct {
	store  backends.Store
	url    string
	stacks map[string]*Stack
}

// Stacks returns the stages of every home among objects, which are a listing of store, and the objects that are not SST's.
func Stacks(ctx context.Context, store backends.Store, objects []backends.Object) (stacks []*Stack, rest []backends.Object, _ error) {
	homes := map[string]*home{}
	for _, object := range objects {
		root, kind, file, ok := splitKey(object.Key)
		if !ok || kind != stateFolder && kind != lockFolder {
			continue
		}
		if homes[root] == nil {
			homes[root] = &home{store: store.Sub(root), url: store.Sub(root).URL(), stacks: map[string]*Stack{}}
		}
		object.Key = kind + file
		homes[root].add(kind, file, object)
	}
	for _, root := range slices.Sorted(maps.Keys(homes)) {
		switch confirmed, err := homes[root].confirm(ctx); {
		case err != nil:
			return stacks, objects, err
		case confirmed:
			stacks = append(stacks, homes[root].sorted()...)
		default:
			delete(homes, root)
		}
	}
	return stacks, slices.DeleteFunc(slices.Clone(objects), func(object backends.Object) bool {
		root, _, _, ok := splitKey(object.Key)
		return ok && homes[root] != nil
	}), nil
}

// splitKey takes apart the key of an object that SST keeps one of for each stage. The file is APP/STAGE with its extension.
func splitKey(key string) (root, kind, file string, ok bool) {
	parts := strings.Split(key, "/")
	n := len(parts)
	if n < 3 {
		return "", "", "", false
	}
	kind, file = parts[n-3]+"/", parts[n-2]+"/"+parts[n-1]
	// The name of a stage holds no dot.
	stage := strings.TrimSuffix(parts[n-1], extension)
	ok = slices.Contains([]string{stateFolder, lockFolder, passphraseFolder, "secret/"}, kind) &&
		parts[n-2] != "" && stage != "" && !strings.Contains(stage, ".")
	return strings.TrimSuffix(key, kind+file), kind, file, ok
}

func (h *home) add(kind, file string, object backends.Object) {
	stack := h.stacks[file]
	if stack == nil {
		stack = &Stack{home: h, file: file, lock: backends.OnlyLock{Store: h.store, Key: lockFolder + file, Parse: ParseLock}}
		h.stacks[file] = stack
	}
	if kind == lockFolder {
		stack.listedLock = true
	} else {
		stack.listedState = object
	}
}

func (h *home) sorted() []*Stack {
	return slices.SortedFunc(maps.Values(h.stacks), func(a, b *Stack) int { return strings.Compare(a.file, b.file) })
}

// confirm tells a home from any other folder named "app", by a look at its first few stages.
func (h *home) confirm(ctx context.Context) (bool, error) {
	const samples = 3
	for _, stack := range h.sorted()[:min(samples, len(h.stacks))] {
		if _, stages, err := h.store.Children(ctx, updateFolder+path.Dir(stack.file)+"/", ""); len(stages) > 0 {
			return true, nil
		} else if err != nil && !errors.Is(err, backends.ErrDenied) {
			return false, err
		}
		for key, mark := range map[string]string{stack.StateKey(): `"checkpoint"`, stack.lock.Key: `"updateID"`} {
			if start, err := backends.Peek(ctx, h.store, key); bytes.Contains(start, []byte(mark)) {
				return true, nil
			} else if err != nil && !errors.Is(err, backends.ErrNotFound) {
				return false, err
			}
		}
	}
	return false, nil
}
