package target

import (
	"cmp"
	"context"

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

// readCheckpoint returns nil for a stream.
func (t Target) readCheckpoint(ctx context.Context) ([]byte, error) {
	if stack, isPulumi := t.Stack.(*pulumi.Stack); isPulumi {
		seen, err := stack.Glance(ctx)
		if err != nil {
			return nil, err
		}
		data, _, err := backends.Read(ctx, stack.Store(), seen.State.Key, checkpoint.MaxSize)
		return data, err
	}
	file, err := t.OpenRegular(ctx)
	if file == nil {
		return nil, err
	}
	defer file.Close()
	return file.Data, nil
}
