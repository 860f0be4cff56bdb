package rules

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"stateguard/pending/props"
)

// function transforms a placeholder's value.
type function func(props.Value) props.Value

func parseFunction(name, argument string) (function, error) {
	comma := strings.LastIndexByte(argument, ',')
	switch name {
	case "last":
		return onText(func(s string) string { return s[strings.LastIndexAny(s, "/:")+1:] }), nil
	case "lower":
		return onText(strings.ToLower), nil
	case "upper":
		return onText(strings.ToUpper), nil
	case "trim":
		return onText(func(s string) string { return strings.Trim(s, argument) }), nil
	case "after":
		return onText(func(s string) string {
			if _, rest, ok := strings.Cut(s, argument); ok {
				return rest
			}
			return s
		}), nil
	case "before":
		return onText(func(s string) string {
			start, _, _ := strings.Cut(s, argument)
			return start
		}), nil
	case "replace":
		if comma < 1 {
			return nil, fmt.Errorf("write replace(OLD,NEW), not replace(%s)", argument)
		}
		return onText(func(s string) string { return strings.ReplaceAll(s, argument[:comma], argument[comma+1:]) }), nil
	case "part":
		index, err := strconv.Atoi(argument[comma+1:])
		if comma < 1 || err != nil {
			return nil, fmt.Errorf("write part(SEPARATOR,INDEX), not part(%s)", argument)
		}
		return onText(func(s string) string { return partOf(s, argument[:comma], index) }), nil
	case "find":
		pattern, err := regexp.Compile(argument)
		if err != nil {
			return nil, err
		}
		return onText(pattern.FindString), nil
	case "join":
		return func(v props.Value) props.Value {
			var texts []string
			for _, item := range v.Each() {
				texts = append(texts, item.Text())
			}
			return props.String(strings.Join(texts, argument))
		}, nil
	}
	return nil, fmt.Errorf("unknown function %q; there are last, lower, upper, trim, after, before, replace, part, find and join", name)
}

// partOf returns text unchanged if it has too few parts, so that one template serves a name and its ARN.
func partOf(text, separator string, index int) string {
	parts := strings.Split(text, separator)
	if index < 0 {
		index += len(parts)
	}
	if index < 0 || index >= len(parts) {
		return text
	}
	return parts[index]
}

// onText applies f to a text, or to each text of a list.
func onText(f func(string) string) function {
	return func(v props.Value) props.Value {
		if v.IsObject() || v.IsSpecial() {
			return v
		}
		if !v.IsList() {
			return props.String(f(v.Text()))
		}
		items := v.Items()
		for i, item := range items {
			items[i] = props.String(f(item.Text()))
		}
		return props.List(items...)
	}
}
