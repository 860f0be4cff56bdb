package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"stateguard/pending/rules"
)

// exampleImport returns the ID in the documentation's first import command.
func (s subject) exampleImport() string {
	match := regexp.MustCompile(`(?m)pulumi import \S+ \S+ +(.*\S)`).FindStringSubmatch(s.docs)
	if match == nil {
		return ""
	}
	return strings.Trim(match[1], `"'`)
}

// identityFields reads the AWS style of documentation: "import it using `a` and `b`", with an example, and
// often a list of identity fields.
func (s subject) identityFields() []rules.Route {
	example := s.exampleImport()
	identity, prose := s.identity("Required"), s.fieldsInProse()
	if strings.HasPrefix(example, "arn:") && len(identity) < 2 && len(prose) < 2 {
		if routes := s.arnGuess(example); routes != nil {
			return routes
		}
	}
	fields := prose
	if len(prose) == 0 || len(identity) > 0 && !s.hasAll(prose) {
		fields = identity
	}
	if len(fields) == 0 || example == "" || !s.hasAll(fields) {
		return nil
	}
	agreed := len(identity) == 0 || slices.Equal(slices.Sorted(slices.Values(identity)), slices.Sorted(slices.Values(fields)))
	agreed = agreed && !s.hasOtherForms()
	if len(fields) == 1 {
		value := s.inputs.Field(fields[0]).Text()
		plain := !strings.ContainsAny(example, "/:,|") || strings.HasPrefix(example, "arn:") && strings.HasPrefix(value, "arn:")
		// An example such as a1b2c3d4 under "using the name" is a slip in the documentation.
		assigned := IsOwnName(s.kind.Type, fields[0]) && regexp.MustCompile(`[0-9a-f]{8}`).MatchString(example)
		return s.byID("{"+fields[0]+"}", agreed && plain && !assigned)
	}
	separator := separatorOf(example, len(fields))
	if separator == "" {
		return nil
	}
	return s.joined(fields, separator, agreed, slices.Equal(identity, prose))
}

// hasOtherForms reports whether the ID may have more parts than the required ones.
func (s subject) hasOtherForms() bool {
	optional := slices.DeleteFunc(s.identity("Optional"), func(field string) bool { return field == "region" || field == "accountId" })
	return slices.ContainsFunc(optional, s.has) || strings.Count(s.docs, "$ pulumi import ") > 1
}

// joined returns the routes for fields around a separator. Unless their order is certain, two fields are
// tried both ways, and more prove nothing.
func (s subject) joined(fields []string, separator string, proof, ordered bool) []rules.Route {
	routes := s.byID("{"+strings.Join(fields, "}"+separator+"{")+"}", proof && (ordered || len(fields) == 2))
	if len(fields) == 2 {
		routes = append(routes, s.byID("{"+fields[1]+"}"+separator+"{"+fields[0]+"}", proof && !ordered)...)
	}
	return routes
}

func (s subject) hasAll(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return !s.has(field) })
}

func (s subject) identity(heading string) []string {
	_, section, _ := strings.Cut(s.docs, "#### "+heading)
	section, _, _ = strings.Cut(section, "#### ")
	section, _, _ = strings.Cut(section, "Using `")
	return captures(regexp.MustCompile("(?m)^[*-] `(\\w+)`"), section)
}

func (s subject) fieldsInProse() []string {
	sentences := regexp.MustCompile("(?m)^Using `pulumi import`,.*? using (.*)$").FindAllStringSubmatch(s.docs, -1)
	if len(sentences) != 1 { // Several sentences describe several forms of ID.
		return nil
	}
	return captures(regexp.MustCompile("`([a-zA-Z]\\w+)`"), sentences[0][1])
}

func captures(pattern *regexp.Regexp, text string) []string {
	var all []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if field := rules.Camel(match[1]); !slices.Contains(all, field) {
			all = append(all, field)
		}
	}
	return all
}

// separatorOf returns the character that splits an example into the given number of parts.
func separatorOf(example string, parts int) string {
	for _, separator := range []string{",", "|", "/", ":"} {
		// A slash or a colon may be part of an ARN.
		inARN := strings.Contains(example, "arn:") && strings.ContainsAny(separator, "/:")
		if strings.Count(example, separator) == parts-1 && !inARN {
			return separator
		}
	}
	return ""
}

// arnGuess puts the resource's name at the end of the example's ARN. Many ARNs end in something else.
func (s subject) arnGuess(example string) []rules.Route {
	match := regexp.MustCompile(`^arn:[\w-]+:([\w-]+):([\w-]*):\d+:([\w-]+[/:])[^/:,]+$`).FindStringSubmatch(example)
	name := s.ownName()
	if match == nil || name == "" || s.kind.Package.Scope["account"] == nil {
		return nil
	}
	region := ""
	if match[2] != "" {
		region = "{$region}"
	}
	return s.byID("arn:{$partition}:"+match[1]+":"+region+":{$account}:"+match[3]+"{"+name+"}", false)
}

// identifier uses the arguments of an aws-native type's get function, which are its primary identifier.
func (s subject) identifier(getter gjson.Result) []rules.Route {
	var fields []string
	for _, required := range getter.Get("inputs.required").Array() {
		fields = append(fields, required.Str)
	}
	if len(fields) == 0 || !s.hasAll(fields) {
		return nil
	}
	return s.joined(fields, "|", true, len(fields) == 1)
}
