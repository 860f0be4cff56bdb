package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stateguard/pending/props"
)

// Results picks the wanted texts out of what a route's lookup or listing returned.
func (r Route) Results(answer props.Value, inputs Source) ([]string, error) {
	contained, err := r.Contain.Text(inputs)
	if err != nil {
		return nil, err
	}
	holders, key, err := r.holders(answer)
	if err != nil {
		return nil, err
	}
	var results []string
	for _, holder := range holders {
		wanted, err := r.Where.All(From(holder), inputs)
		if err != nil {
			return nil, err
		}
		for _, value := range holder.Field(key).Each() {
			text := value.Text()
			named := r.List && strings.Contains(holder.Field("name").Text(), contained)
			if wanted && text != "" && !r.Except.Matches(text) && (named || strings.Contains(text, contained)) {
				results = append(results, text)
			}
		}
	}
	slices.Sort(results)
	return slices.Compact(results), nil
}

// holders returns the objects that hold the results, and the results' key in them. An answer with none of
// the paths is an error: a misspelt or renamed field must not pass for an empty list.
func (r Route) holders(answer props.Value) (holders []props.Value, key string, err error) {
	if r.List {
		return answer.Items(), "id", nil
	}
	paths, known := cmp.Or(r.Result, "ids|id"), false
	for path := range strings.SplitSeq(paths, "|") {
		first, _, _ := strings.Cut(path, ".")
		value, ok := answer.Fields()[first]
		if !ok {
			continue
		}
		// An empty list is an answer. Falling through to "id" would take the lookup's own ID for a result.
		if value.IsEmpty() && !value.IsString() {
			return nil, "", nil
		}
		holders, key = []props.Value{answer}, path
		if dot := strings.LastIndexByte(path, '.'); dot >= 0 {
			holders, key = answer.At(path[:dot]).Each(), path[dot+1:]
		}
		if !answer.At(path).IsEmpty() {
			return holders, key, nil
		}
		known = len(holders) == 0 || slices.ContainsFunc(holders, func(holder props.Value) bool {
			_, has := holder.Fields()[key]
			return has
		})
	}
	if !known {
		return nil, "", fmt.Errorf("the answer of %s has no %s", r, paths)
	}
	return nil, "", nil
}
