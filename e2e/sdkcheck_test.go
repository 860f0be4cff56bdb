package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ryanuber/go-glob"

	"stateguard/e2e/tools/sdks"
	"stateguard/pending/props"
	"stateguard/pending/rules"
)

// sdkProvider is all that is known about the provider that some rules are for.
type sdkProvider struct {
	pkg       string
	published []*sdks.SDK
	bridged   *sdks.SDK // nil where the Terraform provider is not among the lab's tools
}

// sdkCheck collects the faults of one rule or package.
type sdkCheck struct {
	sdkProvider
	subject string
	// members are the rule's types, in every version that has them.
	members []sdks.Member
	found   *[]string
}

func (p sdkProvider) faults(files []*rules.File) []string {
	var found []string
	for _, file := range files {
		if settings := file.Packages[p.pkg]; settings != nil {
			(&sdkCheck{sdkProvider: p, subject: p.pkg, found: &found}).settings(settings)
		}
		for _, rule := range file.Rules {
			(&sdkCheck{sdkProvider: p, subject: rule.Tokens()[0], found: &found}).rule(rule)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (c *sdkCheck) fault(format string, args ...any) {
	*c.found = append(*c.found, c.subject+": "+fmt.Sprintf(format, args...))
}

func resourcesMatching(pattern string, versions ...*sdks.SDK) []sdks.Member {
	var members []sdks.Member
	for _, sdk := range versions {
		for token, member := range sdk.Resources {
			if glob.Glob(pattern, token) {
				members = append(members, member)
			}
		}
	}
	return members
}

func (c *sdkCheck) settings(settings *rules.Package) {
	c.members = resourcesMatching("*", c.published...)
	c.patterns(settings.Ignore)
	for _, fact := range settings.Scope {
		c.inputs(fact.Input)
		c.outputs(fact.Recorded)
		c.lookup(rules.Route{Function: fact.Function})
		if fact.Config != "" && !c.published[0].Config.Has(fact.Config) {
			c.fault("no setting %s", fact.Config)
		}
	}
}

func (c *sdkCheck) rule(rule *rules.Rule) {
	for _, token := range rule.Types {
		c.addType(rule, token, false, c.published...)
	}
	if c.bridged != nil {
		if len(rule.Terraform) == 0 {
			c.fault("no Terraform name")
		}
		for _, name := range rule.Terraform {
			c.addType(rule, rules.BridgeToken(name, true), true, c.bridged)
		}
		c.sameResource()
	}
	if c.members == nil {
		return
	}
	c.patterns(rule.Ignore)
	c.inputs(rule.Resend...)
	c.outputs(append(rule.StoredID.Names(), rule.Created)...)
	c.conditions(slices.Concat(rule.Ready, rule.Stuck), c.outputs)
	for _, route := range withExclusions(rule.Routes) {
		c.inputs(slices.Concat(route.ID.Names(), route.Args.Names(), route.Filters.Names(), route.Contain.Names())...)
		c.conditions(slices.Concat(route.When, route.Unless), c.inputs)
		c.conditions(route.Present, c.outputs)
		for _, pair := range slices.Concat(route.Match, route.Within) {
			input, output, _ := strings.Cut(pair, "=")
			c.inputs(input)
			c.outputs(cmp.Or(output, input))
		}
		c.lookup(route)
	}
}

// addType also makes sure that each spelling of a type has the inputs for one of the routes.
func (c *sdkCheck) addType(rule *rules.Rule, token string, bridged bool, versions ...*sdks.SDK) {
	members := resourcesMatching(token, versions...)
	c.members = append(c.members, members...)
	serves := func(route rules.Route) bool {
		if route.Searches() && !route.List && route.Token(c.pkg, bridged) == "" {
			return false
		}
		return slices.ContainsFunc(members, func(member sdks.Member) bool { return canFill(route, member.Inputs) })
	}
	switch {
	case members == nil:
		c.fault("no type %s", token)
	case rule.Routes != nil && !slices.ContainsFunc(rule.Routes, serves):
		c.fault("no route can serve %s", token)
	}
}

func canFill(route rules.Route, inputs *sdks.Shape) bool {
	source := func(name string) (props.Value, error) {
		if strings.HasPrefix(name, "$") || inputs.Has(name) {
			return props.String("x"), nil
		}
		return props.Value{}, nil
	}
	_, errID := route.ID.Value(source)
	_, errArgs := route.Arguments(source)
	_, unset := errors.AsType[*rules.UnsetError](errors.Join(errID, errArgs))
	return !unset
}

// sameResource catches a token that is paired with another resource's Terraform name.
func (c *sdkCheck) sameResource() {
	if len(c.members) < 2 {
		return
	}
	ours, theirs := c.members[0].Outputs, c.members[len(c.members)-1].Outputs
	shared := slices.DeleteFunc(slices.Collect(maps.Keys(theirs.Fields)), func(name string) bool { return !ours.Has(name) })
	if 2*len(shared) < len(theirs.Fields) {
		c.fault("the Terraform resource shares only %d of its %d outputs", len(shared), len(theirs.Fields))
	}
}

func (c *sdkCheck) inputs(names ...string) {
	c.properties("input", names, func(member sdks.Member) *sdks.Shape { return member.Inputs })
}

func (c *sdkCheck) outputs(names ...string) {
	c.properties("output", names, func(member sdks.Member) *sdks.Shape { return member.Outputs })
}

func (c *sdkCheck) properties(kind string, names []string, shape func(sdks.Member) *sdks.Shape) {
	for _, name := range names {
		if name == "" || name == "id" || strings.HasPrefix(name, "$") {
			continue
		}
		if !slices.ContainsFunc(c.members, func(member sdks.Member) bool { return shape(member).Has(name) }) {
			c.fault("no %s %s", kind, name)
		}
	}
}

func (c *sdkCheck) conditions(conditions rules.Conditions, subject func(...string)) {
	for _, condition := range conditions {
		subject(condition.Paths...)
		c.inputs(condition.Equals.Names()...)
	}
}

func (c *sdkCheck) patterns(patterns []string) {
	for _, pattern := range patterns {
		matches := func(name string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		}
		if !slices.ContainsFunc(c.members, func(member sdks.Member) bool {
			// Some providers add an output to the inputs that they record.
			names := slices.AppendSeq(slices.Collect(maps.Keys(member.Inputs.Fields)), maps.Keys(member.Outputs.Fields))
			return slices.ContainsFunc(names, matches)
		}) {
			c.fault("no input matches %s", pattern)
		}
	}
}

// lookup checks a function against the newest SDK that has it, and against the bridge.
func (c *sdkCheck) lookup(route rules.Route) {
	if route.Lookup != "" {
		c.call(route, route.Lookup, c.published...)
	}
	if c.bridged != nil && (route.Lookup != "" || route.DataSource != "") {
		c.call(route, route.Token(c.pkg, true), c.bridged)
	}
}

func (c *sdkCheck) call(route rules.Route, token string, versions ...*sdks.SDK) {
	newest := slices.IndexFunc(versions, func(sdk *sdks.SDK) bool { return sdk.Functions[token].Outputs != nil })
	if newest < 0 {
		c.fault("no function %s", token)
		return
	}
	function := versions[newest].Functions[token]
	given := argumentPaths("", route.Args)
	if route.Filters != nil {
		given = append(given, "filters", "filters.name", "filters.values")
	}
	for _, name := range given {
		if !function.Inputs.Has(name) {
			c.fault("%s has no argument %s", token, name)
		}
	}
	for name, field := range function.Inputs.Fields {
		if field.Required && !slices.Contains(given, name) {
			c.fault("%s requires %s", token, name)
		}
	}
	// A listing has an id too, which is its own and no resource's.
	results := cmp.Or(route.Result, "id")
	if route.Result == "" && strings.HasSuffix(token, "s") {
		results = "ids"
	}
	known := slices.DeleteFunc(strings.Split(results, "|"), func(result string) bool { return !function.Outputs.Has(result) })
	if len(known) == 0 {
		c.fault("%s has no result %s", token, results)
		return
	}
	holder := known[0][:strings.LastIndexByte(known[0], '.')+1]
	c.conditions(route.Where, func(names ...string) {
		for _, name := range names {
			if !function.Outputs.Has(holder + name) {
				c.fault("%s has no result %s", token, holder+name)
			}
		}
	})
}

func argumentPaths(prefix string, args rules.Arguments) []string {
	var paths []string
	for name, argument := range args {
		paths = append(paths, prefix+name)
		for _, value := range append([]rules.Argument{argument}, argument.Items...) {
			paths = append(paths, argumentPaths(prefix+name+".", value.Fields)...)
		}
	}
	return paths
}
