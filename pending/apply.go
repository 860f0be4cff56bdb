package pending

import (
	"errors"
	"fmt"
	"slices"

	"stateguard/checkpoint"
)

// change is the edit behind a finding: a resource to add, or a target to replace or remove.
type change struct {
	resource checkpoint.Resource
	target   *checkpoint.Resource
	gone     bool
}

// Apply records findings in the document that they were resolved from. If the document passed
// [checkpoint.Document.Check], it still does. After an error it is unchanged.
func Apply(doc *checkpoint.Document, findings []Finding) error {
	settled := map[string]bool{}
	var changes []*change
	for _, f := range findings {
		if f.Action == Keep {
			continue
		}
		if settled[f.Key] = true; f.change != nil {
			changes = append(changes, f.change)
		} else if f.Action != Drop {
			return fmt.Errorf("the finding for %s did not come from Resolve", f.URN)
		}
	}
	edited, err := withChanges(doc, changes)
	if err != nil {
		return err
	}
	edited.Pending = slices.DeleteFunc(slices.Clone(doc.Pending), func(op checkpoint.Operation) bool { return settled[op.Key] })
	*doc = *edited
	return nil
}

func withChanges(doc *checkpoint.Document, changes []*change) (*checkpoint.Document, error) {
	edited := *doc
	if len(changes) == 0 {
		return &edited, nil
	}
	edited.Features = slices.Clone(doc.Features)
	var added []checkpoint.Resource
	for _, c := range changes {
		if c.target == nil {
			added = append(added, c.resource)
			edited.RequireFeaturesOf(c.resource)
		}
	}
	resources, gone, err := refreshTargets(doc.Resources, changes)
	if err != nil {
		return nil, err
	}
	edited.Resources = removeGone(addResources(resources, added), gone)
	if len(edited.Check()) == 0 {
		return &edited, nil
	}
	err = edited.Sort()
	if faults := edited.Check(); len(faults) > 0 && len(doc.Check()) == 0 {
		return nil, errors.Join(fmt.Errorf("the state would not pass Pulumi's integrity check: %s", faults[0]), err)
	}
	return &edited, nil
}

// identity tells apart the resources that share a URN.
type identity struct{ urn, id, provider string }

func identityOf(r checkpoint.Resource) identity { return identity{r.URN, r.ID, r.Provider} }

func refreshTargets(resources []checkpoint.Resource, changes []*change) ([]checkpoint.Resource, map[identity]bool, error) {
	type place struct {
		identity
		doomed bool
	}
	resources = slices.Clone(resources)
	index := make(map[place]int, len(resources))
	for i, r := range resources {
		index[place{identityOf(r), r.Delete}] = i
	}
	gone := map[identity]bool{}
	for _, c := range changes {
		if c.target == nil {
			continue
		}
		i, ok := index[place{identityOf(*c.target), c.target.Delete}]
		switch {
		case !ok:
			return nil, nil, fmt.Errorf("the state no longer holds %s", c.target.URN)
		case c.gone:
			gone[identityOf(*c.target)] = true
		default:
			resources[i] = c.resource
		}
	}
	return resources, gone, nil
}

// addResources puts each new resource where the engine would: before those that share its URN, of which
// the current one is superseded, or else at the end.
func addResources(resources, added []checkpoint.Resource) []checkpoint.Resource {
	present := map[string]bool{}
	for _, r := range slices.Concat(resources, added) {
		present[r.URN] = true
	}
	var doomed []checkpoint.Resource
	current, unplaced := map[string]bool{}, map[string]checkpoint.Resource{}
	for _, r := range added {
		// A lost parent is unlinked but the URN is kept, so that the program still finds its resource.
		r = r.Relink(func(urn string) string {
			if !present[urn] || urn == r.URN {
				return ""
			}
			return urn
		})
		if r.Delete {
			doomed = append(doomed, r)
		} else {
			current[r.URN], unplaced[r.URN] = true, r
		}
	}
	result := make([]checkpoint.Resource, 0, len(resources)+len(added))
	place := func(urn string) {
		if r, ok := unplaced[urn]; ok {
			result = append(result, r)
			delete(unplaced, urn)
		}
	}
	for _, r := range resources {
		place(r.URN)
		switch {
		case !current[r.URN] || r.Delete:
			result = append(result, r)
		case !r.PendingReplacement:
			result = append(result, r.With("delete", "true"))
		}
	}
	for _, r := range added {
		place(r.URN)
	}
	return append(result, doomed...)
}

// removeGone removes resources that no longer exist. One that others refer to stays as a placeholder, which
// the next up creates again or forgets.
func removeGone(resources []checkpoint.Resource, gone map[identity]bool) []checkpoint.Resource {
	if len(gone) == 0 {
		return resources
	}
	needed, staying := map[string]bool{}, map[string]bool{}
	for _, r := range resources {
		staying[r.URN] = staying[r.URN] || !gone[identityOf(r)]
	}
	var result []checkpoint.Resource
	for _, r := range slices.Backward(resources) { // A resource comes after all that it refers to.
		if gone[identityOf(r)] {
			if !needed[r.URN] || staying[r.URN] {
				continue
			}
			r, staying[r.URN] = r.Without("delete").With("pendingReplacement", "true"), true
		}
		for _, urn := range r.Links {
			needed[urn] = true
		}
		result = append(result, r)
	}
	slices.Reverse(result)
	return result
}

// rehearse keeps the entries whose change the state cannot take, such as a replacement that would close a
// cycle, so that they do not fail the repair of the others.
func (r *resolver) rehearse(entries []*entry) {
	changing := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.change == nil })
	var accepted []*change
	var try func([]*entry)
	try = func(batch []*entry) {
		changes := slices.Clone(accepted)
		for _, e := range batch {
			changes = append(changes, e.change)
		}
		_, err := withChanges(r.doc, changes)
		switch {
		case err == nil:
			accepted = changes
		case len(batch) == 1:
			batch[0].decide(Unknown, Keep, "it exists, but cannot be recorded: %v", err)
		default:
			try(batch[:len(batch)/2])
			try(batch[len(batch)/2:])
		}
	}
	try(changing)
}
