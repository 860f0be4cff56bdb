package target

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"stateguard/backends"
	"stateguard/backends/pulumi"
)

// A Pattern is one value of --stack: a name in any of Pulumi's spellings, or a glob.
type Pattern string

type patterns []Pattern

// ParsePattern checks the syntax of a glob.
func ParsePattern(value string) (Pattern, error) {
	if _, err := path.Match(value, ""); err != nil || value == "" {
		return "", fmt.Errorf("%q is not a stack name or a glob such as 'shop/*'", value)
	}
	return Pattern(value), nil
}

func parsePatterns(values []string) (patterns, error) {
	parsed := make(patterns, len(values))
	for i, value := range values {
		var err error
		if parsed[i], err = ParsePattern(value); err != nil {
			return nil, fmt.Errorf("--stack: %w", err)
		}
	}
	return parsed, nil
}

var (
	globEscaper   = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	globUnescaper = strings.NewReplacer(`\\`, `\`, `\*`, "*", `\?`, "?", `\[`, "[")
)

func escapeGlob(name string) string { return globEscaper.Replace(name) }

// IsGlob reports whether the pattern has a wildcard.
func (p Pattern) IsGlob() bool { return escapeGlob(p.literal()) != string(p) }

func (p Pattern) literal() string { return globUnescaper.Replace(string(p)) }

// Matches reports whether the pattern selects a stack by its whole name, or by the part after the project.
func (p Pattern) Matches(info backends.Info) bool {
	spellings := []string{info.Name, path.Base(info.Name)}
	if info.Tool == "pulumi" {
		spellings = append(spellings, pulumi.Organization+"/"+info.Name, pulumi.Organization+"/"+path.Base(info.Name))
	}
	return slices.ContainsFunc(spellings, p.matchesName)
}

func (p Pattern) matchesName(name string) bool {
	matched, _ := path.Match(string(p), name)
	return matched
}

// within puts the project before each pattern that has none, as Pulumi does in a project's directory.
func (ps patterns) within(project string) patterns {
	scoped := slices.Clone(ps)
	for i, p := range ps {
		if stack := strings.TrimPrefix(string(p), pulumi.Organization+"/"); !strings.Contains(stack, "/") {
			scoped[i] = Pattern(escapeGlob(project) + "/" + stack)
		}
	}
	return scoped
}

// choose keeps the targets that a pattern selects, and those that are not stacks.
func (ps patterns) choose(ctx context.Context, targets []Target) ([]Target, error) {
	if len(ps) == 0 {
		return targets, nil
	}
	chosen := make([]bool, len(targets))
	unsearched := slices.ContainsFunc(targets, func(t Target) bool { return t.Stack == nil })
	for _, p := range ps {
		matches := p.among(ctx, targets)
		if len(matches) == 0 && !unsearched {
			return nil, p.noMatch(targets)
		}
		for _, i := range matches {
			first, this := targets[matches[0]].Info(), targets[i].Info()
			if !p.IsGlob() && first.Name != this.Name {
				return nil, fmt.Errorf("--stack %s could be %s or %s; give the whole name, or '*/%s' for all of them",
					p, first.Name, this.Name, p)
			}
			chosen[i] = true
			if !p.IsGlob() {
				targets[i].Named, targets[i].Picked = true, true
			}
		}
	}
	var result []Target
	for i, t := range targets {
		if chosen[i] || t.Stack == nil {
			result = append(result, t)
		}
	}
	return result, nil
}

// among returns the indexes of the matching stacks. A whole name wins over the same word as a last part.
func (p Pattern) among(ctx context.Context, targets []Target) []int {
	var exact, loose []int
	for i, t := range targets {
		switch {
		case t.Stack == nil:
		case !p.IsGlob() && t.Info().Name == p.literal():
			exact = append(exact, i)
		case p.Matches(t.Info()) || p.matchesLegacy(ctx, t):
			loose = append(loose, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return loose
}

// matchesLegacy lets "project/stack" select a stack of the legacy layout.
func (p Pattern) matchesLegacy(ctx context.Context, t Target) bool {
	if !p.NeedsURNs(t) {
		return false
	}
	info, err := t.InfoFromURNs(ctx)
	return err == nil && p.Matches(info)
}

// NeedsURNs reports whether only [Target.InfoFromURNs] can tell if the pattern matches:
// a file has no stack's name, and a stack of the legacy layout has no project's.
func (p Pattern) NeedsURNs(t Target) bool {
	if _, isPulumi := t.Stack.(*pulumi.Stack); !isPulumi {
		return t.File != ""
	}
	info := t.Info()
	return !strings.Contains(info.Name, "/") && !p.Matches(info) && Pattern(path.Base(string(p))).matchesName(info.Name)
}

func (p Pattern) noMatch(targets []Target) error {
	const alike = 0.7
	best, closest := alike, ""
	for _, t := range targets {
		name := t.Info().Name
		for _, spelling := range []string{name, path.Base(name)} {
			if score := smetrics.JaroWinkler(p.literal(), spelling, alike, 4); score > best {
				best, closest = score, name
			}
		}
	}
	if closest != "" && !p.IsGlob() {
		return fmt.Errorf("no stack matches --stack %s; did you mean %s?", p, closest)
	}
	return fmt.Errorf("no stack matches --stack %s; `stateguard scan --json` with the same TARGET lists them all", p)
}
