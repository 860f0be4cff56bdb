// Package target turns the TARGET and --stack arguments into stacks.
package target

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"stateguard/backends"
	"stateguard/backends/pulumi"
)

// Stdin is the TARGET that stands for standard input.
const Stdin = "-"

// A Target is one row of a report to be. Exactly one of Stack, File and Err is set.
type Target struct {
	Stack backends.Stack
	// File is a checkpoint or export that lies outside any backend, or [Stdin].
	File string
	// Err is why Address could not be searched.
	Err error

	// Address is the TARGET that finds it again, with no credentials. It is empty for the current directory.
	Address string
	// Flags are what else a command needs to find it, beside --stack.
	Flags []string
	// Named is set if it was asked for by name or by its directory, and not swept up.
	Named bool
	// Picked is set if a value of --stack names it, with no glob.
	Picked bool
	// ProjectDir is the stack's own project directory, if the command runs from there.
	// For a file it is the working project's, which counts if the file's URNs name that Project.
	ProjectDir, Project string
}

// Args returns the arguments that select exactly this target.
func (t Target) Args() []string {
	var args []string
	if t.Address != "" {
		args = append(args, t.Address)
	}
	if t.Stack != nil {
		args = append(args, "--stack", escapeGlob(t.Stack.Info().Name))
	}
	return append(args, t.Flags...)
}

// Info names the target in a report.
func (t Target) Info() backends.Info {
	switch {
	case t.Stack != nil:
		return t.Stack.Info()
	case t.File != "":
		return backends.Info{Name: t.File, Tool: "pulumi", Backend: t.File}
	case t.Address == "":
		here, _ := filepath.Abs(".")
		return backends.Info{Name: here, Backend: here}
	}
	return backends.Info{Name: t.Address, Backend: t.Address}
}

// A Finder finds stacks, and owns the stores that it opens for them.
type Finder struct {
	// Stacks are the values of --stack. With none, every stack is selected.
	Stacks []string
	// DynamoDBTable holds the Terraform locks of the S3 buckets among the targets.
	DynamoDBTable string

	mutex  sync.Mutex
	stores []backends.Store
}

// Find searches each address, or with none the current directory. An address that cannot be
// searched becomes a target with Err set. The error is for a --stack that selects nothing.
func (f *Finder) Find(ctx context.Context, addresses []string) ([]Target, error) {
	patterns, err := parsePatterns(f.Stacks)
	if err != nil {
		return nil, err
	}
	if len(addresses) == 0 {
		addresses = []string{""}
	}
	found := make([][]Target, len(addresses))
	var group errgroup.Group
	group.SetLimit(8)
	for i, address := range addresses {
		group.Go(func() error {
			var err error
			if found[i], err = f.search(ctx, address, patterns); err != nil {
				found[i] = append(found[i], Target{Address: shown(address), Err: err})
			}
			return nil
		})
	}
	_ = group.Wait()
	targets, err := patterns.choose(ctx, distinct(slices.Concat(found...)))
	return withWorkingApp(withWorkingProject(targets)), err
}

func isURL(address string) bool { return strings.Contains(address, "://") }

func shown(address string) string {
	if isURL(address) {
		return backends.Redact(address)
	}
	if strings.HasPrefix(address, "-") && address != Stdin {
		return "." + string(filepath.Separator) + address
	}
	return address
}

func (f *Finder) search(ctx context.Context, address string, patterns patterns) ([]Target, error) {
	if address == Stdin {
		return []Target{{File: Stdin, Address: Stdin, Named: true}}, nil
	}
	if isURL(address) {
		return f.inBackend(ctx, address, patterns)
	}
	path, err := filepath.Abs(address)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("no such file or directory; a TARGET is a directory, a file, or a URL such as s3://bucket")
	case err != nil:
		return nil, err
	case !info.IsDir():
		return f.inFile(ctx, address, path)
	}
	return f.inDirectory(ctx, address, path, patterns)
}

// inFile treats a checkpoint that lies in a backend as that backend's stack, so that its locks count.
func (f *Finder) inFile(ctx context.Context, address, path string) ([]Target, error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && !strings.Contains(filepath.ToSlash(path), "/"+pulumi.Folder) {
		path = resolved
	}
	if root, name, ok := pulumi.Locate(filepath.ToSlash(path)); ok {
		store, err := f.keep(backends.OpenLocal(root))
		if err != nil {
			return nil, err
		}
		backend, err := pulumi.Open(ctx, store)
		if err != nil {
			return nil, err
		}
		if stack := backend.Stack(name); stack != nil {
			return []Target{{Stack: stack, Address: store.URL(), Named: true}}, nil
		}
	}
	if targets, err := f.terraformFile(ctx, address, path); len(targets) > 0 || err != nil {
		return targets, err
	}
	return []Target{{File: address, Address: shown(address), Named: true}}, nil
}

func (f *Finder) keep(store backends.Store, err error) (backends.Store, error) {
	if err == nil {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.stores = append(f.stores, store)
	}
	return store, err
}

// Close closes the stores of every target found.
func (f *Finder) Close() error {
	var failures error
	for _, store := range f.stores {
		if err := store.Close(); err != nil {
			failures = errors.Join(failures, fmt.Errorf("close %s: %w", store.URL(), err))
		}
	}
	f.stores = nil
	return failures
}

// distinct keeps one target for a stack that several addresses lead to, a named one if there is one.
func distinct(targets []Target) []Target {
	first := make(map[backends.Info]int, len(targets))
	result := targets[:0]
	for _, t := range targets {
		if i, seen := first[t.Info()]; !seen || t.Err != nil {
			first[t.Info()] = len(result)
			result = append(result, t)
		} else if t.Named && !result[i].Named {
			result[i] = t
		}
	}
	return result
}
