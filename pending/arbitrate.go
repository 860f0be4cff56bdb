package pending

import (
	"slices"

	"stateguard/checkpoint"
)

// arbitrate decides what happens to each resource that was singled out, in view of the other entries and of
// what the state records for its URN.
func (r *resolver) arbitrate(entries []*entry) {
	claims := map[string][]*entry{}
	for _, e := range entries {
		if e.chosen != nil {
			claims[e.claim(e.chosen)] = append(claims[e.claim(e.chosen)], e)
		}
	}
	for _, rivals := range claims {
		refuseRivals(rivals)
	}
	// Pulumi lists the newest entry first. The operator's word and a tie go before that.
	ordered := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.chosen == nil })
	slices.SortStableFunc(ordered, func(a, b *entry) int { return a.rank() - b.rank() })
	adopted, accounted := map[string]*entry{}, map[string]*entry{}
	for _, e := range ordered {
		if claim := e.claim(e.chosen); accounted[claim] == nil {
			if r.place(e, adopted[e.URN]); e.Action == Adopt {
				adopted[e.URN] = e
			}
			if e.Action != Keep {
				accounted[claim] = e
			}
		}
	}
	for _, e := range entries {
		if e.Action == Keep && e.search != nil {
			e.dropIfAccounted(accounted)
		}
	}
}

func (e *entry) claim(c *candidate) string { return slices.Min(e.kind.Aliases()) + " " + c.key() }

func (e *entry) rank() int {
	switch {
	case e.knownID != "":
		return 0
	case e.Verdict == Found:
		return 1
	}
	return 2
}

// refuseRivals keeps one resource from being recorded under two URNs. Only the operator can settle that.
func refuseRivals(rivals []*entry) {
	urns, answered := map[string]bool{}, map[string]bool{}
	for _, e := range rivals {
		if urns[e.URN] = true; e.knownID != "" {
			answered[e.URN] = true
		}
	}
	for _, e := range rivals {
		if len(urns) > 1 && (len(answered) != 1 || !answered[e.URN]) {
			e.ID, e.Candidates, e.chosen = "", []string{e.chosen.shownID()}, nil
			e.decide(Unknown, Keep, "it matches, but so do the inputs of another pending create")
		}
	}
}

// dropIfAccounted drops a repeated entry whose only possible resource another entry for its URN records.
func (e *entry) dropIfAccounted(accounted map[string]*entry) {
	c := e.chosen
	if candidates := e.search.candidates; c == nil && len(candidates) == 1 && candidates[0].named && candidates[0].route.Proves() {
		c = candidates[0]
	}
	if c == nil {
		return
	}
	if other := accounted[e.claim(c)]; other != nil && other != e && other.URN == e.URN {
		e.ID, e.Candidates = c.id, nil
		e.decide(Absent, Drop, "nothing more exists: entry %s accounts for the same resource", other.Key)
	}
}

// place decides whether a found resource becomes its URN's, or is one too many.
func (r *resolver) place(e, adopted *entry) {
	old := r.recorded.current(e.URN)
	var rival string
	switch {
	case adopted != nil:
		rival = adopted.ID
	case old != nil && !old.PendingReplacement && !replaces(e.resource, *old):
		rival = old.ID
	}
	switch {
	case e.Verdict == Likely && (rival != "" || !r.AdoptLikely || e.vanished):
	case rival == "":
		e.Action = Adopt
	case r.DeleteOrphans:
		e.decide(Orphan, QueueDelete, "%s, but the stack has since made %s for this URN", e.Reason, rival)
	default:
		e.decide(Orphan, Keep, "%s, but the stack has since made %s for this URN", e.Reason, rival)
	}
}

// replaces reports whether an entry is the create-before-delete replacement of the recorded resource. The
// engine copies the old one's times into the entry, and any later replacement or update changes them.
func replaces(entry, old checkpoint.Resource) bool {
	created, modified := entry.Get("created").Str, entry.Get("modified").Str
	return created != "" && created == old.Get("created").Str && (modified == "" || modified == old.Get("modified").Str)
}
