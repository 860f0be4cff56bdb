package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"stateguard/backends"
)

// A Finder finds the stacks of working directories, and owns the stores that it opens for them.
// The zero value is ready. It is not safe for concurrent use, but its stacks may be used side by side.
type Finder struct {
	// Env is the environment that Terraform runs in, as NAME=value pairs. Nil stands for our own.
	Env []string
	// AllWorkspaces adds each directory's other workspaces to its selected one.
	AllWorkspaces bool

	stores map[string]backends.Store
}

// Stores returns the stores opened so far, for a caller that closes them itself.
func (f *Finder) Stores() []backends.Store { return slices.Collect(maps.Values(f.stores)) }

// Close closes the stores of every stack found.
func (f *Finder) Close() (failures error) {
	for _, store := range f.stores {
		failures = errors.Join(failures, store.Close())
	}
	f.stores = nil
	return failures
}

// open shares one store, and so one sign-in, among the configurations that differ only in their key.
func (f *Finder) open(c config, purpose string, open func() (backends.Store, error)) (backends.Store, error) {
	identity := c.settings.Raw
	for _, setting := range []string{"key", "prefix"} {
		identity, _ = sjson.Delete(identity, setting) // The path is valid.
	}
	identity = c.kind + " " + purpose + " " + identity
	if c.namesFiles() {
		identity += c.dir
	}
	if store := f.stores[identity]; store != nil {
		return store, nil
	}
	store, err := open()
	if err != nil {
		return nil, err
	}
	if f.stores == nil {
		f.stores = map[string]backends.Store{}
	}
	f.stores[identity] = store
	return store, nil
}

// namesFiles reports whether the same settings could mean other credentials in another directory.
func (c config) namesFiles() bool {
	return c.text("credentials encryption_key custom_ca_bundle client_certificate_path client_id_file_path") != "" ||
		c.list("shared_credentials_files shared_credentials_file shared_config_files") != nil
}

func (f *Finder) getenv(name string) string {
	if f.Env == nil {
		return os.Getenv(name)
	}
	for _, pair := range slices.Backward(f.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func (f *Finder) dataDir(dir string) string {
	return config{dir: dir}.path(cmp.Or(f.getenv("TF_DATA_DIR"), ".terraform"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Workspace returns the stack that Terraform would lock if it ran in dir, named "DIR/WORKSPACE".
// It makes no request to the bucket.
func (f *Finder) Workspace(ctx context.Context, dir string) (*Stack, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	stack := f.workspaces(ctx, dir, false, nameInDirectory(dir))[0]
	return stack, stack.broken
}

func nameInDirectory(dir string) func(string) string {
	return func(workspace string) string { return filepath.Base(dir) + "/" + workspace }
}

// nameAs gives the default workspace the plain name.
func nameAs(name string) func(string) string {
	return func(workspace string) string {
		if workspace == defaultWorkspace {
			return name
		}
		return path.Join(name, workspace)
	}
}

func brokenStack(name, dir string, cause error) *Stack {
	return &Stack{name: name, backend: dir, broken: cause}
}

// workspaces returns the selected workspace first. What cannot be opened is a stack that says why.
func (f *Finder) workspaces(ctx context.Context, dir string, all bool, name func(workspace string) string) []*Stack {
	selected, selectionErr := f.selectedWorkspace(dir)
	c, err := readConfig(dir, f.dataDir(dir), f.getenv)
	var opened backend
	if err = cmp.Or(selectionErr, err); err == nil {
		opened, err = f.openBackend(ctx, c)
	}
	var others []string
	if err == nil && all {
		others, err = opened.workspaces(ctx)
		others = slices.DeleteFunc(append(others, defaultWorkspace), func(other string) bool { return other == selected })
	}
	if err != nil {
		return []*Stack{brokenStack(name(selected), dir, err)}
	}
	var stacks []*Stack
	for _, workspace := range append([]string{selected}, others...) {
		stack, err := opened.stack(workspace)
		if err != nil {
			stack = brokenStack("", dir, err)
		}
		stack.name, stack.backend = name(workspace), stack.Address()
		stacks = append(stacks, stack)
	}
	stacks[0].dir = dir
	return stacks
}

func (f *Finder) selectedWorkspace(dir string) (string, error) {
	recorded, err := readText(filepath.Join(f.dataDir(dir), "environment"))
	name := cmp.Or(f.getenv("TF_WORKSPACE"), strings.TrimSpace(string(recorded)), defaultWorkspace)
	if err == nil && (name == ".." || strings.ContainsAny(name, `/\`)) {
		err = fmt.Errorf("%q is not the name of a workspace; check TF_WORKSPACE", name)
	}
	return name, err
}

// InFile returns the stack of a local state file, and nil for any other file.
func InFile(ctx context.Context, statePath string) (*Stack, error) {
	// Looking into a pipe would use up its content.
	if info, err := os.Stat(statePath); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	stack, err := Local(statePath, filepath.Base(statePath))
	if err != nil || strings.HasSuffix(statePath, stateSuffix) {
		return stack, err
	}
	if start, err := backends.Peek(ctx, stack.store, stack.key); err != nil || !looksLikeState(start) {
		return nil, err
	}
	return stack, nil
}

// Local returns the stack of the state at an absolute path, which need not exist.
func Local(statePath, name string) (*Stack, error) {
	stack, err := localStack(statePath)
	if err == nil {
		stack.name, stack.backend = name, stack.Address()
	}
	return stack, err
}
