// Package rules holds, as data, the ways to find a resource's ID from its inputs.
package rules

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ryanuber/go-glob"

	"stateguard/internal/yamlfile"
)

// A built-in file is named PACKAGE.yaml or PACKAGE.TOPIC.yaml, and is parsed only when that package is
// asked for. other.yaml serves the packages that have no file.
//
//go:embed builtin/*.yaml
var builtin embed.FS

// maxFileSize is some fifty times the size of all built-in rules.
const maxFileSize = 8 << 20

// Set is the built-in rules and the user's. It is safe for concurrent use, and its zero value holds the
// built-in rules alone.
type Set struct {
	user index

	mu      sync.Mutex
	builtin map[string]*index
}

// Load returns the built-in rules, overridden by those in files. A later file wins over an earlier one.
func Load(files ...string) (*Set, error) {
	set := &Set{}
	for _, name := range slices.Backward(files) {
		content, err := yamlfile.Read(name, maxFileSize)
		if err != nil {
			return nil, fmt.Errorf("read the rules: %w", err)
		}
		file, err := Parse(name, content)
		if err != nil {
			return nil, err
		}
		if err := yamlfile.RequireValues(content); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		set.user.add(file)
	}
	return set, nil
}

// Builtin parses the built-in files of one package.
func Builtin(pkg string) ([]*File, error) {
	entries, err := builtin.ReadDir("builtin")
	if err != nil {
		return nil, err
	}
	var files []*File
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), pkg+".") {
			continue
		}
		content, err := builtin.ReadFile("builtin/" + entry.Name())
		if err != nil {
			return nil, err
		}
		file, err := Parse("built-in "+entry.Name(), content)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// Kind is what is known about one resource type.
type Kind struct {
	Type string
	// Rule is never nil. For a type that has no rule it is empty.
	Rule    *Rule
	Package Package
	// Family is the package whose rules apply: the type's own, or the one that it is like.
	Family string
}

// Kind returns the rule and the package settings for a type. The user's rules come first, and among
// either kind an exact type before a pattern.
func (s *Set) Kind(token string) (Kind, error) {
	pkg, _, _ := strings.Cut(token, ":")
	kind := Kind{Type: token, Rule: &Rule{}, Family: pkg}
	other, err := s.load("other")
	if err != nil {
		return kind, err
	}
	for _, layer := range []*index{other, &s.user} {
		if settings := layer.packages[pkg]; settings != nil && settings.Like != "" {
			kind.Family = settings.Like
		}
	}
	own, err := s.load(kind.Family)
	if err != nil {
		return kind, err
	}
	for _, layer := range []*index{other, own, &s.user} {
		if rule := layer.find(token); rule != nil {
			kind.Rule = rule
		}
		kind.Package.merge(layer.packages[kind.Family])
	}
	return kind, nil
}

func (p *Package) merge(over *Package) {
	if over == nil {
		return
	}
	if p.Scope == nil {
		p.Scope = map[string]*Fact{}
	}
	maps.Copy(p.Scope, over.Scope)
	p.Ignore = append(p.Ignore, over.Ignore...)
	if over.NotFound.Given() {
		p.NotFound = over.NotFound
	}
}

func (s *Set) load(pkg string) (*index, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if loaded := s.builtin[pkg]; loaded != nil {
		return loaded, nil
	}
	files, err := Builtin(pkg)
	if err != nil {
		return nil, err
	}
	loaded := &index{}
	for _, file := range files {
		loaded.add(file)
	}
	if s.builtin == nil {
		s.builtin = map[string]*index{}
	}
	s.builtin[pkg] = loaded
	return loaded, nil
}

// Tokens returns every type and pattern that the rule serves, the bridge's included.
func (r *Rule) Tokens() []string {
	tokens := slices.Clone(r.Types)
	for _, name := range r.Terraform {
		tokens = append(tokens, BridgeToken(name, true))
	}
	return tokens
}

// Aliases returns the types, this one first, under which a state may record the same cloud resource.
func (k Kind) Aliases() []string {
	others := slices.DeleteFunc(k.Rule.Tokens(), func(t string) bool { return t == k.Type || strings.Contains(t, "*") })
	return append([]string{k.Type}, others...)
}

// index finds rules by type. What is added first wins.
type index struct {
	exact    map[string]*Rule
	patterns []*Rule
	packages map[string]*Package
}

func (x *index) add(file *File) {
	if x.exact == nil {
		x.exact, x.packages = map[string]*Rule{}, map[string]*Package{}
	}
	for name, settings := range file.Packages {
		if x.packages[name] == nil {
			x.packages[name] = settings
		}
	}
	for _, rule := range file.Rules {
		for _, token := range rule.Tokens() {
			if strings.Contains(token, "*") {
				x.patterns = append(x.patterns, rule)
			} else if x.exact[token] == nil {
				x.exact[token] = rule
			}
		}
	}
}

func (x *index) find(token string) *Rule {
	if rule := x.exact[token]; rule != nil {
		return rule
	}
	for _, rule := range x.patterns {
		if slices.ContainsFunc(rule.Types, func(pattern string) bool { return glob.Glob(pattern, token) }) {
			return rule
		}
	}
	return nil
}
