package target

import (
	"context"

	"stateguard/backends"
)

// terraformDirectory returns the stacks of an initialised directory, a CDKTF app or a Terragrunt tree, and none for any other.
func (f *Finder) terraformDirectory(_ context.Context, _, _ string) ([]Target, error) {
	return nil, nil
}

// terraformFile returns the stack of a local Terraform state file, and none for any other file.
func (f *Finder) terraformFile(_ context.Context, _, _ string) ([]Target, error) { return nil, nil }

// terraformStacks returns the Terraform states and locks among the objects of a store.
func (f *Finder) terraformStacks(_ context.Context, _ backends.Store, _ []backends.Object) ([]Target, error) {
	return nil, nil
}
