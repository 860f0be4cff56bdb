package target

import (
	"context"

	"stateguard/backends"
	"stateguard/backends/sst"
)

// sstStacks returns the SST stages among the objects of a store.
func (f *Finder) sstStacks(ctx context.Context, store backends.Store, objects []backends.Object) ([]Target, error) {
	stacks, err := sst.Stacks(ctx, store, objects)
	targets := make([]Target, len(stacks))
	for i, stack := range stacks {
		targets[i] = Target{Stack: stack, Address: stack.Info().Backend}
	}
	return targets, err
}
