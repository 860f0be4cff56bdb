package pending

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"stateguard/checkpoint"
	"stateguard/pending/props"
	"stateguard/pending/schema"
)

const (
	// clockSlack allows for clouds that round a creation time down: so near the start, it is evidence of nothing.
	clockSlack = 2 * time.Second
	// lateCreate is how long after the state's last write a surviving plugin may still get a create through.
	lateCreate = 15 * time.Minute
)

func isOwnName(token, key string) bool { return schema.IsOwnName(token, key) }

var nameForms = sync.OnceValue(func() (forms struct{ random, suffix, guid, date *regexp.Regexp }) {
	forms.random = regexp.MustCompile(`[0-9a-f]{7}(\.fifo)?$`)
	forms.suffix = regexp.MustCompile(`^[-_]?([0-9a-f]{7,8})(\.fifo)?$`)
	forms.guid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	forms.date = regexp.MustCompile(`^(19|20)\d\d[01]\d[0-3]\d$|^0000|^1234567`)
	return forms
})

// generatedName says how the candidate bears a name that was drawn at random for this create, and whether
// the state shows that the program did not choose it.
func (e *entry) generatedName(c *candidate) (how string, certain bool) {
	const generated = "it has the name that Pulumi generated for this create"
	shown := func(path, value string) bool {
		return strings.Contains(strings.ToLower(c.live.ID), strings.ToLower(value)) ||
			strings.EqualFold(lastSegment(c.live.Outputs.At(path).Text()), value) ||
			isOwnName(e.Type, path) && strings.EqualFold(c.live.Outputs.Field("name").Text(), value)
	}
	_, _, logical := urnParts(e.URN)
	for _, path := range append(e.inputs.Keys(), "metadata.name") {
		value := e.inputs.At(path)
		if !value.IsString() || value.Text() == "" || !shown(path, value.Text()) {
			continue
		}
		marked, marks := e.markedGenerated(path)
		name := strings.ToLower(value.Text())
		suffix, afterLogical := strings.CutPrefix(name, strings.ToLower(logical))
		switch forms := nameForms(); {
		case marked && afterLogical && forms.random.MatchString(suffix),
			marked && !afterLogical && (forms.random.MatchString(name) || forms.guid.MatchString(name)):
			return generated, true
		case isOwnName(e.Type, path) && e.holdsRandomValue(name):
			how = "its name holds a random value of this stack"
		case !marks && afterLogical && !e.refersToAnother(path, value.Text()):
			if random := forms.suffix.FindStringSubmatch(suffix); random != nil && !forms.date.MatchString(random[1]) {
				if given, known := e.givenByProgram(path); !given {
					how, certain = generated, certain || known
				}
			}
		}
	}
	return how, certain
}

// givenByProgram reports whether the program itself set an input, and whether that can be known. Most SDKs
// list every input that they send under propertyDependencies, even those that depend on nothing.
func (e *entry) givenByProgram(key string) (given, known bool) {
	listed := e.resource.Get("propertyDependencies").Map()
	if _, given = listed[key]; given || len(listed) > 0 {
		return given, listsPlainInputs(e.resource)
	}
	return false, e.session.recorded.listsPlainInputs()
}

func listsPlainInputs(r checkpoint.Resource) bool {
	for _, urns := range r.Get("propertyDependencies").Map() {
		if len(urns.Array()) == 0 {
			return true
		}
	}
	return false
}

// markedGenerated reports whether the provider marked an input as its own choice, and whether this
// provider marks such inputs at all.
func (e *entry) markedGenerated(path string) (marked, marks bool) {
	switch {
	case e.kind.Family == kubernetes && e.inputs.Field("metadata").IsObject():
		return path == "metadata.name" && e.inputs.At("metadata.annotations").Field("pulumi.com/autonamed").Text() == "true", true
	case e.inputs.Field("__defaults").IsList():
		return slices.Contains(defaulted(e.inputs), path), true
	case e.kind.Family == "azure-native":
		generated := e.inputs.Field("__createBeforeDelete").Text() == "true"
		return generated && strings.HasSuffix(path, "Name") && !e.refersToAnother(path, e.inputs.At(path).Text()) &&
			(path != "resourceGroupName" || isOwnName(e.Type, path)), true
	}
	return false, false
}

// refersToAnother reports whether an input's value came from another resource.
func (e *entry) refersToAnother(path, value string) bool {
	if len(e.resource.Get("propertyDependencies").Map()[path].Array()) > 0 {
		return true
	}
	return slices.ContainsFunc(e.session.recorded.byID[value], func(r *checkpoint.Resource) bool { return r.URN != e.URN }) ||
		slices.ContainsFunc(e.dependencies(), func(r *checkpoint.Resource) bool { return isKnownAs(*r, value) })
}

func (e *entry) holdsRandomValue(name string) bool {
	const enough = 6 // characters
	return slices.ContainsFunc(e.dependencies(), func(r *checkpoint.Resource) bool {
		return strings.HasPrefix(r.Type, "random:") && !r.Get("inputs.seed").Exists() &&
			slices.ContainsFunc([]string{"hex", "result", "dec", "b64Url"}, func(key string) bool {
				random := strings.TrimPrefix(r.Get("outputs."+key).Str, r.Get("inputs.prefix").Str)
				return len(random) >= enough && strings.Contains(name, strings.ToLower(random))
			})
	})
}

// dependencies returns the resources that the entry refers to and that this stack itself made.
func (e *entry) dependencies() []*checkpoint.Resource {
	var made []*checkpoint.Resource
	for _, urn := range e.resource.Links {
		if r := e.session.recorded.current(urn); r != nil && madeByStack(*r) {
			made = append(made, r)
		}
	}
	return made
}

// madeByStack is false for what was read, imported or taken over, which may hold resources of others.
func madeByStack(r checkpoint.Resource) bool {
	return r.Custom && !r.External && !r.IsProvider() && !r.Get("importID").Exists() &&
		!strings.HasPrefix(typeName(r.Type), "Default") && !strings.HasSuffix(r.Type, "Patch")
}

func isKnownAs(r checkpoint.Resource, value string) bool {
	names := []string{r.ID, r.Get("outputs.name").Str, r.Get("outputs.arn").Str, r.Get("outputs.selfLink").Str}
	return value != "" && value != "default" && slices.ContainsFunc(names, func(name string) bool {
		return strings.EqualFold(name, value) || len(lastSegment(name)) >= shortText && strings.EqualFold(lastSegment(name), lastSegment(value))
	})
}

// container returns a resource of this stack that one of the identifying inputs points into.
func (e *entry) container(identifying []string) string {
	dependencies := e.dependencies()
	for _, path := range identifying {
		if isOwnName(e.Type, path) || isTags(path, e.inputs.At(path)) {
			continue
		}
		for _, value := range e.inputs.At(path).Strings() {
			for _, r := range dependencies {
				if isKnownAs(*r, value) && packageOf(r.Type) == packageOf(e.Type) {
					return label(*r)
				}
			}
			// Manifests and charts name their namespace as text, with no dependency on it.
			for _, r := range e.session.recorded.byID[foldID(value)] {
				if madeByStack(*r) && e.session.recorded.samePlace(*r, e.resource) && r.URN != e.URN && value != "default" &&
					strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), "id"), strings.ToLower(typeName(r.Type))) {
					return label(*r)
				}
			}
		}
	}
	return ""
}

func packageOf(token string) string {
	pkg, _, _ := strings.Cut(token, ":")
	return strings.TrimSuffix(pkg, "-native")
}

// namesStack reports whether the candidate's agreeing name and tags hold both the project and the stack.
func (e *entry) namesStack(c *candidate) bool {
	texts := slices.Clone(c.tags.agreeing)
	for _, path := range append(e.inputs.Keys(), "metadata.name") {
		name := e.inputs.At(path).Text()
		if isOwnName(e.Type, path) && name != "" && (strings.Contains(c.live.ID, name) || relateLive(e.inputs.At(path), c.live, path) == same) {
			texts = append(texts, name)
		}
	}
	stack, project, _ := urnParts(strings.ToLower(e.URN))
	// The longer is struck out first, so that project "shop-dev" does not also supply stack "dev".
	if len(stack) > len(project) {
		stack, project = project, stack
	}
	all := strings.ToLower(strings.Join(texts, "\n"))
	rest := replaceWord(all, project, "\n")
	return rest != all && replaceWord(rest, stack, "\n") != rest
}

func (r *resolver) createdInRun(c *candidate) bool {
	return !r.Started.IsZero() && !c.created.IsZero() && !c.created.Before(r.Started) && !c.created.After(r.LastWrite.Add(lateCreate))
}

func (r *resolver) predatesRun(c *candidate) bool {
	return !r.Started.IsZero() && !c.created.IsZero() && c.created.Before(r.Started.Add(-clockSlack))
}

// tie returns what connects a candidate whose inputs agree to this very create, or "".
func (r *resolver) tie(e *entry, c *candidate) string {
	old := r.recorded.current(e.URN)
	switch {
	case r.createdInRun(c):
		return "it was created during the run"
	case e.vanished: // The create may have failed just because it was there already.
		return ""
	case c.inside != "":
		return "it belongs to this stack's " + c.inside
	case e.namesStack(c):
		return "its name or tags hold this project and stack"
	case old != nil && old.PendingReplacement && old.ID != noID && foldID(old.ID) == foldID(c.id):
		return "it has the ID of the resource that it was to replace"
	}
	return ""
}

// creationTime finds when a resource was made. It is zero unless the cloud gives the time of day.
func creationTime(outputs props.Value, path string) time.Time {
	paths := []string{
		"metadata.creationTimestamp", "creationTimestamp", "createdAt", "createDate", "createdDate", "creationDate", "createTime",
		"createdTime", "creationTime", "createdTimestamp", "createdOn", "timeCreated", "dateCreated", "systemData.createdAt",
	}
	if path != "" {
		paths = []string{path}
	}
	for _, path := range paths {
		if at := parseTime(outputs.At(path).Text()); at.Year() >= 2000 {
			return at
		}
	}
	return time.Time{}
}

func parseTime(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05 -0700 MST", "2006-01-02T15:04:05-0700"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	number, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err == nil && len(text) == len("1700000000"):
		return time.Unix(number, 0)
	case err == nil && len(text) == len("1700000000000"):
		return time.UnixMilli(number)
	}
	return time.Time{}
}
