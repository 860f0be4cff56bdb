package schema

import (
	"regexp"
	"slices"
	"strings"

	"stateguard/pending/rules"
)

// pathTemplate reads the {camelCase} path in an azure-native type's import command.
func (s subject) pathTemplate() []rules.Route {
	example := s.exampleImport()
	path := example[strings.LastIndexByte(example, ' ')+1:]
	if !strings.HasPrefix(path, "/") {
		return nil
	}
	proof := true
	var used []string
	segments := strings.Split(path[1:], "/")
	for i, segment := range segments {
		key, isPlaceholder := strings.CutPrefix(strings.TrimSuffix(segment, "}"), "{")
		switch {
		case !isPlaceholder:
			// Some documentation has an example's own name where a placeholder belongs.
			exampleName := strings.ContainsAny(segment, "0123456789-_") && !strings.Contains(segment, ".")
			proof = proof && !exampleName && (i == 0 || !strings.EqualFold(segments[i-1], "resourceGroups") || strings.HasPrefix(segment, "{"))
			segments[i] = rules.Escape(segment)
		case s.has(key):
			proof, used = proof && !slices.Contains(used, key), append(used, key)
			segments[i] = "{" + key + ":trim(/)}"
		case key == "subscriptionId":
			segments[i] = "{$subscription}"
		default:
			return nil
		}
	}
	routes := s.byID("/"+strings.Join(segments, "/"), proof && (!s.has("scope") || slices.Contains(used, "scope")))
	for i := range routes {
		// A setting with a fixed name, such as config/appsettings, is there whenever its parent is.
		routes[i].Strict = !strings.HasSuffix(path, "}") || len(used) == 0 || s.inputs.Field(used[len(used)-1]).Text() == "default"
	}
	return routes
}

// step is one "collection/name" of an Azure path. A collection carries its provider's prefix, if it has one.
type step struct{ collection, name string }

func parsePath(id string) []step {
	segments := strings.Split(strings.Trim(id, "/"), "/")
	if !strings.HasPrefix(strings.ToLower(id), "/subscriptions/") || strings.ContainsAny(id, "|; ") || len(segments)%2 != 0 {
		return nil
	}
	var steps []step
	prefix := ""
	for pair := range slices.Chunk(segments, 2) {
		if strings.EqualFold(pair[0], "providers") {
			prefix = "providers/" + pair[1] + "/"
			continue
		}
		steps, prefix = append(steps, step{prefix + pair[0], pair[1]}), ""
	}
	return steps
}

// exampleID takes the collections from the example ID of a classic Azure type, and the names from the inputs.
func (s subject) exampleID() []rules.Route {
	steps := parsePath(s.exampleImport())
	if len(steps) < 2 {
		return nil
	}
	parents, last := steps[:len(steps)-1], steps[len(steps)-1]
	if !s.has("name") {
		// An association or a setting often has the ID of the resource that it is made on.
		var routes []rules.Route
		for _, key := range s.idsOf(steps) {
			routes = append(routes, s.byID("{"+key+"}", false)...)
		}
		return routes
	}
	// An extension resource may hang under any parent, so its example's proves nothing.
	extension := len(steps) > 3 && strings.HasPrefix(last.collection, "providers/") || strings.HasPrefix(s.inputs.Field("scope").Text(), "/")
	// A fixed word or a GUID at the end of the example is not the resource's name.
	notName := regexp.MustCompile(`(?i)^(default|current)$|^\w{8}-\w{4}-\w{4}-|^[0-9a-f]{12,}$`).MatchString(last.name)
	var templates []string
	sure := !extension && !notName
	for depth := len(parents); depth >= 1; depth-- {
		starts := s.idsOf(parents[:depth])
		if depth == 1 {
			starts = []string{"$subscription"}
		}
		for _, key := range starts {
			rest, ok := s.names(parents[depth:])
			if !ok {
				continue
			}
			start := "{" + key + "}"
			if depth == 1 {
				start = "/subscriptions/" + start
			}
			templates = append(templates, start+rest+"/"+rules.Escape(last.collection)+"/{name}")
		}
	}
	var routes []rules.Route
	for _, template := range templates {
		routes = append(routes, s.byID(template, sure)...)
	}
	return routes
}

// idsOf returns the inputs that hold the ID of a resource with these collections, other than a peer's.
func (s subject) idsOf(steps []step) []string {
	peer := regexp.MustCompile(`(?i)^(remote|target|source|linked|peer|partner|secondary|destination|creationSource)`)
	return slices.DeleteFunc(s.inputs.Keys(), func(key string) bool {
		return peer.MatchString(key) || !slices.EqualFunc(parsePath(s.inputs.Field(key).Text()), steps,
			func(a, b step) bool { return strings.EqualFold(a.collection, b.collection) })
	})
}

// names returns the template for parents that the inputs give by name.
func (s subject) names(parents []step) (string, bool) {
	unused := slices.DeleteFunc(s.inputs.Keys(), func(key string) bool { return !s.has(key) || !strings.HasSuffix(key, "Name") })
	template := ""
	for _, parent := range parents {
		template += "/" + rules.Escape(parent.collection) + "/"
		fitting := slices.DeleteFunc(slices.Clone(unused), func(key string) bool { return !namesCollection(key, parent.collection) })
		switch {
		case len(fitting) == 1:
			template += "{" + fitting[0] + "}"
			unused = slices.DeleteFunc(unused, func(key string) bool { return key == fitting[0] })
		case len(fitting) == 0 && parent.name == "default":
			template += "default"
		default:
			return "", false
		}
	}
	return template, true
}

// namesCollection reports whether an input such as zoneName names a member of a collection such as dnsZones.
func namesCollection(key, collection string) bool {
	stem := strings.ToLower(strings.TrimSuffix(key, "Name"))
	segments := strings.Split(strings.ToLower(collection), "/")
	last := segments[len(segments)-1]
	if (stem == "resourcegroup") != (last == "resourcegroups") {
		return false
	}
	singulars := []string{last, strings.TrimSuffix(last, "s"), strings.TrimSuffix(last, "es"), strings.TrimSuffix(last, "ies") + "y"}
	if len(segments) == 3 { // providers/Microsoft.ApiManagement/service is named by apiManagementName.
		singulars = append(singulars, strings.TrimPrefix(segments[1], "microsoft."))
	}
	return slices.ContainsFunc(singulars, func(singular string) bool {
		return strings.HasSuffix(singular, stem) || strings.HasSuffix(stem, singular)
	})
}
