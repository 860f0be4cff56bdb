package target

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	stackworkspace "github.com/pulumi/pulumi/pkg/v3/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"stateguard/backends"
	"stateguard/backends/pulumi"
	"stateguard/backends/sst"
)

// inDirectory takes a directory for what it holds itself, and only then for part of a project above it.
func (f *Finder) inDirectory(ctx context.Context, address, dir string, patterns patterns) ([]Target, error) {
	projectFile, err := workspace.DetectProjectPathFrom(dir)
	if err != nil && !errors.Is(err, workspace.ErrProjectNotFound) {
		return nil, err
	}
	if projectFile != "" && filepath.Dir(projectFile) == dir {
		return f.inProject(ctx, address, dir, projectFile, patterns)
	}
	if sst.IsApp(dir) {
		return nil, errSSTApp
	}
	if targets, err := f.terraformDirectory(ctx, address, dir); len(targets) > 0 || err != nil {
		return targets, err
	}
	if filepath.Base(dir)+"/" == pulumi.Folder {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(filepath.Join(dir, pulumi.Folder, "stacks")); err == nil || address != "" {
		store, err := f.keep(backends.OpenLocal(dir))
		if err != nil {
			return nil, err
		}
		targets, err := f.inStore(ctx, store, patterns)
		if projectFile == "" || !errors.Is(err, errNothingFound) {
			return targets, err
		}
	}
	if projectFile != "" {
		return f.inProject(ctx, address, dir, projectFile, patterns)
	}
	backendURL, err := currentBackend(nil)
	if err != nil {
		return nil, fmt.Errorf("this directory holds no Pulumi project, backend or Terraform configuration, and %w", err)
	}
	return f.inBackend(ctx, backendURL, patterns)
}

func currentBackend(project *workspace.Project) (string, error) {
	backendURL, err := stackworkspace.GetCurrentCloudURL(stackworkspace.Instance, env.Global(), project)
	if err == nil && backendURL == "" {
		err = errors.New("no backend is set; give its URL as TARGET, set PULUMI_BACKEND_URL or run `pulumi login`")
	}
	return backendURL, err
}

// inProject finds the backend and the stack as `pulumi` would in dir. With none selected, it takes all of the project's.
func (f *Finder) inProject(ctx context.Context, address, dir, projectFile string, given patterns) ([]Target, error) {
	project, err := workspace.LoadProject(projectFile)
	if err != nil {
		return nil, fmt.Errorf("%w; to do without the project, give the backend's URL as TARGET", err)
	}
	backendURL, err := currentBackend(project)
	if err != nil {
		return nil, err
	}
	wanted := given
	if len(given) == 0 {
		selected, err := selectedStack(dir, backendURL)
		if err != nil {
			return nil, err
		}
		if selected != "" {
			wanted = patterns{Pattern(escapeGlob(selected))}
		}
	}
	store, err := f.keep(backends.Open(ctx, relativeTo(dir, backendURL)))
	if err != nil {
		return nil, err
	}
	backend, err := pulumi.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	targets, err := projectStacks(ctx, backend, string(project.Name), wanted)
	for i := range targets {
		t := &targets[i]
		t.Address, t.Named = shown(address), t.Named || len(wanted) == 0 && len(targets) == 1
		t.Picked = t.Picked && len(given) > 0
		if t.Named && (backend.Legacy || path.Dir(t.Info().Name) == string(project.Name)) {
			t.ProjectDir = filepath.Dir(projectFile)
		}
	}
	return targets, err
}

func projectStacks(ctx context.Context, backend *pulumi.Backend, project string, wanted patterns) ([]Target, error) {
	scoped := wanted
	if len(wanted) == 0 {
		scoped = patterns{"*"}
	}
	if !backend.Legacy || len(wanted) == 0 {
		scoped = scoped.within(project)
	}
	targets, err := inPulumi(ctx, backend, scoped)
	if err != nil {
		return nil, err
	}
	targets, err = scoped.choose(ctx, targets)
	if err != nil && len(wanted) == 0 {
		err = fmt.Errorf("the backend has no stack of the project %s; check PULUMI_BACKEND_URL or `pulumi login`", project)
	}
	return targets, err
}

func selectedStack(dir, backendURL string) (string, error) {
	if name, set := os.LookupEnv("PULUMI_STACK"); set {
		return name, nil
	}
	settings, err := stackworkspace.Instance.New(dir)
	if err != nil {
		return "", err
	}
	name, _ := settings.Settings().StackForBackend(backendURL)
	return name, nil
}

// relativeTo makes a relative file:// URL mean what it does for a `pulumi` that runs in dir.
func relativeTo(dir, backendURL string) string {
	rest, isFile := strings.CutPrefix(backendURL, "file://")
	if !isFile || strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "~") || filepath.IsAbs(rest) {
		return backendURL
	}
	return "file://" + (&url.URL{Path: filepath.ToSlash(dir)}).EscapedPath() + "/" + rest
}

// withWorkingProject notes for which stacks the working directory is the project's, although a backend was the TARGET.
// That holds only for a named stack: a project's stacks are often in different accounts.
func withWorkingProject(targets []Target) []Target {
	open := func(t Target) bool { return t.Named && t.Err == nil && t.ProjectDir == "" && t.Info().Tool == "pulumi" }
	if !slices.ContainsFunc(targets, open) {
		return targets
	}
	projectFile, err := workspace.DetectProjectPathFrom(".")
	if err != nil {
		return targets
	}
	project, err := workspace.LoadProject(projectFile)
	for i, t := range targets {
		if err == nil && open(t) && (t.File != "" || path.Dir(t.Info().Name) == string(project.Name)) {
			targets[i].ProjectDir, targets[i].Project = filepath.Dir(projectFile), string(project.Name)
		}
	}
	return targets
}
