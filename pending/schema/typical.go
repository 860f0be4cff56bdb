package schema

import (
	"maps"
	"slices"
	"strings"

	"stateguard/pending/props"
	"stateguard/pending/rules"
)

// Types returns the schema's resource types, in order.
func (s *Schema) Types() []string { return slices.Sorted(maps.Keys(s.resources)) }

// Has reports whether the schema describes a type.
func (s *Schema) Has(token string) bool { return s.resources[token].Exists() }

// TypicalRoutes returns the routes for a resource that has its required inputs and a name, and no others.
func (s *Schema) TypicalRoutes(kind rules.Kind) []rules.Route {
	resource, inputs := s.resources[kind.Type], map[string]props.Value{}
	for _, key := range resource.Get("requiredInputs").Array() {
		inputs[key.Str] = props.String("example")
	}
	for key := range resource.Get("inputProperties").Map() {
		if IsOwnName(kind.Type, key) {
			inputs[key] = props.String("example")
		}
	}
	if kind.Family == "azure" {
		pointAtParents(inputs, parsePath(s.subject(kind, props.Value{}).exampleImport()))
	}
	return s.Routes(kind, props.Object(inputs))
}

// pointAtParents gives an input such as serverId the ID of the parent that its name suggests.
func pointAtParents(inputs map[string]props.Value, steps []step) {
	var path strings.Builder
	for _, parent := range steps[:max(len(steps)-1, 0)] {
		path.WriteString("/" + parent.collection + "/example")
		for key := range inputs {
			if stem, isID := strings.CutSuffix(key, "Id"); isID && namesCollection(stem, parent.collection) {
				inputs[key] = props.String(path.String())
			}
		}
	}
}
