package rules

import (
	"errors"
	"fmt"
	"strings"

	"stateguard/pending/props"
)

// Source gives the value of a dotted path or of a $fact. Null means that it is not set.
type Source func(name string) (props.Value, error)

// From returns the source whose paths lead into v.
func From(v props.Value) Source {
	return func(name string) (props.Value, error) { return v.At(name), nil }
}

// UnsetError says that a template needs a value that the resource does not have.
type UnsetError struct{ Name string }

func (e *UnsetError) Error() string { return e.Name + " is not set" }

// Template is text with {placeholders} and [optional parts]. Its zero value is "not given".
type Template struct {
	text  string
	parts []part
}

// part is one of: literal text, a placeholder, an optional group.
type part struct {
	literal   string
	choices   []choice
	functions []function
	optional  []part
}

type choice struct{ name, literal string }

// ParseTemplate parses the syntax that docs/rules.md describes.
func ParseTemplate(text string) (Template, error) {
	parts, _, err := parseParts(text, false)
	if err != nil {
		return Template{}, fmt.Errorf("template %q: %w", text, err)
	}
	return Template{text, parts}, nil
}

// Literal returns the template that always gives text.
func Literal(text string) Template { return Template{Escape(text), []part{{literal: text}}} }

// Escape returns the template syntax that stands for text itself.
func Escape(text string) string {
	return strings.NewReplacer(`\`, `\\`, "{", `\{`, "}", `\}`, "[", `\[`, "]", `\]`).Replace(text)
}

func parseParts(text string, inGroup bool) (parts []part, rest string, err error) {
	for text != "" {
		var next part
		switch text[0] {
		case '{':
			next, text, err = parsePlaceholder(text[1:])
		case '[':
			if inGroup {
				return nil, "", errors.New("optional parts do not nest")
			}
			next.optional, text, err = parseParts(text[1:], true)
		case ']', '}':
			if inGroup && text[0] == ']' {
				return parts, text[1:], nil
			}
			err = fmt.Errorf("stray %c; write \\%[1]c for the character itself", text[0])
		case '\\':
			if len(text) == 1 {
				return nil, "", errors.New("it ends in a backslash")
			}
			next.literal, text = text[1:2], text[2:]
		default:
			next.literal, text = cutAny(text, `{}[]\`)
		}
		if err != nil {
			return nil, "", err
		}
		parts = append(parts, next)
	}
	if inGroup {
		return nil, "", errors.New("[ is not closed")
	}
	return parts, "", nil
}

// cutAny splits text before the first of chars.
func cutAny(text, chars string) (before, from string) {
	if i := strings.IndexAny(text, chars); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func parsePlaceholder(text string) (p part, rest string, err error) {
	for more := true; more; text, more = strings.CutPrefix(text, "|") {
		var c choice
		if quoted, ok := strings.CutPrefix(text, "'"); ok {
			if c.literal, text, ok = strings.Cut(quoted, "'"); !ok {
				return p, "", errors.New("' is not closed")
			}
		} else if c.name, text = cutAny(text, "|:{}[]' "); c.name == "" {
			return p, "", errors.New("a placeholder lacks a name")
		}
		p.choices = append(p.choices, c)
	}
	for strings.HasPrefix(text, ":") {
		var name, argument string
		name, text = cutAny(text[1:], ":(}")
		if inside, ok := strings.CutPrefix(text, "("); ok {
			argument, text, _ = strings.Cut(inside, ")")
		}
		f, err := parseFunction(name, argument)
		if err != nil {
			return p, "", err
		}
		p.functions = append(p.functions, f)
	}
	rest, closed := strings.CutPrefix(text, "}")
	if !closed {
		return p, "", errors.New("{ is not closed")
	}
	return p, rest, nil
}

// String returns the template as it was written.
func (t Template) String() string { return t.text }

// Given reports whether the rule has this template at all.
func (t Template) Given() bool { return t.text != "" }

// Names returns the paths and $facts that the template may read.
func (t Template) Names() []string { return names(t.parts) }

func names(parts []part) []string {
	var all []string
	for _, p := range parts {
		for _, c := range p.choices {
			if c.name != "" {
				all = append(all, c.name)
			}
		}
		all = append(all, names(p.optional)...)
	}
	return all
}

// Value fills the template in. A lone placeholder keeps its value's type; a lone optional part that is
// left out gives null.
func (t Template) Value(source Source) (props.Value, error) { return evaluate(t.parts, source) }

// Text fills the template in as text.
func (t Template) Text(source Source) (string, error) {
	value, err := t.Value(source)
	if err != nil {
		return "", err
	}
	return asText(value)
}

func asText(v props.Value) (string, error) {
	if items := v.Items(); len(items) == 1 {
		v = items[0]
	}
	if v.Text() == "" && !v.IsEmpty() {
		return "", errors.New("a template met a list or an object where it needs text")
	}
	return v.Text(), nil
}

func evaluate(parts []part, source Source) (props.Value, error) {
	if len(parts) == 1 {
		return parts[0].evaluate(source)
	}
	var joined strings.Builder
	for _, p := range parts {
		value, err := p.evaluate(source)
		if err != nil {
			return props.Value{}, err
		}
		text, err := asText(value)
		if err != nil {
			return props.Value{}, err
		}
		joined.WriteString(text)
	}
	return props.String(joined.String()), nil
}

func (p part) evaluate(source Source) (props.Value, error) {
	if p.optional != nil {
		value, err := evaluate(p.optional, source)
		if _, unset := errors.AsType[*UnsetError](err); unset {
			return props.Value{}, nil
		}
		return value, err
	}
	if p.choices == nil {
		return props.String(p.literal), nil
	}
	for _, c := range p.choices {
		value := props.String(c.literal)
		if c.name != "" {
			var err error
			if value, err = source(c.name); err != nil {
				return props.Value{}, err
			}
			if value.IsEmpty() {
				continue
			}
		}
		for _, f := range p.functions {
			value = f(value)
		}
		if c.name == "" || !value.IsEmpty() {
			return value, nil
		}
	}
	return props.Value{}, &UnsetError{p.choices[0].name}
}
