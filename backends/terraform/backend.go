package terraform

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"stateguard/backends"
)

const (
	defaultWorkspace = "default"
	defaultStateFile = "terraform.tfstate"
)

// A backend is where one configuration keeps its workspaces.
type backend interface {
	// stack returns the state of a workspace, as yet with no name.
	stack(workspace string) (*Stack, error)
	// workspaces lists those that have a state, other than the default.
	workspaces(ctx context.Context) ([]string, error)
}

func (f *Finder) openBackend(ctx context.Context, c config) (backend, error) {
	switch c.kind {
	case "local":
		return localBackend{
			defaultPath:  c.path(cmp.Or(c.text("path"), defaultStateFile)),
			workspaceDir: c.path(cmp.Or(c.text("workspace_dir"), "terraform.tfstate.d")),
		}, nil
	case "s3":
		return f.openS3(ctx, c)
	case "gcs":
		return f.openGCS(ctx, c)
	case "azurerm":
		return f.openAzure(ctx, c)
	}
	return nil, fmt.Errorf("%s uses the backend %q, and stateguard reads only s3, gcs, azurerm and local; "+
		"once you know that the holder of its lock is dead, use `terraform force-unlock`", c.dir, c.kind)
}

// A bucketBackend keeps each workspace under a key of the form before+workspace+after.
type bucketBackend struct {
	store         backends.Store
	defaultKey    string
	before, after string
	// addLocks gives a stack the holders that the settings ask for.
	addLocks func(*Stack)
}

func (b bucketBackend) stack(workspace string) (*Stack, error) {
	stack := &Stack{store: b.store, key: b.before + workspace + b.after}
	if workspace == defaultWorkspace {
		stack.key = b.defaultKey
	}
	b.addLocks(stack)
	return stack, nil
}

func (b bucketBackend) workspaces(ctx context.Context) ([]string, error) {
	folder, start := path.Split(b.before)
	objects, folders, err := b.store.Children(ctx, folder, start)
	if strings.Contains(b.after, "/") && len(folders) > 0 {
		objects, err = b.store.List(ctx, folder)
	}
	var names []string
	for _, object := range objects {
		name, starts := strings.CutPrefix(object.Key, b.before)
		name, ends := strings.CutSuffix(name, b.after)
		if starts && ends && name != "" && name != defaultWorkspace && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names, err
}

type localBackend struct{ defaultPath, workspaceDir string }

func (l localBackend) stack(workspace string) (*Stack, error) {
	if workspace == defaultWorkspace {
		return localStack(l.defaultPath)
	}
	return localStack(filepath.Join(l.workspaceDir, workspace, defaultStateFile))
}

func (l localBackend) workspaces(context.Context) (names []string, _ error) {
	entries, err := os.ReadDir(l.workspaceDir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

// localStack opens the nearest directory that exists, since Terraform makes the state's own only to write it.
func localStack(statePath string) (*Stack, error) {
	root, key := filepath.Dir(statePath), filepath.Base(statePath)
	for root != filepath.Dir(root) {
		if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		root, key = filepath.Dir(root), filepath.Base(root)+"/"+key
	}
	store, err := backends.OpenLocal(root)
	if err != nil {
		return nil, err
	}
	return &Stack{store: store, key: key, holders: []holder{newKernelLock(store, key, statePath)}}, nil
}

// customerKey decodes a key that the customer supplies. It is nil for the empty string.
func customerKey(encoded string) ([]byte, error) {
	if encoded == "" {
		return nil, nil
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || len(key) != 32 {
		return nil, errors.New("the backend's encryption key is not 32 bytes in base64")
	}
	return key, nil
}
