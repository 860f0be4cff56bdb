package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
)

// Mend sorts and prunes the resources, with the outcome of `pulumi state repair`.
// If that does not make the state valid, it changes nothing and returns what stands in the way.
func (d *Document) Mend() error {
	mended := *d
	if err := mended.Sort(); err != nil {
		return err
	}
	mended.Prune()
	if faults := mended.Check(); len(faults) > 0 {
		return errors.New(faults[0].String())
	}
	d.Resources = mended.Resources
	return nil
}

// Sort puts each resource after all that it refers to, and moves nothing that is already in order.
// It fails on a cycle, and then changes nothing.
func (d *Document) Sort() error {
	s := sorter{resources: d.Resources, versions: map[version]int{}, state: make([]progress, len(d.Resources))}
	for i, r := range d.Resources {
		s.versions[version{r.URN, r.Delete}] = i
	}
	for i := range d.Resources {
		if err := s.visit(i); err != nil {
			return err
		}
	}
	d.Resources = s.sorted
	return nil
}

// A version is the current entry of a URN, or the one that awaits deletion after a replacement.
type version struct {
	urn     string
	deleted bool
}

type progress byte

const (
	unvisited progress = iota
	visiting
	placed
)

type sorter struct {
	resources, sorted []Resource
	versions          map[version]int
	state             []progress
}

func (s *sorter) visit(i int) error {
	r := &s.resources[i]
	switch s.state[i] {
	case placed:
		return nil
	case visiting:
		return fmt.Errorf("%s depends on itself, through a cycle", r.URN)
	case unvisited:
	}
	s.state[i] = visiting
	for _, needed := range s.needs(r) {
		if err := s.visit(needed); err != nil {
			return err
		}
	}
	s.state[i] = placed
	s.sorted = append(s.sorted, *r)
	return nil
}

// needs lists what r refers to. Where a URN has two versions, old refers to old and new to new.
func (s *sorter) needs(r *Resource) []int {
	var indexes []int
	add := func(urn string) {
		if i, ok := s.versions[version{urn, r.Delete}]; ok {
			indexes = append(indexes, i)
		} else if i, ok := s.versions[version{urn, !r.Delete}]; ok {
			indexes = append(indexes, i)
		}
	}
	for _, target := range r.Links {
		add(target)
	}
	if r.Provider != "" {
		add(r.ProviderURN())
	}
	slices.Sort(indexes)
	return indexes
}

// Prune removes each link to a resource that does not come earlier. A URN spells out the types of its
// ancestors, so a resource that loses its parent is renamed, and so are its descendants.
func (d *Document) Prune() {
	renamed := make(map[string]string, len(d.Resources))
	pruned := make([]Resource, len(d.Resources))
	for i, old := range d.Resources {
		r := old.Relink(func(target string) string { return renamed[target] })
		if name := urnUnder(r.Parent, r.URN); old.Parent != "" && name != r.URN {
			r = r.WithString("urn", name)
		}
		if provider := r.ProviderURN(); cmp.Or(renamed[provider], provider) != provider {
			r = r.WithString("provider", renamed[provider]+r.Provider[len(provider):])
		}
		renamed[old.URN], pruned[i] = r.URN, r
	}
	d.Resources = pruned
}

// urnUnder returns the URN that child would have under parent, which may be empty.
func urnUnder(parent, child string) string {
	name := urn.URN(child)
	if !name.IsValid() {
		return child
	}
	var parentType tokens.Type
	if urn.URN(parent).IsValid() {
		parentType = urn.URN(parent).QualifiedType()
	}
	return string(urn.New(name.Stack(), name.Project(), parentType, name.Type(), name.Name()))
}
