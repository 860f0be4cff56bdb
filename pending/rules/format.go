package rules

import (
	"regexp"
	"strings"
)

// File is one rules file. docs/rules.md describes every field.
type File struct {
	Version  int                 `yaml:"version"`
	Packages map[string]*Package `yaml:"packages"`
	Rules    []*Rule             `yaml:"rules"`
}

// Package is what all types of one provider share.
type Package struct {
	// Like names the package whose rules serve this one: the same provider under the Terraform bridge.
	Like string `yaml:"like"`
	// Scope holds the facts, such as the account, that a provider takes from its surroundings.
	Scope map[string]*Fact `yaml:"scope"`
	// NotFound matches the error of a lookup function that found nothing.
	NotFound Pattern `yaml:"notFound"`
	// Ignore names inputs that the cloud does not give back as they were sent.
	Ignore Strings `yaml:"ignore"`
}

// Function names a lookup function, in a Pulumi provider and as a Terraform data source.
type Function struct {
	Lookup     string `yaml:"lookup"`
	DataSource string `yaml:"dataSource"`
	// Result is the path of the answer in what the function returns; "a|b" tries both.
	Result string `yaml:"result"`
}

// Token returns the function's token for a native or a bridged provider, or "" if it has none there.
func (f Function) Token(pkg string, bridged bool) string {
	if !bridged {
		return f.Lookup
	}
	if _, name, ok := strings.Cut(f.DataSource, "_"); ok {
		return BridgeToken(pkg+"_get_"+name, false)
	}
	return ""
}

// Fact is a part of a provider's scope. It comes from an input, else the configuration, else a function.
type Fact struct {
	Input    string `yaml:"input"`
	Config   string `yaml:"config"`
	Function `yaml:",inline"`
	// Default stands in when no source gives a value.
	Default string `yaml:"default"`
	// Valid matches the values that can be real.
	Valid Pattern `yaml:"valid"`
	// Recorded is the output, or "id", in which a state's resources show the fact. Pattern's first group
	// picks it out.
	Recorded string  `yaml:"recorded"`
	Pattern  Pattern `yaml:"pattern"`
	// Always checks the fact against the state even where no template uses it.
	Always bool `yaml:"always"`
	// Identity says that the function asks the cloud whose credentials these are, so a match is a control.
	Identity bool `yaml:"identity"`
	// Suffix joins a resource's own value to an ID when it differs from the provider's.
	Suffix string `yaml:"suffix"`
	// Since is the major version, under "pulumi" and "bridge", from which Input means this fact.
	Since map[string]uint64 `yaml:"since"`
}

// Rule says how to find resources of some types.
type Rule struct {
	Types     Strings `yaml:"type"`
	Terraform Strings `yaml:"terraform"`

	Logical    bool   `yaml:"logical"`    // nothing in a cloud is behind it
	SafeToDrop bool   `yaml:"safeToDrop"` // the user accepts creating it twice
	Opaque     bool   `yaml:"opaque"`     // its effects cannot be seen
	Hint       string `yaml:"hint"`

	Replace  bool       `yaml:"replace"`  // outputs cannot be read back, so adopt it marked for replacement
	Ignore   Strings    `yaml:"ignore"`   // inputs not to compare
	Resend   Strings    `yaml:"resend"`   // inputs that the next up must send again
	Created  string     `yaml:"created"`  // the output with the creation time
	Ready    Conditions `yaml:"ready"`    // what a finished resource's outputs show
	Stuck    Conditions `yaml:"stuck"`    // what the outputs show of one that no update can finish
	StoredID Template   `yaml:"storedId"` // the ID that a create records, from outputs

	Route  `yaml:",inline"` // a lone route, written in place; parsing moves it to Routes
	Routes []Route          `yaml:"routes"`

	// Origin is the file that the rule came from.
	Origin string `yaml:"-"`
}

// Route is one way to candidates: an ID, a lookup function or the provider's listing.
type Route struct {
	ID       Template `yaml:"id"`
	Function `yaml:",inline"`
	List     bool `yaml:"list"`

	Args    Arguments  `yaml:"args"`
	Filters Arguments  `yaml:"filters"`
	Where   Conditions `yaml:"where"`    // on the objects that hold the results
	Contain Template   `yaml:"contains"` // text that a result must hold
	Except  Pattern    `yaml:"except"`   // results to pass over
	Lingers bool       `yaml:"lingers"`  // deleted resources stay listed for a while
	// Excluding is a second lookup, whose results are passed over.
	Excluding *Route `yaml:"excluding"`

	When   Conditions `yaml:"when"`
	Unless Conditions `yaml:"unless"`
	Only   string     `yaml:"only"` // "pulumi" or "bridge"

	NotFound Pattern    `yaml:"notFound"`
	Present  Conditions `yaml:"present"`  // on outputs; if one fails, nothing is there
	Match    Strings    `yaml:"match"`    // inputs that identify it, as "input" or "input=output"
	Within   Strings    `yaml:"within"`   // inputs that place it, but may change
	Strict   bool       `yaml:"strict"`   // a read succeeds whenever the parent exists
	NoImport bool       `yaml:"noImport"` // the provider reads it by its inputs, not by its ID
	Proof    *bool      `yaml:"proof"`
}

// Searches reports whether the route asks the provider for IDs, instead of computing one.
func (r Route) Searches() bool { return r.Lookup != "" || r.DataSource != "" || r.List }

// Proves reports whether finding nothing proves absence. Unless the rule says, an ID does and a search does not.
func (r Route) Proves() bool {
	if r.Proof != nil {
		return *r.Proof
	}
	return !r.Searches()
}

// Proving returns the route with its proof set.
func (r Route) Proving(proof bool) Route {
	r.Proof = &proof
	return r
}

// String describes the route without any resource's values.
func (r Route) String() string {
	switch {
	case r.List:
		return "a listing"
	case r.Lookup != "":
		return "the lookup " + r.Lookup[strings.LastIndexByte(r.Lookup, ':')+1:]
	case r.DataSource != "":
		return "the lookup " + r.DataSource
	}
	return "the ID " + r.ID.String()
}

// Strings is a list that may be written as a single string.
type Strings []string

// Pattern is a regular expression. Its zero value matches nothing.
type Pattern struct{ re *regexp.Regexp }

// MustPattern compiles a pattern that is a constant of the program.
func MustPattern(expression string) Pattern { return Pattern{regexp.MustCompile(expression)} }

// Given reports whether the rule has this pattern at all.
func (p Pattern) Given() bool { return p.re != nil }

// Matches reports whether the pattern occurs in text.
func (p Pattern) Matches(text string) bool { return p.re != nil && p.re.MatchString(text) }

// Pick returns the pattern's last group in text, or all of text if no pattern is given.
func (p Pattern) Pick(text string) string {
	if p.re == nil {
		return text
	}
	if groups := p.re.FindStringSubmatch(text); groups != nil {
		return groups[len(groups)-1]
	}
	return ""
}

// BridgeToken returns the token that Pulumi's Terraform bridge gives a resource or a function.
func BridgeToken(terraform string, resource bool) string {
	pkg, name, _ := strings.Cut(terraform, "_")
	member := Camel(name)
	if resource && member != "" {
		return pkg + ":index/" + member + ":" + strings.ToUpper(member[:1]) + member[1:]
	}
	return pkg + ":index/" + member + ":" + member
}

// Camel turns a Terraform name into a Pulumi one.
func Camel(snake string) string {
	words := strings.Split(snake, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}
