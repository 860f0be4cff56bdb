package terraform

import (
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stateguard/backends"
)

// InDirectory returns the stacks of a working directory, a CDKTF app or a Terragrunt unit or tree, and none for
// any other directory. If the directory stands for one stack, that comes first and single is set. The path is absolute.
func (f *Finder) InDirectory(ctx context.Context, dir string) (_ []*Stack, single bool, _ error) {
	switch {
	case isApp(dir):
		stacks, err := f.inApp(ctx, dir, "")
		return stacks, false, err
	case isUnit(dir) || exists(filepath.Join(dir, "root.hcl")) || exists(filepath.Join(dir, "terragrunt.stack.hcl")):
		units := findUnits(dir)
		single = len(units) == 0 && isUnit(dir)
		if isUnit(dir) {
			units = append([]string{dir}, units...)
		}
		stacks, err := f.inTree(ctx, dir, units)
		return stacks, single, err
	case f.isInitialised(dir) || len(codeFiles(dir)) > 0:
		return f.workspaces(ctx, dir, f.AllWorkspaces, nameInDirectory(dir)), true, nil
	case inTerragruntTree(dir):
		stacks, err := f.inTree(ctx, dir, findUnits(dir))
		return stacks, false, err
	}
	return nil, false, nil
}

// InFolder returns the stacks below a folder of any kind, given a listing of it: those of the
// working directories that have been run, and the state files that belong to none.
func (f *Finder) InFolder(ctx context.Context, root string, objects []backends.Object) ([]*Stack, error) {
	dirs, files := map[string]bool{}, map[string]bool{}
	for _, object := range objects {
		folder, name := path.Split(object.Key)
		if described, ok := strings.CutSuffix(name, infoSuffix); ok && strings.HasPrefix(name, ".") {
			files[folder+strings.TrimPrefix(described, ".")] = true
		} else if hasStateName(object.Key) {
			files[object.Key] = true
		} else if isCode(name) || name == unitFile || name == appFile {
			dirs[filepath.Join(root, folder)] = true
		}
	}
	projects := slices.DeleteFunc(slices.Sorted(maps.Keys(dirs)), func(dir string) bool {
		return !isApp(dir) && !isUnit(dir) && (isSynthesized(dir) || !f.isInitialised(dir))
	})
	stacks, err := f.inTree(ctx, root, projects)
	found := map[string]bool{}
	for _, stack := range stacks {
		found[stack.Address()] = true
	}
	for _, key := range slices.Sorted(maps.Keys(files)) {
		statePath := filepath.Join(root, key)
		// Moving a state into a bucket leaves an empty file in the working directory.
		if _, isProject := slices.BinarySearch(projects, filepath.Dir(statePath)); isProject && path.Base(key) == defaultStateFile {
			continue
		}
		stack, localErr := Local(statePath, key)
		if err = errors.Join(err, localErr); localErr == nil && !found[stack.Address()] {
			stacks = append(stacks, stack)
		}
	}
	return stacks, err
}

// inTree names the stacks of the projects below root by their paths.
func (f *Finder) inTree(ctx context.Context, root string, projects []string) (stacks []*Stack, _ error) {
	parents := map[string]bool{}
	for _, dir := range projects {
		for above := dir; isUnit(dir) && len(above) > len(root); parents[above] = true {
			above = filepath.Dir(above)
		}
	}
	for _, dir := range projects {
		name, _ := filepath.Rel(root, dir) // Both are absolute.
		if dir == root && !isApp(dir) {
			name = filepath.Base(root)
		}
		switch name = filepath.ToSlash(name); {
		case isApp(dir):
			found, err := f.inApp(ctx, dir, name)
			if stacks = append(stacks, found...); err != nil {
				stacks = append(stacks, brokenStack(name, dir, err))
			}
		case !isUnit(dir):
			stacks = append(stacks, f.workspaces(ctx, dir, f.AllWorkspaces, nameAs(name))...)
		case !parents[dir] || f.unitWorkingDir(dir) != "":
			// One that has units below it and has never run is their shared configuration.
			stacks = append(stacks, f.inUnit(ctx, dir, name)...)
		}
	}
	return stacks, ctx.Err()
}

// isInitialised is true of a directory with local state too, where `terraform init` may record nothing.
func (f *Finder) isInitialised(dir string) bool {
	// A shared TF_DATA_DIR says nothing about this directory.
	recorded := exists(f.dataDir(dir)) && !filepath.IsAbs(f.getenv("TF_DATA_DIR"))
	return recorded || len(codeFiles(dir)) > 0 && exists(filepath.Join(dir, defaultStateFile))
}
