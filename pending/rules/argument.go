package rules

import (
	"maps"
	"slices"
	"strings"

	"stateguard/pending/props"
)

// Argument is a lookup function's argument: a template, a number, a boolean, or a list or object of those.
type Argument struct {
	Template Template
	Items    []Argument
	Fields   Arguments
	constant props.Value
}

// Arguments are arguments by name.
type Arguments map[string]Argument

// Value fills the argument in.
func (a Argument) Value(source Source) (props.Value, error) {
	switch {
	case a.Template.Given():
		return a.Template.Value(source)
	case a.Fields != nil:
		return a.Fields.Value(source)
	case a.Items != nil:
		var items []props.Value
		for _, item := range a.Items {
			value, err := item.Value(source)
			if err != nil {
				return props.Value{}, err
			}
			items = append(items, value.Each()...)
		}
		return props.List(items...), nil
	}
	return a.constant, nil
}

// Names returns the paths and $facts that the argument may read.
func (a Argument) Names() []string {
	all := append(a.Template.Names(), a.Fields.Names()...)
	for _, item := range a.Items {
		all = append(all, item.Names()...)
	}
	return all
}

// Names returns the paths and $facts that the arguments may read.
func (as Arguments) Names() []string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(as)) {
		all = append(all, as[name].Names()...)
	}
	return all
}

// Value fills the arguments in as an object, without those that are optional and unset.
func (as Arguments) Value(source Source) (props.Value, error) {
	fields := map[string]props.Value{}
	for _, name := range slices.Sorted(maps.Keys(as)) {
		value, err := as[name].Value(source)
		if err != nil {
			return props.Value{}, err
		}
		if !value.IsNull() {
			fields[name] = value
		}
	}
	return props.Object(fields), nil
}

// Arguments returns the arguments of a route's lookup, its filters among them.
func (r Route) Arguments(source Source) (props.Value, error) {
	args, err := r.Args.Value(source)
	if err != nil {
		return props.Value{}, err
	}
	byName, err := r.Filters.Value(source)
	if err != nil {
		return props.Value{}, err
	}
	var filters []props.Value
	for _, name := range byName.Keys() {
		value := byName.Field(name)
		prefix, spread := strings.CutSuffix(name, "*")
		if !spread {
			filters = appendFilter(filters, name, value)
			continue
		}
		for _, key := range value.Keys() {
			filters = appendFilter(filters, prefix+key, value.Field(key))
		}
	}
	if filters != nil {
		args = args.With("filters", props.List(filters...))
	}
	return args, nil
}

func appendFilter(filters []props.Value, name string, value props.Value) []props.Value {
	var values []props.Value
	for _, item := range value.Each() {
		// A backslash is an escape in a filter. Leaving such a value out only widens the search.
		if item.Text() == "" || strings.Contains(item.Text(), `\`) {
			return filters
		}
		values = append(values, props.String(item.Text()))
	}
	if values == nil {
		return filters
	}
	return append(filters, props.Object(map[string]props.Value{"name": props.String(name), "values": props.List(values...)}))
}
