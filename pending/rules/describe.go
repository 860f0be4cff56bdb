package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Details returns a route's settings as lines for a person to read.
func (r Route) Details() []string {
	var lines []string
	add := func(given bool, format string, args ...any) {
		if given {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(r.Only != "", "only with the %s provider", r.Only)
	add(r.When != nil, "when %v", r.When)
	add(r.Unless != nil, "unless %v", r.Unless)
	add(len(r.Args) > 0, "arguments %s", r.Args)
	add(len(r.Filters) > 0, "filters %s", r.Filters)
	add(r.Where != nil, "keeping results where %v", r.Where)
	add(r.Contain.Given(), "keeping results that hold %s", r.Contain)
	add(r.Excluding != nil, "passing over the results of %v", r.Excluding)
	add(r.Searches() && r.ID.Given(), "each read as %s", r.ID)
	add(r.Present != nil, "counts only if %v", r.Present)
	add(r.Match != nil, "identified by %s", strings.Join(r.Match, ", "))
	add(r.Strict, "every input must show in the outputs")
	add(r.Proves(), "finding nothing proves that it is absent")
	add(!r.Proves(), "finding nothing proves nothing")
	return lines
}

func (as Arguments) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(as)) {
		pairs = append(pairs, name+": "+as[name].String())
	}
	return strings.Join(pairs, ", ")
}

func (a Argument) String() string {
	switch {
	case a.Fields != nil:
		return "(" + a.Fields.String() + ")"
	case a.Items != nil:
		return fmt.Sprint(a.Items)
	}
	return a.Template.String() + a.constant.Text()
}
