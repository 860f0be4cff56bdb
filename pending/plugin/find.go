package plugin

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// Env is an environment, as os.Environ returns it.
type Env []string

// Lookup returns a variable's value. The last entry wins, as it does for a child process.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

func (e Env) get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// MissingError says that a plugin is not installed.
type MissingError struct{ Spec Spec }

func (e *MissingError) Error() string {
	return fmt.Sprintf("the provider plugin %s is not installed", e.Spec)
}

// Find returns a plugin's executable, looking where Pulumi does: the project's overrides, PATH, then the
// plugin cache. Pulumi's own search reads the process's environment and writes to the cache.
func Find(spec Spec, env Env, projectDir string) (string, error) {
	want, err := spec.descriptor()
	if err != nil {
		return "", err
	}
	if dir := projectOverride(want, projectDir); dir != "" {
		return executableIn(dir, want)
	}
	if ignore, _ := strconv.ParseBool(env.get("PULUMI_IGNORE_AMBIENT_PLUGINS")); !ignore {
		for _, dir := range filepath.SplitList(env.get("PATH")) {
			if path, err := exec.LookPath(filepath.Join(dir, want.File())); err == nil && filepath.IsAbs(path) {
				return path, nil
			}
		}
	}
	cache, err := cacheDir(env)
	if err != nil {
		return "", err
	}
	installed, err := workspace.GetPluginsFromDir(cache)
	if err != nil {
		return "", fmt.Errorf("listing the plugin cache: %w", err)
	}
	choose := workspace.SelectCompatiblePlugin
	if want.Version == nil {
		choose = workspace.LegacySelectCompatiblePlugin
	}
	match := choose(installed, want)
	if match == nil {
		return "", &MissingError{spec}
	}
	return executableIn(filepath.Join(match.Path, want.SubDir()), want)
}

func cacheDir(env Env) (string, error) {
	if home := env.get("PULUMI_HOME"); home != "" {
		return filepath.Join(home, workspace.PluginDir), nil
	}
	return workspace.GetPluginDir()
}

// projectOverride returns the folder that Pulumi.yaml names for a plugin, under plugins or packages.
func projectOverride(want workspace.PluginDescriptor, projectDir string) string {
	if projectDir == "" {
		return ""
	}
	path, err := workspace.DetectProjectPathFrom(projectDir)
	if err != nil || path == "" {
		return ""
	}
	project, err := workspace.LoadProject(path)
	if err != nil { // A broken project file must not block the repair of its state.
		return ""
	}
	resolve := func(dir string) string {
		if filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(filepath.Dir(path), dir)
	}
	if project.Plugins != nil {
		for _, override := range project.Plugins.Providers {
			version, err := semver.ParseTolerant(override.Version)
			if override.Name == want.Name && (err != nil || want.Version == nil || version.EQ(*want.Version)) {
				return resolve(override.Path)
			}
		}
	}
	for _, declared := range project.GetPackageSpecs() {
		source := resolve(declared.Source)
		if filepath.Base(source) == want.File() {
			source = filepath.Dir(source)
		}
		if _, err := executableIn(source, want); err == nil {
			return source
		}
	}
	return ""
}

func executableIn(dir string, want workspace.PluginDescriptor) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(filepath.Join(dir, want.File()))
	if err == nil {
		return path, nil
	}
	if _, statErr := os.Stat(filepath.Join(dir, "PulumiPlugin.yaml")); statErr == nil {
		return "", fmt.Errorf("the plugin in %s is source code that only Pulumi can run", dir)
	}
	return "", fmt.Errorf("the provider plugin %s cannot be run: %w", want.Name, err)
}
