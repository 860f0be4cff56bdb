package pending

import (
	"context"
	"errors"
	"slices"
	"strings"

	"stateguard/checkpoint"
	"stateguard/pending/plugin"
	"stateguard/pending/props"
	"stateguard/pending/rules"
)

// trip is one route taken for one entry.
type trip struct {
	*entry
	route rules.Route
	used  usage

	found    []*candidate
	taken    *checkpoint.Resource
	complete bool // every ID that a search gave was accounted for
}

func (t *trip) run(ctx context.Context) error {
	suffix, place, err := t.session.elsewhere(ctx, t.inputs)
	if err != nil {
		return err
	}
	source := t.session.source(ctx, t.inputs, &t.used)
	ids, err := t.ids(ctx, source, place)
	if err != nil {
		return err
	}
	if t.route.Searches() {
		ids = slices.DeleteFunc(ids, t.recordedHere)
	}
	if len(ids) > maxCandidates {
		return plainErrorf("%s gives %d resources, too many to tell apart", t.route, len(ids))
	}
	for _, id := range ids {
		if !strings.HasSuffix(id, suffix) {
			id += suffix
		}
		if err := t.visit(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// ids returns the IDs to read.
func (t *trip) ids(ctx context.Context, source rules.Source, place map[string]props.Value) ([]string, error) {
	results := []string{""}
	if t.route.Searches() {
		var err error
		if results, err = t.results(ctx, t.route, source, place); err != nil || !t.route.ID.Given() {
			return results, err
		}
	}
	var ids []string
	for _, result := range results {
		id, err := t.route.ID.Text(func(name string) (props.Value, error) {
			if name == "$result" {
				return props.String(result), nil
			}
			return source(name)
		})
		if err != nil {
			return nil, err
		}
		if id == "" {
			return nil, &rules.UnsetError{Name: t.route.ID.String()}
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// results runs a route's search.
func (t *trip) results(ctx context.Context, route rules.Route, source rules.Source, place map[string]props.Value) ([]string, error) {
	answer, err := t.query(ctx, route, source, place)
	if saysNone(err, route.NotFound, t.kind.Package.NotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	results, err := route.Results(answer, source)
	if err != nil || route.Excluding == nil || len(results) == 0 {
		return results, err
	}
	excluded, err := t.results(ctx, *route.Excluding, t.session.source(ctx, t.inputs, &usage{}), place)
	return slices.DeleteFunc(results, func(result string) bool { return slices.Contains(excluded, result) }), err
}

func (t *trip) query(ctx context.Context, route rules.Route, source rules.Source, place map[string]props.Value) (props.Value, error) {
	args, err := route.Arguments(source)
	if err != nil {
		return props.Value{}, err
	}
	if _, err := route.Contain.Text(source); err != nil {
		return props.Value{}, err
	}
	for name, value := range place {
		args = args.With(name, value)
	}
	if route.List {
		return t.session.provider.List(ctx, t.Type, args)
	}
	return t.session.provider.Invoke(ctx, route.Token(t.session.instance.Package, t.session.instance.Bridged()), args)
}

// saysNone reports whether an error is the provider's way of saying that there is no such resource.
func saysNone(err error, patterns ...rules.Pattern) bool {
	refusal, ok := errors.AsType[*plugin.Refusal](err)
	return ok && !refusal.Denied() && slices.ContainsFunc(patterns, func(p rules.Pattern) bool { return p.Matches(refusal.Message) })
}

// visit reads one ID, and keeps the resource unless it cannot be this create's.
func (t *trip) visit(ctx context.Context, id string) error {
	known := plugin.Resource{ID: id}
	if t.route.NoImport {
		if t.sealed != nil {
			return errSealed
		}
		known.Inputs, known.Outputs = t.inputs, t.withOwnID(t.inputs.Bare(), id)
	}
	live, err := t.session.provider.Read(ctx, t.URN, t.Type, known)
	if err != nil && !saysNone(err, t.route.NotFound) {
		return err
	}
	if live == nil {
		t.complete = t.complete && (!t.route.Searches() || t.route.Lingers)
		return nil
	}
	if present, err := t.route.Present.All(rules.From(live.Outputs), t.session.source(ctx, t.inputs, &usage{})); !present || err != nil {
		return err
	}
	if t.route.NoImport {
		live.Inputs = props.Value{} // They may be an echo.
	}
	c := t.weigh(id, *live)
	owner, err := t.ownerOf(ctx, c)
	switch {
	case err != nil:
		return err
	case owner != nil:
		if !t.route.Searches() && !c.ruledOut {
			t.taken = owner
		}
	case !c.ruledOut:
		t.found = append(t.found, c)
	}
	return nil
}

// withOwnID adds the ID where a bridged provider looks for it. Without it, every resource reads as gone.
// The bridge renames Terraform's id after the type, and puts the package in front if that name is taken.
func (t *trip) withOwnID(outputs props.Value, id string) props.Value {
	if !t.session.instance.Bridged() {
		return outputs
	}
	member := typeName(t.Type) + "Id"
	for _, key := range []string{"id", strings.ToLower(member[:1]) + member[1:], t.session.instance.Package + member} {
		if outputs.Field(key).IsNull() {
			outputs = outputs.With(key, props.String(id))
		}
	}
	return outputs
}

// sameKind returns the recorded resources, other than dead ones, with this ID and the entry's type.
func (t *trip) sameKind(id string) []*checkpoint.Resource {
	aliases := t.kind.Aliases()
	return slices.DeleteFunc(slices.Clone(t.session.recorded.byID[foldID(id)]), func(r *checkpoint.Resource) bool {
		return r.PendingReplacement || !slices.Contains(aliases, r.Type)
	})
}

// recordedHere spares the read of a search result that the state already has.
func (t *trip) recordedHere(id string) bool {
	return slices.ContainsFunc(t.sameKind(id), func(r *checkpoint.Resource) bool {
		return t.session.recorded.samePlace(*r, t.resource) && t.sameOverrides(*r)
	})
}

// sameOverrides reports whether a resource sets the same region of its own as the entry.
func (t *trip) sameOverrides(r checkpoint.Resource) bool {
	for _, def := range t.session.scope {
		theirs, ours := r.Get("inputs."+def.Input).Str, t.inputs.At(def.Input).Text()
		if def.Suffix != "" && theirs != "" && ours != "" && theirs != ours {
			return false
		}
	}
	return true
}

// ownerOf returns the resource of this state that is the candidate.
func (t *trip) ownerOf(ctx context.Context, c *candidate) (*checkpoint.Resource, error) {
	for _, r := range t.sameKind(c.id) {
		theirs := Fingerprint(*r)
		samePlace := t.session.recorded.samePlace(*r, t.resource) && t.sameOverrides(*r)
		switch {
		case theirs != "" && c.fingerprint != "" && !distinct(theirs, c.fingerprint):
			return r, nil
		case c.id == noID, distinct(theirs, c.fingerprint) && !samePlace:
			continue
		case r.URN == t.URN && (!samePlace || distinct(theirs, c.fingerprint)):
			return nil, plainErrorf("the state records %s for this URN already, but perhaps not this very resource", c.id)
		}
		return r, nil
	}
	for _, r := range t.session.recorded.byURN[t.URN] {
		if !r.PendingReplacement && c.fingerprint != "" && strings.EqualFold(Fingerprint(*r), c.fingerprint) {
			return r, nil // It is stored under another form of its ID.
		}
	}
	if t.route.Searches() || t.knownID != "" {
		return nil, nil //nolint:nilnil // Having no owner is the usual case.
	}
	return t.session.importIDs(ctx, t.entry, t.route)[c.importID], nil
}
