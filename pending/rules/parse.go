package rules

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"stateguard/internal/yamlfile"
	"stateguard/pending/props"
)

// Parse reads one rules file. name appears in errors and in each rule's Origin.
func Parse(name string, content []byte) (*File, error) {
	var file File
	if err := yamlfile.Decode(content, &file, "docs/rules.md"); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if file.Version != 1 {
		return nil, fmt.Errorf(`%s: a rules file starts with "version: 1"`, name)
	}
	for pkg, settings := range file.Packages {
		if settings == nil {
			return nil, fmt.Errorf("%s: package %s is empty", name, pkg)
		}
		for key, fact := range settings.Scope {
			if fact == nil {
				return nil, fmt.Errorf("%s: the fact %s of package %s is empty", name, key, pkg)
			}
		}
	}
	for i, rule := range file.Rules {
		if rule == nil {
			return nil, fmt.Errorf("%s: rule %d is empty", name, i+1)
		}
		rule.Origin = name
		if err := rule.complete(); err != nil {
			return nil, fmt.Errorf("%s: rule %d (%s): %w", name, i+1, strings.Join(rule.Tokens(), ", "), err)
		}
	}
	return &file, nil
}

func (r *Rule) complete() error {
	if !reflect.ValueOf(r.Route).IsZero() {
		if r.Routes != nil {
			return errors.New("with routes, each route's settings go inside that route")
		}
		r.Routes, r.Route = []Route{r.Route}, Route{}
	}
	if len(r.Tokens()) == 0 {
		return errors.New("it names no type")
	}
	for _, token := range r.Tokens() {
		if pkg, rest, _ := strings.Cut(token, ":"); pkg == "" || strings.Contains(pkg, "*") || rest == "" || strings.HasSuffix(rest, ":") {
			return fmt.Errorf("%q is not a type such as aws:sqs/queue:Queue or aws:sqs/*", token)
		}
	}
	if (r.Logical || r.SafeToDrop || r.Opaque) && r.Routes != nil {
		return errors.New("a type that is logical, safeToDrop or opaque has no routes")
	}
	for i, route := range r.Routes {
		if err := route.check(); err != nil {
			return fmt.Errorf("route %d: %w", i+1, err)
		}
	}
	return nil
}

func (r Route) check() error {
	for name, arg := range r.Args {
		if reflect.ValueOf(arg).IsZero() {
			return fmt.Errorf("the argument %s has no value", name)
		}
	}
	switch {
	case r.Excluding != nil && (!r.Searches() || !r.Excluding.Searches() || r.Excluding.Excluding != nil):
		return errors.New("excluding takes one lookup, and goes beside another")
	case !r.Searches() && !r.ID.Given():
		return errors.New("it needs an id, a lookup or list: true")
	case r.List && (r.Lookup != "" || r.DataSource != ""):
		return errors.New("it has both a lookup and list")
	case !r.Searches() && (r.Args != nil || r.Filters != nil || r.Result != "" || r.Where != nil || r.Contain.Given() || r.Except.Given()):
		return errors.New("args, filters, result, where, contains and except need a lookup or list")
	case r.Only != "" && r.Only != "pulumi" && r.Only != "bridge":
		return fmt.Errorf(`only is "pulumi" or "bridge", not %q`, r.Only)
	}
	return nil
}

// scalar parses a YAML scalar, and adds its line to any error.
func scalar[T any](node *yaml.Node, into *T, parse func(string) (T, error)) (err error) {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: expected text; put quotes around a value that starts with { or [", node.Line)
	}
	if *into, err = parse(node.Value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

// oneOrMany decodes a list, or a single value as a list of one.
func oneOrMany[T any](node *yaml.Node, into *[]T) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode(into)
	}
	*into = make([]T, 1)
	return node.Decode(&(*into)[0])
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *Template) UnmarshalYAML(node *yaml.Node) error { return scalar(node, t, ParseTemplate) }

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Condition) UnmarshalYAML(node *yaml.Node) error { return scalar(node, c, ParseCondition) }

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Pattern) UnmarshalYAML(node *yaml.Node) error {
	if node.Value == "" {
		return fmt.Errorf("line %d: expected a regular expression", node.Line)
	}
	return scalar(node, &p.re, regexp.Compile)
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Strings) UnmarshalYAML(node *yaml.Node) error { return oneOrMany(node, (*[]string)(s)) }

// UnmarshalYAML implements yaml.Unmarshaler.
func (cs *Conditions) UnmarshalYAML(node *yaml.Node) error {
	return oneOrMany(node, (*[]Condition)(cs))
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (a *Argument) UnmarshalYAML(node *yaml.Node) error {
	// Decoding the whole tree first lets the library refuse aliases that loop or explode.
	var tree any
	if err := node.Decode(&tree); err != nil {
		return err
	}
	if err := a.fill(tree); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

func (a *Argument) fill(tree any) (err error) {
	switch v := tree.(type) {
	case string:
		a.constant = props.String("")
		a.Template, err = ParseTemplate(v)
	case bool:
		a.constant = props.Bool(v)
	case int:
		a.constant = props.Number(float64(v))
	case float64:
		a.constant = props.Number(v)
	case []any:
		a.Items = make([]Argument, len(v))
		for i, item := range v {
			err = errors.Join(err, a.Items[i].fill(item))
		}
	case map[string]any:
		a.Fields = Arguments{}
		for key, item := range v {
			var field Argument
			err = errors.Join(err, field.fill(item))
			a.Fields[key] = field
		}
	default:
		err = errors.New("an argument has no value; put quotes around a template that starts with {")
	}
	return err
}
