package pending

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"stateguard/pending/plugin"
	"stateguard/pending/rules"
)

// findOwners asks, once for all entries, which candidates other stacks record.
func (r *resolver) findOwners(ctx context.Context, entries []*entry) {
	type question struct {
		entry     *entry
		candidate *candidate
	}
	var asked []Candidate
	askers := map[Candidate][]question{}
	for _, e := range entries {
		for _, c := range e.search.candidates {
			if e.knownID != "" || c.id == noID && c.fingerprint == "" {
				continue
			}
			for _, alias := range e.kind.Aliases() {
				key := Candidate{Type: alias, ID: c.id, Fingerprint: c.fingerprint}
				if askers[key] = append(askers[key], question{e, c}); len(askers[key]) == 1 {
					asked = append(asked, key)
				}
			}
		}
	}
	if r.Owners == nil || len(asked) == 0 {
		return
	}
	owners, err := r.Owners(ctx, asked)
	for key, questions := range askers {
		for _, q := range questions {
			if err != nil {
				q.entry.search.ownersErr = err
			} else if owner := owners[key]; owner != "" {
				q.candidate.foreign, q.candidate.owned = "stack "+owner+" records it", true
			}
		}
	}
}

// judge turns a create's search into a verdict. Whether a found resource can be adopted is left to arbitrate.
func (r *resolver) judge(ctx context.Context, e *entry) {
	s := e.search
	var open, foreign []*candidate
	for _, c := range s.candidates {
		switch {
		case e.knownID != "", c.certain && !c.owned:
			c.foreign = ""
		case c.foreign == "" && r.predatesRun(c):
			c.foreign = "it was created at " + c.created.UTC().Format(time.RFC3339) + ", before the run began"
		}
		if c.foreign == "" {
			open = append(open, c)
		} else {
			foreign = append(foreign, c)
		}
	}
	switch {
	case s.ownersErr != nil && !slices.ContainsFunc(open, func(c *candidate) bool { return c.generated != "" }):
		e.Candidates = shownIDs(s.candidates)
		e.fail("it exists, but whether another stack owns it could not be checked: ", s.ownersErr)
	case len(open) > 0:
		r.choose(ctx, e, open)
	case s.err != nil:
		e.fail("looking for it failed: ", s.err)
	case len(foreign) > 0:
		e.ID, e.Candidates = foreign[0].shownID(), nil
		e.decide(Foreign, Keep, "a match exists, but %s", foreign[0].foreign)
	case s.taken != nil && s.taken.URN != e.URN:
		e.ID = s.taken.ID
		e.decide(Foreign, Keep, "it exists, but this stack records it as %s", label(*s.taken))
	case s.taken != nil && s.proof != "":
		e.ID = s.taken.ID
		e.decide(Absent, Drop, "nothing new exists: the only resource with its ID is the one that the state records")
	case e.knownID != "":
		e.decide(Unknown, Keep, "the provider finds nothing under the given ID; it must be the one that `pulumi import` takes")
	case s.proof != "":
		r.confirmAbsence(ctx, e)
	default:
		e.decide(Unknown, Keep, "%s", e.whyNoAnswer())
		e.Retry = s.lesser != nil && isFault(s.lesser)
	}
}

// isFault tells a denial, a time-out or a crash from a provider's objection to a guess.
func isFault(err error) bool {
	if refusal, ok := errors.AsType[*plugin.Refusal](err); ok {
		return refusal.Denied()
	}
	return errors.Is(err, plugin.ErrNoAnswer)
}

func (r *resolver) confirmAbsence(ctx context.Context, e *entry) {
	evidence, err := e.session.vouchForAbsence(ctx, e, e.search.facts)
	if err != nil {
		e.fail("it was not found, but ", err)
		return
	}
	e.settling = true
	e.decide(Absent, Drop, "%s, and %s", e.search.proof, evidence)
}

func (e *entry) whyNoAnswer() string {
	s := e.search
	reason := "no route to its ID is known for this type"
	switch {
	case s.tried != nil:
		reason = s.tried[0] + ", which does not prove that it is absent"
	case s.lacking != "" && e.kind.Rule.Routes != nil:
		reason = "it needs " + s.lacking + ", which this provider does not offer"
	case s.unset != "":
		reason = "its ID cannot be worked out, because " + s.unset + " is not among its inputs"
	case s.lesser != nil:
		return "looking for it failed: " + e.cause(s.lesser)
	}
	if s.lesser != nil {
		reason += "; another way failed: " + e.cause(s.lesser)
	}
	return reason
}

// choose picks among candidates that nobody else is known to own.
func (r *resolver) choose(ctx context.Context, e *entry, open []*candidate) {
	best := narrow(open, func(c *candidate) bool { return c.generated != "" })
	best = narrow(best, (*candidate).agrees)
	if len(best) > 1 && best[0].agrees() {
		best = narrow(best, r.createdInRun)
	}
	c := best[0]
	tie := r.tie(e, c)
	switch {
	case e.knownID != "":
		e.take(c, Found, "the provider reads it under the given ID")
	case len(best) > 1:
		e.Candidates = shownIDs(best)
		e.decide(Unknown, Keep, "%d resources match, and nothing singles one out", len(best))
	case c.certain || c.generated != "" && len(c.doubts()) == 0:
		e.take(c, Found, c.generated)
	case c.agrees() && tie != "":
		e.take(c, Found, "its inputs agree, and "+tie)
	case c.lacksOnlyTags() && tie != "":
		e.take(c, Found, "its inputs agree but for tags not set yet, and "+tie)
	case c.agrees() && e.search.err == nil:
		e.take(c, Likely, "it is the only match and its inputs agree, but nothing ties it to this create")
	case c.agrees():
		e.Candidates = shownIDs(best)
		e.fail("a match exists, but the search for others failed: ", e.search.err)
	default:
		e.Candidates = shownIDs(best)
		e.decide(Unknown, Keep, "a match exists, but it does not bear out these inputs: %s", cmp.Or(strings.Join(c.doubts(), ", "), "tags"))
	}
	if e.chosen == nil || e.knownID != "" {
		return
	}
	if stuck, _ := e.kind.Rule.Stuck.Any(rules.From(c.live.Outputs), rules.From(e.inputs)); stuck {
		e.chosen = nil
		e.decide(Unknown, Keep, "it exists, but in a state that the next up could not finish")
		return
	}
	if c.certain {
		return
	}
	// Another cluster may well hold a twin, in a namespace of the same name.
	if _, err := e.session.control(ctx); err != nil && !errors.Is(err, errNoControl) {
		e.ID, e.chosen, e.Candidates = "", nil, shownIDs(best)
		e.fail("a match exists, but ", err)
	}
}

func (e *entry) take(c *candidate, verdict Verdict, reason string) {
	e.chosen, e.ID = c, c.id
	if verdict == Likely || c.id == noID {
		e.ID = c.shownID()
	}
	e.decide(verdict, Keep, "%s", reason)
}

// narrow keeps the candidates that pass, unless none does.
func narrow(candidates []*candidate, pass func(*candidate) bool) []*candidate {
	passing := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return !pass(c) })
	if len(passing) == 0 {
		return candidates
	}
	return passing
}

func shownIDs(candidates []*candidate) []string {
	ids := make([]string, len(candidates))
	for i, c := range candidates {
		ids[i] = c.shownID()
	}
	return ids
}
