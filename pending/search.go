package pending

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stateguard/checkpoint"
	"stateguard/pending/plugin"
	"stateguard/pending/props"
	"stateguard/pending/rules"
)

// maxCandidates bounds the reads for one search. With more, a person must choose anyway.
const maxCandidates = 50

// search is what all routes together found for one pending create.
type search struct {
	candidates []*candidate
	// taken is a resource of this state that already has the ID.
	taken *checkpoint.Resource
	// proof is a route that found nothing and must have found it, and facts the provider's facts that it used.
	proof string
	facts []string
	// err is the failure of a route that could have been proof; lesser, that of another.
	err, lesser error
	ownersErr   error
	tried       []string
	unset       string // an input that a route lacked
	lacking     string // a route that the provider does not offer
}

// look tries the routes in turn: the operator's ID, else the type's rule, then what the schema suggests.
func (r *resolver) look(ctx context.Context, e *entry) *search {
	s := &search{}
	if e.knownID != "" {
		noImport := slices.ContainsFunc(e.kind.Rule.Routes, func(route rules.Route) bool { return route.NoImport })
		s.follow(ctx, e, rules.Route{ID: rules.Literal(e.knownID), NoImport: noImport})
		return s
	}
	s.followAll(ctx, e, e.kind.Rule.Routes)
	if len(s.candidates) > 0 || s.taken != nil || s.proof != "" || s.err != nil {
		return s
	}
	published, err := e.session.schema(ctx)
	if err != nil {
		s.err = fmt.Errorf("reading the provider's schema: %w", err)
		return s
	}
	for _, route := range published.Routes(e.kind, e.inputs) {
		// A rule that proves nothing was written that way for a reason.
		if route = e.session.calibrate(ctx, e, route); e.kind.Rule.Routes != nil {
			route = route.Proving(false)
		}
		if s.follow(ctx, e, route) {
			break
		}
	}
	return s
}

func (s *search) followAll(ctx context.Context, e *entry, routes []rules.Route) {
	for _, route := range routes {
		if s.follow(ctx, e, route) {
			return
		}
	}
}

// follow takes one route, and reports whether further routes could add nothing.
func (s *search) follow(ctx context.Context, e *entry, route rules.Route) (done bool) {
	t := &trip{entry: e, route: route, complete: true}
	applies, err := e.session.applies(ctx, route, e.inputs)
	if applies {
		err = t.run(ctx)
	}
	if unset, ok := errors.AsType[*rules.UnsetError](err); ok {
		s.unset = unset.Name
		return false
	}
	if errors.Is(err, errSealed) {
		err = plainErrorf("it needs a secret input: %v", e.sealed)
	}
	switch {
	case errors.Is(err, plugin.ErrUnsupported):
		s.lacking = route.String()
		return false
	case err != nil && (route.Proves() || errors.Is(err, plugin.ErrNoAnswer)):
		s.err = firstOf(s.err, err)
		return false
	case err != nil:
		s.lesser = firstOf(s.lesser, err)
		return false
	case !applies:
		return false
	}
	s.tried = append(s.tried, fruitless(route))
	if t.taken != nil {
		s.taken = t.taken
	}
	if len(t.found) == 0 && t.complete && route.Proves() {
		s.proof, s.facts = fruitless(route), append(s.facts, t.used.facts...)
	}
	if !t.complete && route.Proves() {
		s.err = firstOf(s.err, plainErrorf("%s names a resource that cannot be read", route))
	}
	for _, c := range t.found {
		if !slices.ContainsFunc(s.candidates, func(other *candidate) bool { return other.key() == c.key() }) {
			s.candidates = append(s.candidates, c)
		}
		if c.certain || c.generated != "" && c.agrees() && !e.session.predatesRun(c) {
			e.session.witnessed.Store(true)
		}
		done = done || route.Proves() || c.generated != ""
	}
	return done
}

// fruitless says in words that a route found nothing.
func fruitless(route rules.Route) string {
	switch {
	case route.Searches():
		return route.String() + " finds nothing"
	case route.Proves():
		return "nothing has the ID that its inputs give"
	}
	return "nothing has the ID guessed from its inputs"
}

func firstOf(a, b error) error {
	if a != nil {
		return a
	}
	return b
}

func (s *session) applies(ctx context.Context, route rules.Route, inputs props.Value) (bool, error) {
	if route.Only != "" && route.Only != s.flavour() ||
		route.Searches() && !route.List && route.Token(s.instance.Package, s.instance.Bridged()) == "" {
		return false, nil
	}
	source := s.source(ctx, inputs, &usage{})
	if ok, err := route.When.All(source, source); !ok || err != nil {
		return false, err
	}
	excluded, err := route.Unless.Any(source, source)
	return !excluded && err == nil, err
}

func routeKey(e *entry, route rules.Route) string {
	return fmt.Sprint(e.Type, route.ID, route.When, route.Unless)
}

// importIDs maps the ID that a route computes for each recorded resource of the entry's kind to that
// resource. Some types are stored under an ID that the provider made up and never gives again.
func (s *session) importIDs(ctx context.Context, e *entry, route rules.Route) map[string]*checkpoint.Resource {
	ids, _ := s.imports.get(routeKey(e, route), func() (map[string]*checkpoint.Resource, error) {
		ids := map[string]*checkpoint.Resource{}
		for _, alias := range e.kind.Aliases() {
			for _, r := range s.recorded.byType[alias] {
				if r.External || r.PendingReplacement || !s.recorded.samePlace(*r, e.resource) {
					continue
				}
				inputs := publicInputs(*r)
				applies, _ := s.applies(ctx, route, inputs)
				id, errID := route.ID.Text(s.source(ctx, inputs, &usage{}))
				suffix, _, errPlace := s.elsewhere(ctx, inputs)
				if applies && errID == nil && errPlace == nil {
					ids[id+suffix] = r
				}
			}
		}
		return ids, nil
	})
	return ids
}

// A trial is how a route fared on the recorded resources.
type trial struct{ hit, missed bool }

// calibrate tests a route from the schema on the recorded resources of the same type. A guess that gives
// their IDs is proof; an Azure path that gives none of them is not.
func (s *session) calibrate(ctx context.Context, e *entry, route rules.Route) rules.Route {
	if route.Searches() || route.Strict {
		return route
	}
	tried, _ := s.trials.get(routeKey(e, route), func() (tried trial, _ error) {
		for id, r := range s.importIDs(ctx, e, route) {
			hit := foldID(id) == foldID(r.ID)
			tried = trial{hit: tried.hit || hit, missed: tried.missed || !hit}
		}
		return tried, nil
	})
	switch {
	case tried.hit && !tried.missed:
		return route.Proving(true)
	case tried.missed && strings.HasPrefix(e.kind.Family, "azure"):
		return route.Proving(false)
	}
	return route
}
