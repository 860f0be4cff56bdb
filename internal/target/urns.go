package target

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"stateguard/backends"
	"stateguard/backends/pulumi"
	"stateguard/checkpoint"
)

// InfoFromURNs reads a checkpoint, and is Info under the "project/stack" that its URNs spell, if it has any.
func (t Target) InfoFromURNs(ctx context.Context) (backends.Info, error) {
	info := t.Info()
	data, err := t.readCheckpoint(ctx)
	if err != nil || data == nil {
		return info, err
	}
	doc, err := checkpoint.Parse(data)
	if err != nil {
		return info, err
	}
	info.Name = cmp.Or(doc.Name(), info.Name)
	return info, nil
}

// readCheckpoint returns nil for a stream, which can be read only once.
func (t Target) readCheckpoint(ctx context.Context) ([]byte, error) {
	if stack, isPulumi := t.Stack.(*pulumi.Stack); isPulumi {
		seen, err := stack.Glance(ctx)
		if err != nil {
			return nil, err
		}
		data, _, err := backends.Read(ctx, stack.Store(), seen.State.Key, checkpoint.MaxSize)
		return data, err
	}
	if t.File == Stdin {
		return nil, nil
	}
	if file, err := os.Stat(t.File); err != nil || !file.Mode().IsRegular() {
		return nil, err
	}
	store, err := backends.OpenLocal(filepath.Dir(t.File))
	if err != nil {
		return nil, err
	}
	defer func() { _ = store.Close() }()
	data, _, err := backends.Read(ctx, store, filepath.Base(t.File), checkpoint.MaxSize)
	return data, err
}
