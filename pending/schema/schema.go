// Package schema derives routes to a resource's ID from what its provider publishes about the type.
package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"stateguard/pending/props"
	"stateguard/pending/rules"
)

// Schema is a provider's schema, indexed but not decoded: the large ones come near 100 MB.
type Schema struct{ resources, functions map[string]gjson.Result }

// Parse indexes a schema's JSON. What is not a schema gives one without types.
func Parse(raw string) *Schema {
	s := &Schema{}
	gjson.Parse(raw).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "resources":
			s.resources = value.Map()
		case "functions":
			s.functions = value.Map()
		}
		return true
	})
	return s
}

// subject is a resource whose ID is wanted.
type subject struct {
	kind   rules.Kind
	inputs props.Value
	docs   string // the type's Import section
}

func (s *Schema) subject(kind rules.Kind, inputs props.Value) subject {
	_, docs, _ := strings.Cut(s.resources[kind.Type].Get("description").Str, "## Import")
	return subject{kind, inputs, strings.ReplaceAll(docs, "<break>", "\n")}
}

// Routes returns the routes for a resource with these inputs, best first. Only those that the provider's
// documentation fixes beyond doubt count as proof.
func (s *Schema) Routes(kind rules.Kind, inputs props.Value) []rules.Route {
	resource, sub := s.resources[kind.Type], s.subject(kind, inputs)
	var routes []rules.Route
	switch kind.Family {
	case "azure-native":
		routes = sub.pathTemplate()
	case "azure":
		routes = sub.exampleID()
	case "aws-native":
		routes = sub.identifier(s.functions[getterOf(kind.Type)])
	case "kubernetes":
		return nil
	default:
		routes = slices.Concat(sub.formats(), sub.identityFields())
	}
	routes = append(routes, s.lookup(sub)...)
	if resource.Get("listInputs").Exists() {
		routes = append(routes, sub.listing(resource.Get("listInputs")))
	}
	if !slices.ContainsFunc(routes, rules.Route.Proves) && !strings.HasPrefix(kind.Family, "azure") {
		routes = append(routes, sub.nameGuess()...)
	}
	return routes
}

// IsOwnName reports whether an input holds the name of the resource itself, and not of another.
func IsOwnName(token, key string) bool {
	member, key := strings.TrimSuffix(strings.ToLower(memberOf(token)), "v2"), strings.ToLower(key)
	if key == "name" || key == "metadata.name" || key == "identifier" {
		return !isGrant(token) && !strings.HasSuffix(member, "iampolicy")
	}
	for _, suffix := range []string{"name", "identifier", "id", ""} {
		if stem, ok := strings.CutSuffix(key, suffix); ok && len(stem) > 2 && strings.HasSuffix(member, stem) {
			return suffix != "" || stem == "bucket" || stem == "domain"
		}
	}
	return false
}

// isGrant reports whether a type is an IAM member or binding, whose inputs name the resource that it is on.
func isGrant(token string) bool {
	member := strings.ToLower(token)
	return strings.HasSuffix(member, "iammember") || strings.HasSuffix(member, "iambinding")
}

func memberOf(token string) string { return token[strings.LastIndexByte(token, ':')+1:] }

// getterOf returns the token of a type's own lookup function.
func getterOf(token string) string {
	parts := strings.Split(token, ":")
	if len(parts) != 3 {
		return ""
	}
	name := "get" + parts[2]
	if module, _, nested := strings.Cut(parts[1], "/"); nested {
		parts[1] = module + "/" + name
	}
	return parts[0] + ":" + parts[1] + ":" + name
}

// has reports whether an input is text or a number.
func (s subject) has(key string) bool {
	value := s.inputs.Field(key)
	return value.Text() != "" || value.IsSealed()
}

func (s subject) ownName() string {
	if s.has("name") {
		return "name"
	}
	for _, key := range s.inputs.Keys() {
		if s.has(key) && IsOwnName(s.kind.Type, key) {
			return key
		}
	}
	return ""
}

// byID returns the route for a template, or none if the documentation led to one that does not parse.
func (s subject) byID(template string, proof bool) []rules.Route {
	id, err := rules.ParseTemplate(template)
	if err != nil {
		return nil
	}
	// An ID made only of other resources' IDs may be readable as soon as those exist.
	own := slices.ContainsFunc(id.Names(), func(key string) bool { return IsOwnName(s.kind.Type, key) })
	return []rules.Route{rules.Route{ID: id, Strict: !own}.Proving(proof)}
}

func (s subject) nameGuess() []rules.Route {
	name := s.ownName()
	if name == "" {
		return nil
	}
	routes := s.byID("{"+name+"}", false)
	for i := range routes {
		routes[i].Match = rules.Strings{name}
	}
	return routes
}

// lookup uses the type's own lookup function. It is never proof: each has its own way to say "none".
func (s *Schema) lookup(sub subject) []rules.Route {
	token, name := getterOf(sub.kind.Type), sub.ownName()
	function, published := s.functions[token]
	if name == "" || sub.kind.Family == "aws-native" || sub.kind.Family == "azure-native" || !published && s.functions != nil {
		return nil
	}
	keys := []string{name}
	if published {
		var ok bool
		if keys, ok = sub.argumentsFor(function.Get("inputs")); !ok || !slices.Contains(keys, name) {
			return nil
		}
	}
	// A bridged provider's data source has the same token, and is named the way a rule would name it.
	_, source, _ := strings.Cut(memberOf(token), "get")
	route := rules.Route{
		Function: rules.Function{Lookup: token, DataSource: "_" + source, Result: "id"},
		Args:     arguments(keys), Match: rules.Strings{name}, Lingers: true,
	}
	return []rules.Route{route}
}

// argumentsFor returns the inputs that name or place the resource and that a function takes, and whether
// they cover all that it requires.
func (s subject) argumentsFor(parameters gjson.Result) (keys []string, complete bool) {
	for _, required := range parameters.Get("required").Array() {
		if !s.has(required.Str) {
			return nil, false
		}
		keys = append(keys, required.Str)
	}
	for _, key := range []string{s.ownName(), "project", "location", "zone", "resourceGroupName"} {
		if s.has(key) && parameters.Get("properties").Map()[key].Exists() && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, true
}

func arguments(keys []string) rules.Arguments {
	args := rules.Arguments{}
	for _, key := range keys {
		if template, err := rules.ParseTemplate(fmt.Sprintf("{%s}", key)); err == nil {
			args[key] = rules.Argument{Template: template}
		}
	}
	return args
}

func (s subject) listing(parameters gjson.Result) rules.Route {
	keys, _ := s.argumentsFor(parameters)
	route := rules.Route{List: true, Args: arguments(keys), Lingers: true}
	if name := s.ownName(); name != "" {
		route.Match = rules.Strings{name}
	}
	return route
}
