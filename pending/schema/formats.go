package schema

import (
	"regexp"
	"slices"
	"strings"

	"stateguard/pending/rules"
)

// formats reads the {{snake_case}} formats that Google's provider lists.
func (s subject) formats() []rules.Route {
	if isGrant(s.kind.Type) {
		return s.iamFormats()
	}
	var routes []rules.Route
	for _, format := range s.listedFormats() {
		template, exact, ok := s.fill(format)
		if !ok {
			continue
		}
		// A lone {{name}} often stands for a full path that the server assigns.
		routes = append(routes, s.byID(template, exact && routes == nil && strings.Contains(format, "/"))...)
		if len(routes) == 2 {
			break
		}
	}
	return s.guardShortForms(routes)
}

// guardShortForms makes each route after the first check what its format may leave to the provider's defaults.
func (s subject) guardShortForms(routes []rules.Route) []rules.Route {
	for i := 1; i < len(routes); i++ {
		for _, key := range []string{"project", "location", "region", "zone"} {
			if s.has(key) {
				routes[i].Match = append(routes[i].Match, key)
			}
		}
	}
	return routes
}

func (s subject) listedFormats() []string {
	var formats []string
	listed := regexp.MustCompile("(?m)^ *(?:\\* +`?|\\$ (?:pulumi|terraform) import \\S+ \\S+ \"?)([^\\s`\"]*\\{\\{[^\\s`\"]*)[`\"]?\\s*$")
	for _, match := range listed.FindAllStringSubmatch(s.docs, -1) {
		if !slices.Contains(formats, match[1]) {
			formats = append(formats, match[1])
		}
	}
	return formats
}

// fill turns a format into a template. exact is false if any placeholder's input had to be guessed.
func (s subject) fill(format string) (template string, exact, ok bool) {
	placeholder := regexp.MustCompile(`\{\{%?(\w+)\}\}`)
	places := placeholder.FindAllStringSubmatchIndex(format, -1)
	exact, done := true, 0
	var used []string
	for i, place := range places {
		literal := format[done:place[0]]
		key, sure := s.inputFor(format[place[2]:place[3]], i == len(places)-1)
		if key == "" || slices.Contains(used, key) && !strings.HasPrefix(key, "$") {
			if s.laterPath(format, places[i+1:]) { // It stands for everything before it.
				done = place[1]
				continue
			}
			return "", false, false
		}
		if strings.HasPrefix(key, "$") { // {{zone}} in managedZones/{{zone}} is not the provider's.
			sure = sure && regexp.MustCompile(`(^|(^|/)(projects|regions|zones|locations|namespaces)/|^/)$`).MatchString(literal)
		}
		exact, done, used = exact && sure, place[1], append(used, key)
		value := s.inputs.Field(key).Text()
		switch {
		case isFullPath(value) && (literal == "" || strings.HasSuffix(literal, "/")):
			// Programs pass a parent's ID where the format wants its name.
			template, exact = s.splice(key, value, template, literal), (exact || literal != "/" && sure) && endsAs(value, literal)
		case strings.Contains(value, "/") && literal != "" && i < len(places)-1:
			template, exact = template+rules.Escape(literal)+"{"+key+":last}", false
		default:
			template += rules.Escape(literal) + "{" + key + "}"
		}
	}
	return template + rules.Escape(format[done:]), exact, len(places) > 0 && !strings.Contains(format[done:], "{{")
}

func isFullPath(value string) bool {
	return strings.Count(value, "/") >= 1 && (strings.HasPrefix(value, "https://") && strings.Contains(value, "/projects/") ||
		slices.ContainsFunc([]string{"projects/", "organizations/", "folders/", "billingAccounts/", "accessPolicies/"},
			func(root string) bool { return strings.HasPrefix(value, root) }))
}

// endsAs reports whether a path's last collection is the one that the format has in that place.
func endsAs(path, literal string) bool {
	segments := strings.Split(path, "/")
	return literal == "" || strings.HasSuffix("/"+literal, "/"+segments[len(segments)-2]+"/")
}

func (s subject) splice(key, value, before, literal string) string {
	switch {
	case literal == "/": // a short format, which has names only
		return before + "/{" + key + ":last}"
	case strings.HasPrefix(value, "https://"):
		return "projects/{" + key + ":after(/projects/)}"
	}
	return "{" + key + "}"
}

func (s subject) laterPath(format string, places [][]int) bool {
	return slices.ContainsFunc(places, func(place []int) bool {
		key, _ := s.inputFor(format[place[2]:place[3]], false)
		return isFullPath(s.inputs.Field(key).Text()) && !strings.HasSuffix(format[:place[0]], "}}/")
	})
}

// inputFor returns the input or the $fact behind a placeholder.
func (s subject) inputFor(placeholder string, last bool) (key string, sure bool) {
	key = rules.Camel(placeholder)
	stem := strings.TrimSuffix(strings.TrimSuffix(key, "Id"), "Name")
	switch {
	case s.has(key):
		return key, true
	case s.kind.Package.Scope[stem] != nil && s.has(stem):
		return stem, true
	case s.kind.Package.Scope[stem] != nil:
		// A resource with a parent may take its place from there, and not from the provider.
		return "$" + stem, stem == "project" || !s.has("location") && !s.has("zone") && !s.has("region")
	}
	if key == "location" && s.kind.Package.Scope["region"] != nil {
		return "$region", false
	}
	for _, other := range []string{stem, stem + "Id", stem + "Name"} {
		if s.has(other) {
			return other, !last || isGrant(s.kind.Type)
		}
	}
	if last && isGrant(s.kind.Type) && s.has("name") {
		return "name", true
	}
	if last {
		return s.ownName(), false
	}
	return "", false
}

// iamFormats reads the documentation that an IAM member, binding and policy share. A member or a binding
// is imported as its resource, its role and its member, with spaces between.
func (s subject) iamFormats() []rules.Route {
	example := regexp.MustCompile(`import \S+(?i:iam_?member)\S* (?:\S+ )?"(\S*\{\{\S*) \S*roles/`).FindStringSubmatch(s.docs)
	formats := s.listedFormats()
	if example != nil {
		formats = slices.Insert(formats, 0, example[1])
	}
	for _, format := range formats {
		resource, exact, ok := s.fill(format)
		if !ok {
			continue
		}
		const grant = " {role}[ {member}][ {condition.title}]"
		routes := s.byID(resource+grant, exact && example != nil)
		// The shortest form, the resource's name alone, is the one that every provider version accepts.
		if name := resource[strings.LastIndexByte(resource, '{'):]; name != resource && strings.HasSuffix(name, "}") {
			routes = s.guardShortForms(append(routes, s.byID(name+grant, false)...))
		}
		for i := range routes {
			routes[i].Strict = true
			// A binding whose role nobody holds is read as one without members.
			if held, err := rules.ParseCondition("member|members"); err == nil {
				routes[i].Present = rules.Conditions{held}
			}
			routes[i].NotFound = rules.MustPattern(`(?i)cannot find binding`)
		}
		return routes
	}
	return nil
}
