package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stateguard/pending/props"
)

// Condition tests a value: "path", "!path", "path=template", "path!=template", "path~regexp" or
// "path!~regexp". Paths may be alternatives, "a|b".
type Condition struct {
	text    string
	Paths   []string
	Equals  Template
	negated bool
	pattern *regexp.Regexp
}

// ParseCondition parses one condition.
func ParseCondition(text string) (Condition, error) {
	c := Condition{text: text}
	left, right := cutAny(text, "=~")
	path := strings.Trim(left, "!")
	c.negated, c.Paths = path != left, strings.Split(path, "|")
	var err error
	switch {
	case slices.Contains(c.Paths, "") || strings.ContainsAny(path, "{} "):
		err = errors.New("it must start with a path, without braces or spaces")
	case right == "=":
		err = errors.New("nothing follows =")
	case strings.HasPrefix(right, "="):
		c.Equals, err = ParseTemplate(right[1:])
	case strings.HasPrefix(right, "~"):
		c.pattern, err = regexp.Compile(right[1:])
	}
	if err != nil {
		return c, fmt.Errorf("condition %q: %w", text, err)
	}
	return c, nil
}

// String returns the condition as it was written.
func (c Condition) String() string { return c.text }

// Conditions hold together.
type Conditions []Condition

// All reports whether every condition holds of subject. Templates on the right read inputs.
func (cs Conditions) All(subject, inputs Source) (bool, error) {
	for _, c := range cs {
		if ok, err := c.holds(subject, inputs); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

// Any reports whether some condition holds of subject.
func (cs Conditions) Any(subject, inputs Source) (bool, error) {
	for _, c := range cs {
		if ok, err := c.holds(subject, inputs); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

// holds is true of a list if it is true of any item.
func (c Condition) holds(subject, inputs Source) (bool, error) {
	test := func(v props.Value) bool { return !v.IsEmpty() && v.Text() != "false" }
	switch {
	case c.pattern != nil:
		test = func(v props.Value) bool { return c.pattern.MatchString(v.Text()) }
	case c.Equals.Given():
		want, err := c.Equals.Value(inputs)
		if err != nil {
			return false, err
		}
		if want.IsNull() { // an optional part that was left out
			return true, nil
		}
		test = func(v props.Value) bool {
			return slices.ContainsFunc(want.Each(), func(w props.Value) bool { return strings.EqualFold(v.Text(), w.Text()) })
		}
	}
	for _, path := range c.Paths {
		value, err := subject(path)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(value.Each(), test) {
			return !c.negated, nil
		}
	}
	return c.negated, nil
}
