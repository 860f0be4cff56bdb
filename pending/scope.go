package pending

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"stateguard/pending/props"
	"stateguard/pending/rules"
)

// fact is the provider's value for a part of its scope, such as the region.
type fact struct {
	value     string
	pinned    bool  // it is in the provider's recorded configuration
	confirmed bool  // recorded resources show the same value
	mismatch  error // they show only others
}

// ownValue returns a fact as a resource's own inputs give it.
func (s *session) ownValue(def *rules.Fact, inputs props.Value) props.Value {
	if major, known := s.instance.Major(); def.Input == "" || known && major < def.Since[s.flavour()] {
		return props.Value{}
	}
	return inputs.At(def.Input)
}

func (s *session) flavour() string {
	if s.instance.Bridged() {
		return "bridge"
	}
	return "pulumi"
}

func (s *session) fact(ctx context.Context, name string) (fact, error) {
	return s.facts.get(name, func() (fact, error) {
		def := s.scope[name]
		valid := func(value string) bool { return value != "" && (!def.Valid.Given() || def.Valid.Matches(value)) }
		f := fact{value: s.instance.Config.Field(def.Config).Text()}
		if f.pinned = valid(f.value); f.pinned && def.Always {
			return f, nil
		}
		if !f.pinned {
			value, err := s.askFact(ctx, def)
			switch {
			case valid(value):
				f.value = value
			case def.Default != "":
				f.value = def.Default
			case err != nil:
				return fact{}, err
			default:
				return fact{}, nil
			}
		}
		if seen := s.recordedValues(def); len(seen) > 0 {
			f.confirmed = slices.ContainsFunc(seen, func(value string) bool { return strings.EqualFold(value, f.value) })
			if !f.confirmed {
				f.mismatch = plainErrorf("the provider is now in %s %s, but this stack's resources are in %s", name, f.value, seen[0])
			}
		}
		return f, nil
	})
}

func (s *session) askFact(ctx context.Context, def *rules.Fact) (string, error) {
	token := def.Token(s.instance.Package, s.instance.Bridged())
	if token == "" {
		return "", nil
	}
	answer, err := s.answers.get(token, func() (props.Value, error) { return s.provider.Invoke(ctx, token, props.Value{}) })
	for path := range strings.SplitSeq(def.Result, "|") {
		if value := answer.At(path).Text(); value != "" {
			return value, nil
		}
	}
	return "", err
}

// recordedValues returns the values of a fact among the resources that took it from their provider.
func (s *session) recordedValues(def *rules.Fact) []string {
	if def.Recorded == "" {
		return nil
	}
	seen := map[string]bool{}
	for _, peer := range s.peers {
		if peer.External || def.Input != "" && peer.Get("inputs."+def.Input).Exists() {
			continue
		}
		shown := peer.ID
		if def.Recorded != "id" {
			shown = peer.Get("outputs." + def.Recorded).Str
		}
		if value := def.Pattern.Pick(shown); value != "" {
			seen[value] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// ambientFacts names the facts that always matter and that a resource leaves to its provider.
func (s *session) ambientFacts(inputs props.Value) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.scope)), func(name string) bool {
		return !s.scope[name].Always || !s.ownValue(s.scope[name], inputs).IsEmpty()
	})
}

// checkScope fails if the provider is known to be in another account or region than the stack.
func (s *session) checkScope(ctx context.Context, inputs props.Value) error {
	for _, name := range s.ambientFacts(inputs) {
		// A fact that cannot be had stays unconfirmed, which matters only for an absence.
		if f, _ := s.fact(ctx, name); f.mismatch != nil {
			return f.mismatch
		}
	}
	return nil
}

// elsewhere returns, for a resource that overrides its provider's region, the suffix of its ID and the
// arguments that take a lookup there.
func (s *session) elsewhere(ctx context.Context, inputs props.Value) (suffix string, args map[string]props.Value, err error) {
	args = map[string]props.Value{}
	for name, def := range s.scope {
		own := s.ownValue(def, inputs)
		if def.Suffix == "" || own.IsEmpty() {
			continue
		}
		if own.IsSealed() {
			return "", nil, errSealed
		}
		if f, _ := s.fact(ctx, name); f.value != own.Text() {
			suffix, args[def.Input] = suffix+def.Suffix+own.Text(), own
		}
	}
	return suffix, args, nil
}

var errSealed = errors.New("an input is secret")

// usage notes which inputs and provider facts a route has read.
type usage struct{ inputs, facts []string }

// source serves templates from a resource's inputs and its provider's scope.
func (s *session) source(ctx context.Context, inputs props.Value, used *usage) rules.Source {
	return func(name string) (props.Value, error) {
		factName, isFact := strings.CutPrefix(name, "$")
		var value props.Value
		def := s.scope[factName]
		switch {
		case !isFact:
			value = inputs.At(name)
		case def == nil:
			return value, plainErrorf("a rule uses %s, which the package's scope does not define", name)
		default:
			name, value = def.Input, s.ownValue(def, inputs)
		}
		switch {
		case value.HasSealed():
			return value, errSealed
		case !value.IsEmpty():
			used.inputs = append(used.inputs, name)
			return value, nil
		case !isFact:
			return value, nil
		}
		f, err := s.fact(ctx, factName)
		used.facts = append(used.facts, factName)
		return props.String(f.value), errors.Join(err, f.mismatch)
	}
}
