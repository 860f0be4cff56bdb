package terraform

import (
	"cmp"
	"context"
	"crypto/sha1" //nolint:gosec // Terragrunt names its caches by SHA-1.
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const unitFile = "terragrunt.hcl"

func isUnit(dir string) bool { return exists(filepath.Join(dir, unitFile)) }

// maxDepth bounds the search for the units of a tree.
const maxDepth = 12

// findUnits returns the Terragrunt units below root, outside caches.
func findUnits(root string) (dirs []string) {
	// The separator makes a root that is a symbolic link count as its directory.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(dir string, entry fs.DirEntry, err error) error {
		if dir = filepath.Clean(dir); err != nil || dir == root || !entry.IsDir() {
			return nil //nolint:nilerr // A directory that cannot be read has no unit that this account could have run.
		}
		hidden := strings.HasPrefix(entry.Name(), ".") && entry.Name() != ".terragrunt-stack"
		if hidden || entry.Name() == "node_modules" || strings.Count(dir[len(root):], string(filepath.Separator)) > maxDepth {
			return filepath.SkipDir
		}
		if isUnit(dir) {
			dirs = append(dirs, dir)
		}
		return nil
	})
	return dirs
}

func inTerragruntTree(dir string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if isUnit(dir) || exists(filepath.Join(dir, "root.hcl")) {
			return true
		}
	}
	return false
}

func (f *Finder) inUnit(ctx context.Context, unit, name string) []*Stack {
	dir := f.unitWorkingDir(unit)
	if dir == "" {
		return []*Stack{brokenStack(name, unit, errors.New(
			"the unit has not run here, so its backend is not known; run `terragrunt init`, or give the bucket's URL as TARGET"))}
	}
	return f.workspaces(ctx, dir, f.AllWorkspaces, nameAs(name))
}

// unitWorkingDir returns where Terragrunt last ran Terraform for a unit: in a cache, or with no source in the unit itself.
func (f *Finder) unitWorkingDir(unit string) string {
	cache := filepath.Join(unit, ".terragrunt-cache")
	if shared := cmp.Or(f.getenv("TG_DOWNLOAD_DIR"), f.getenv("TERRAGRUNT_DOWNLOAD")); shared != "" {
		sum := sha1.Sum([]byte(filepath.ToSlash(unit))) //nolint:gosec // See the import.
		cache = filepath.Join(config{dir: unit}.path(shared), base64.RawURLEncoding.EncodeToString(sum[:]))
	}
	var newest string
	var newestTime time.Time
	// A change of source leaves the earlier copy in the cache.
	for _, dir := range append(findUnits(cache), unit) {
		if !f.isInitialised(dir) {
			continue
		}
		// Terragrunt copies the unit's files in on every run.
		used := lastChange(filepath.Join(f.dataDir(dir), defaultStateFile), filepath.Join(dir, defaultStateFile),
			filepath.Join(dir, ".terragrunt-module-manifest"))
		if newest == "" || used.After(newestTime) {
			newest, newestTime = dir, used
		}
	}
	return newest
}

func lastChange(paths ...string) (last time.Time) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}
