package target

import (
	"context"
	"slices"
	"strings"

	"stateguard/backends"
	"stateguard/backends/terraform"
)

// terraformDirectory returns the stacks of a working directory, a CDKTF app or a Terragrunt tree, and none for any other.
func (f *Finder) terraformDirectory(ctx context.Context, address, dir string) ([]Target, error) {
	var single bool
	stacks, err := f.inWorkspaces(func(finder *terraform.Finder) (stacks []*terraform.Stack, err error) {
		stacks, single, err = finder.InDirectory(ctx, dir)
		return stacks, err
	})
	return terraformTargets(stacks, shown(address), single && len(f.Stacks) == 0), err
}

// inWorkspaces searches the selected workspaces, and all of them if --stack asks for more.
func (f *Finder) inWorkspaces(search func(*terraform.Finder) ([]*terraform.Stack, error)) ([]*terraform.Stack, error) {
	var finder terraform.Finder
	stacks, err := search(&finder)
	wantsMore := func(value string) bool {
		p := Pattern(value)
		return p.IsGlob() || !slices.ContainsFunc(stacks, func(s *terraform.Stack) bool { return p.Matches(s.Info()) })
	}
	if err == nil && len(stacks) > 0 && slices.ContainsFunc(f.Stacks, wantsMore) {
		finder.AllWorkspaces = true
		stacks, err = search(&finder)
	}
	for _, store := range finder.Stores() {
		_, _ = f.keep(store, nil)
	}
	return stacks, err
}

func terraformTargets(stacks []*terraform.Stack, address string, named bool, flags ...string) []Target {
	targets := make([]Target, len(stacks))
	for i, stack := range stacks {
		targets[i] = Target{Stack: stack, Address: address, Named: named, Flags: flags}
	}
	return targets
}

// terraformFile returns the stack of a local Terraform state file, and none for any other file.
func (f *Finder) terraformFile(ctx context.Context, address, path string) ([]Target, error) {
	stack, err := terraform.InFile(ctx, path)
	if stack == nil {
		return nil, err
	}
	return []Target{{Stack: stack, Address: shown(address), Named: true}}, err
}

// terraformStacks returns the Terraform states and locks among the objects of a store.
func (f *Finder) terraformStacks(ctx context.Context, store backends.Store, objects []backends.Object) ([]Target, error) {
	if root := backends.DirectoryOf(store); root != "" {
		stacks, err := f.inWorkspaces(func(finder *terraform.Finder) ([]*terraform.Stack, error) {
			return finder.InFolder(ctx, root, objects)
		})
		return terraformTargets(stacks, store.URL(), false), err
	}
	var table backends.Store
	var flags []string
	if f.DynamoDBTable != "" && strings.HasPrefix(store.URL(), "s3:") {
		var err error
		if table, err = f.keep(backends.OpenTable(ctx, store, f.DynamoDBTable, "")); err != nil {
			return nil, err
		}
		flags = []string{"--dynamodb-table", f.DynamoDBTable}
	}
	stacks, exact, err := terraform.InBucket(ctx, store, objects, table)
	return terraformTargets(stacks, store.URL(), exact, flags...), err
}
