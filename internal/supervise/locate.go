package supervise

import (
	"cmp"
	"context"
	"crypto/sha1" //nolint:gosec // Pulumi names a file by it.
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	stackworkspace "github.com/pulumi/pulumi/pkg/v3/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"stateguard/backends"
	"stateguard/backends/terraform"
	"stateguard/internal/target"
)

// locateTime bounds the search for a stack, for which a deployment may be waiting.
const locateTime = 20 * time.Second

// locate finds the stack that an engine works on, or if that is open, those of its project that are locked.
// The process must have the engine's environment.
func (r *run) locate(ctx context.Context, call *invocation) ([]target.Target, error) {
	ctx, cancel := context.WithTimeout(ctx, locateTime)
	defer cancel()
	if call.dir == "" {
		return nil, errors.New("its working directory cannot be read")
	}
	dir := call.workDir()
	if call.tool == terraformTool {
		return r.locateTerraform(ctx, dir, call.env)
	}

	projectFile, err := workspace.DetectProjectPathFrom(dir)
	name := cmp.Or(call.stack, call.getenv("PULUMI_STACK"))
	if projectFile != "" {
		dir = filepath.Dir(projectFile)
		name = cmp.Or(name, selectedStack(projectFile))
	} else if name == "" {
		return nil, cmp.Or(err, workspace.ErrProjectNotFound)
	}
	address := dir
	if projectFile == "" {
		if address, err = stackworkspace.GetCurrentCloudURL(stackworkspace.Instance, env.Global(), nil); address == "" {
			return nil, cmp.Or(err, errors.New("no backend is set"))
		}
	}
	targets, err := r.find(ctx, address, []string{cmp.Or(name, "*")})
	if name == "" && len(targets) == 1 {
		targets[0].Named, targets[0].ProjectDir = true, dir
	}
	for i := range targets {
		// A program's directory is often a temporary one, so a suggested command names the backend.
		if targets[i].Address = r.address(dir); targets[i].Address != "" || call.getenv("PULUMI_BACKEND_URL") != r.ownBackend {
			targets[i].Address = targets[i].Info().Backend
		}
	}
	return slices.DeleteFunc(targets, func(t target.Target) bool {
		if t.Named {
			return false
		}
		seen, err := t.Stack.Glance(ctx)
		return err != nil || len(seen.Locks) == 0
	}), err
}

func (r *run) locateTerraform(ctx context.Context, dir string, env []string) ([]target.Target, error) {
	finder := &terraform.Finder{Env: env}
	r.closeLater(finder)
	stack, err := finder.Workspace(ctx, dir)
	if err != nil {
		return nil, err
	}
	// Terragrunt runs its engine in a folder that is named by a hash. People know the unit.
	if unit, _, cached := strings.Cut(dir, string(filepath.Separator)+".terragrunt-cache"); cached {
		if stacks, single, _ := finder.InDirectory(ctx, unit); single && stacks[0].Address() == stack.Address() {
			stack, dir = stacks[0], unit
		}
	}
	return []target.Target{{Stack: stack, Address: r.address(dir), Named: true}}, nil
}

// find returns only stacks, and the first reason why there may be more.
func (r *run) find(ctx context.Context, address string, stacks []string) ([]target.Target, error) {
	finder := &target.Finder{Stacks: stacks, DynamoDBTable: r.DynamoDBTable}
	r.closeLater(finder)
	targets, err := finder.Find(ctx, []string{address})
	return slices.DeleteFunc(targets, func(t target.Target) bool {
		err = cmp.Or(err, t.Err)
		return t.Stack == nil
	}), err
}

// address is the TARGET for a directory.
func (r *run) address(dir string) string {
	if relative, err := filepath.Rel(r.dir, dir); err == nil && relative == "." {
		return ""
	}
	return dir
}

func (r *run) closeLater(finder io.Closer) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.finders = append(r.finders, finder)
}

// selectedStack reads the choice of `pulumi stack select`, or "". Pulumi's own reader keeps its
// first answer for the life of a process, and a script may select another stack for each engine.
func selectedStack(projectFile string) string {
	project, err := workspace.LoadProject(projectFile)
	if err != nil {
		return ""
	}
	backendURL, _ := stackworkspace.GetCurrentCloudURL(stackworkspace.Instance, env.Global(), project)
	resolved, _ := filepath.EvalSymlinks(projectFile)
	for _, spelling := range []string{resolved, projectFile} {
		name := fmt.Sprintf("%s-%x-%s", project.Name, sha1.Sum([]byte(spelling)), stackworkspace.WorkspaceFile) //nolint:gosec // A name.
		path, _ := workspace.GetPulumiPath(stackworkspace.WorkspaceDir, name)
		var settings stackworkspace.Settings
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &settings) == nil {
			stack, _ := settings.StackForBackend(backendURL)
			return stack
		}
	}
	return ""
}

// keyOf is the same for a stack however it was found.
func keyOf(stack backends.Stack) string {
	if state, ok := stack.(*terraform.Stack); ok {
		return state.Address()
	}
	return stack.Info().Backend + " " + stack.Info().Name
}
