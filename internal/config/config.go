// Package config reads the file that tells a scheduled sweep its targets and each stack's policy.
package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"stateguard/backends"
	"stateguard/internal/target"
	"stateguard/internal/yamlfile"
)

const (
	maxSize       = 4 << 20
	parallelReads = 8
)

// A File is a config file. Its paths are relative to its own directory.
type File struct {
	Version       int      `yaml:"version"`
	Targets       []string `yaml:"targets"`
	DynamoDBTable string   `yaml:"dynamodb-table"`
	Rules         []string `yaml:"rules"`
	Defaults      Policy   `yaml:"defaults"`
	// Stacks are tried in order, and the first that matches a stack lies over the defaults.
	Stacks []Entry `yaml:"stacks"`
}

// An Entry is the policy of the stacks that match it.
type Entry struct {
	// Match is spelled like --stack.
	Match string `yaml:"match"`
	// Backend, if set, is how the URL of the stack's backend must begin.
	Backend string `yaml:"backend"`
	Policy  `yaml:",inline"`
}

// A Policy has nil for what it leaves open.
type Policy struct {
	// StaleAfter may be "never", to take back the default.
	StaleAfter  *StaleAfter `yaml:"stale-after"`
	ReportOnly  *bool       `yaml:"report-only"`
	Ignore      *bool       `yaml:"ignore"`
	AdoptLikely *bool       `yaml:"adopt-likely"`
	// Env is added to the environment of the stack's plugins and secrets manager.
	Env map[string]string `yaml:"env"`
}

// StaleAfter is a positive duration, or zero for "never".
type StaleAfter Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *StaleAfter) UnmarshalText(value []byte) error {
	if strings.EqualFold(string(value), "never") {
		return nil
	}
	if err := (*Duration)(s).UnmarshalText(value); err != nil || *s > 0 {
		return err
	}
	return errors.New("stale-after must be longer than zero, or never")
}

// Load reads and checks a config file.
func Load(path string) (*File, error) {
	data, err := yamlfile.Read(path, maxSize)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	file, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, paths := range [][]string{file.Targets, file.Rules} {
		for i, value := range paths {
			if !strings.Contains(value, "://") && !filepath.IsAbs(value) {
				paths[i] = filepath.Join(filepath.Dir(path), value)
			}
		}
	}
	return file, nil
}

func parse(data []byte) (*File, error) {
	var file File
	if err := cmp.Or(yamlfile.Decode(data, &file, "docs/cron.md"), yamlfile.RequireValues(data)); err != nil {
		return nil, err
	}
	if file.Version != 1 {
		return nil, errors.New("it must say \"version: 1\"")
	}
	for i, entry := range file.Stacks {
		if _, err := target.ParsePattern(entry.Match); err != nil {
			return nil, fmt.Errorf("match in entry %d of stacks: %w", i+1, err)
		}
	}
	return &file, nil
}

// ForEach returns the policy of each target. A nil File gives empty ones.
func (f *File) ForEach(ctx context.Context, targets []target.Target) []Policy {
	policies := make([]Policy, len(targets))
	if f == nil {
		return policies
	}
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i, t := range targets {
		if !slices.ContainsFunc(f.Stacks, func(e Entry) bool { return target.Pattern(e.Match).NeedsURNs(t) }) {
			policies[i] = f.lookUp(t.Info())
			continue
		}
		reads.Go(func() error {
			policies[i] = f.lookUpByURNs(ctx, t)
			return nil
		})
	}
	_ = reads.Wait()
	return policies
}

func (f *File) lookUpByURNs(ctx context.Context, t target.Target) Policy {
	stack, err := t.InfoFromURNs(ctx)
	policy := f.lookUp(stack)
	if err != nil {
		// It may be the stack of a stricter entry.
		policy.ReportOnly = new(true)
	}
	return policy
}

func (f *File) lookUp(stack backends.Info) Policy {
	at := slices.IndexFunc(f.Stacks, func(e Entry) bool {
		return target.Pattern(e.Match).Matches(stack) && strings.HasPrefix(stack.Backend, e.Backend)
	})
	if at < 0 {
		return f.Defaults
	}
	own, merged := f.Stacks[at].Policy, Policy{Env: map[string]string{}}
	merged.StaleAfter = cmp.Or(own.StaleAfter, f.Defaults.StaleAfter)
	merged.ReportOnly = cmp.Or(own.ReportOnly, f.Defaults.ReportOnly)
	merged.Ignore = cmp.Or(own.Ignore, f.Defaults.Ignore)
	merged.AdoptLikely = cmp.Or(own.AdoptLikely, f.Defaults.AdoptLikely)
	maps.Copy(merged.Env, f.Defaults.Env)
	maps.Copy(merged.Env, own.Env)
	return merged
}

// Environ returns Env as "NAME=value", sorted.
func (p Policy) Environ() []string {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		variables = append(variables, name+"="+p.Env[name])
	}
	return variables
}
