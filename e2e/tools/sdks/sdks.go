// Package sdks reads what providers publish about their types and lookup functions.
package sdks

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// versions pins the npm SDKs, a package's newest first. Older ones hold the spellings that states still have.
//
//go:embed versions.txt
var versions string

// SDK is one version of one provider.
type SDK struct {
	Name      string
	Config    *Shape
	Resources map[string]Member
	Functions map[string]Member
	// Imports holds the Import section of each type's documentation, which may be empty. It has no aliases.
	Imports map[string]string
}

// Member is a resource type or a lookup function.
type Member struct{ Inputs, Outputs *Shape }

// Shape is an object, or a list of objects. A nil Shape is a plain value.
type Shape struct {
	Fields map[string]Field
	// Open marks a map, which may have any key.
	Open bool
}

// Field is one property of a [Shape].
type Field struct {
	Shape    *Shape
	Required bool
}

// At follows a dotted path, in which a number picks a list's item, and reports whether it exists.
func (s *Shape) At(path string) (*Shape, bool) {
	for step := range strings.SplitSeq(path, ".") {
		if _, err := strconv.Atoi(step); err == nil || s != nil && s.Open {
			continue
		}
		if s == nil {
			return nil, false
		}
		field, ok := s.Fields[step]
		if !ok {
			return nil, false
		}
		s = field.Shape
	}
	return s, true
}

// Has reports whether a dotted path exists.
func (s *Shape) Has(path string) bool {
	_, ok := s.At(path)
	return ok
}

// shapes holds named shapes, so that one can be referred to before it is defined.
type shapes map[string]*Shape

func (all shapes) named(name string) *Shape {
	if all[name] == nil {
		all[name] = &Shape{Fields: map[string]Field{}}
	}
	return all[name]
}

// Published returns the pinned SDKs of a package, newest first. It fetches each into the cache folder once.
func Published(ctx context.Context, cache, pkg string) ([]*SDK, error) {
	var all []*SDK
	for pin := range strings.FieldsSeq(versions) {
		if !strings.HasPrefix(pin, pkg+"@") {
			continue
		}
		archive, err := fetch(ctx, cache, pin)
		if err != nil {
			return nil, err
		}
		sdk, err := readArchive(archive)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", archive, err)
		}
		sdk.Name = pin
		all = append(all, sdk)
	}
	if all == nil {
		return nil, fmt.Errorf("no SDK of %s is pinned", pkg)
	}
	return all, nil
}

func fetch(ctx context.Context, cache, pin string) (string, error) {
	name := "pulumi-" + strings.Replace(pin, "@", "-", 1) + ".tgz"
	archive := filepath.Join(cache, name)
	if _, err := os.Stat(archive); err == nil {
		return archive, nil
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	// An interrupted download must not pass for the archive.
	scratch, err := os.MkdirTemp(cache, "new-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	pack := exec.CommandContext(ctx, "npm", "pack", "--loglevel=error", "--pack-destination", scratch, "@pulumi/"+pin)
	if out, err := pack.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm pack @pulumi/%s: %w\n%s", pin, err, out)
	}
	return archive, os.Rename(filepath.Join(scratch, name), archive)
}
