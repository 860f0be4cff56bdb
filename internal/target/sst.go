package target

import (
	"context"

	"stateguard/backends"
)

// sstStacks returns the SST stages among the objects of a store.
func (f *Finder) sstStacks(_ context.Context, _ backends.Store, _ []backends.Object) ([]Target, error) {
	return nil, nil
}
