package checkpoint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"stateguard/internal/jsonscan"
)

// A Resource is one resource's JSON, with the fields that link it to others decoded.
// The fields are a view: change a resource through [Resource.With] and [Resource.Without].
type Resource struct {
	URN, Type, ID string
	Parent        string
	// Provider is "<provider URN>::<provider ID>".
	Provider    string
	DeletedWith string

	Dependencies []string
	// PropertyDependencies holds the URNs of all properties together.
	PropertyDependencies []string
	ReplaceWith          []string

	Custom, Delete, External, PendingReplacement bool

	element element
}

// ParseResource reads one resource from its JSON.
func ParseResource(raw string) (Resource, error) {
	var r Resource
	p := parser{Scanner: jsonscan.Scanner{Text: raw}}
	p.Space()
	p.resource(&r)
	p.End()
	return r, cmp.Or(p.Err, p.shapeError())
}

// JSON returns the resource as stored.
func (r Resource) JSON() string { return r.element.raw }

// IsProvider reports whether the resource is a provider instance.
func (r Resource) IsProvider() bool { return isProviderType(r.Type) }

// Reference is how other resources name this one in their Provider field.
func (r Resource) Reference() string {
	const unknownID = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
	if r.ID == "" {
		return r.URN + "::" + unknownID
	}
	return r.URN + "::" + r.ID
}

// ProviderURN is the URN in the Provider field, or empty.
func (r Resource) ProviderURN() string {
	return r.Provider[:max(strings.LastIndex(r.Provider, "::"), 0)]
}

// Get returns the value at a gjson path. Like Pulumi, it reads the first name in any letter case.
func (r Resource) Get(path string) gjson.Result {
	field, rest, nested := strings.Cut(path, ".")
	var value gjson.Result
	gjson.Parse(r.JSON()).ForEach(func(key, v gjson.Result) bool {
		if strings.EqualFold(key.Str, field) {
			value = v
		}
		return true
	})
	if nested {
		return value.Get(rest)
	}
	return value
}

// With returns a copy whose top-level field holds the JSON value raw.
// It panics if raw is not JSON of the field's kind, which is the caller's bug.
func (r Resource) With(field, raw string) Resource {
	spellings := r.spellings(field)
	if len(spellings) != 1 {
		r, spellings = r.Without(field), []string{field}
	}
	return r.edited(sjson.SetRaw(r.JSON(), gjson.Escape(spellings[0]), raw))
}

// WithString is [Resource.With] for a string.
func (r Resource) WithString(field, value string) Resource { return r.With(field, marshal(value)) }

// Without returns a copy that lacks the top-level field.
func (r Resource) Without(field string) Resource {
	for _, spelling := range r.spellings(field) {
		r = r.edited(sjson.Delete(r.JSON(), gjson.Escape(spelling)))
	}
	return r
}

func (r Resource) spellings(field string) []string {
	var keys []string
	gjson.Parse(r.JSON()).ForEach(func(key, _ gjson.Result) bool {
		if strings.EqualFold(key.Str, field) {
			keys = append(keys, key.Str)
		}
		return true
	})
	return keys
}

func (r Resource) edited(raw string, err error) Resource {
	var result Resource
	if err == nil {
		result, err = ParseResource(raw)
	}
	if err != nil {
		panic(fmt.Sprintf("checkpoint: bad edit of %s: %v", r.URN, err))
	}
	result.element.gap, result.element.edited = r.element.gap, true
	return result
}

// Relink returns a copy whose parent, dependencies, deletedWith and replaceWith name what target
// maps them to. A link that target maps to "" is removed. The resource's own URN stays.
func (r Resource) Relink(target func(urn string) string) Resource {
	relinked := func(urns []string) (result []string, changed bool) {
		result = []string{}
		for _, urn := range urns {
			if next := target(urn); next != "" {
				result = append(result, next)
			}
		}
		return result, !slices.Equal(result, urns)
	}
	for _, link := range [][2]string{{"parent", r.Parent}, {"deletedWith", r.DeletedWith}} {
		switch field, urn := link[0], link[1]; {
		case urn == "":
		case target(urn) == "":
			r = r.Without(field)
		case target(urn) != urn:
			r = r.WithString(field, target(urn))
		}
	}
	if urns, changed := relinked(r.Dependencies); changed {
		r = r.With("dependencies", marshal(urns))
	}
	if urns, changed := relinked(r.ReplaceWith); changed {
		r = r.With("replaceWith", marshal(urns))
	}
	if _, changed := relinked(r.PropertyDependencies); changed {
		var byProperty map[string][]string
		_ = json.Unmarshal([]byte(r.Get("propertyDependencies").Raw), &byProperty) // Parse has checked its shape.
		for property, urns := range byProperty {
			if byProperty[property], changed = relinked(urns); changed && len(byProperty[property]) == 0 {
				delete(byProperty, property)
			}
		}
		r = r.With("propertyDependencies", marshal(byProperty))
	}
	return r
}

// Links yields each URN that must come before the resource, with the name of the field that holds it.
// The provider is not among them.
func (r Resource) Links(yield func(field, urn string) bool) {
	each := func(field string, urns ...string) bool {
		for _, urn := range urns {
			if !yield(field, urn) {
				return false
			}
		}
		return true
	}
	_ = (r.Parent == "" || each("parent", r.Parent)) &&
		each("dependencies", r.Dependencies...) &&
		each("propertyDependencies", r.PropertyDependencies...) &&
		(r.DeletedWith == "" || each("deletedWith", r.DeletedWith)) &&
		each("replaceWith", r.ReplaceWith...)
}

func isProviderType(token string) bool {
	name, ok := strings.CutPrefix(token, "pulumi:providers:")
	return ok && name != "" && !strings.Contains(name, ":")
}

func marshal[T string | []string | map[string][]string](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings always encode.
	return strings.TrimSuffix(out.String(), "\n")
}

// canonical removes the differences that saving a file another way makes: spacing, key order and escapes.
func canonical(raw string) []byte {
	var value any
	_ = json.Unmarshal([]byte(raw), &value) // It is valid or empty. A number that is out of range becomes null.
	data, _ := json.Marshal(value)
	return data
}
