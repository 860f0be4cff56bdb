package pending

import (
	"slices"
	"strings"
	"sync"

	"stateguard/checkpoint"
	"stateguard/pending/props"
)

// Fingerprint returns what tells a resource from one with the same ID in another account or cluster: its
// ARN, UID or self link. It may be empty.
func Fingerprint(r checkpoint.Resource) string {
	return fingerprint(func(path string) string { return r.Get("outputs." + path).Str })
}

func liveFingerprint(outputs props.Value) string {
	return fingerprint(func(path string) string { return outputs.At(path).Text() })
}

func fingerprint(output func(path string) string) string {
	for _, path := range []string{"arn", "metadata.uid", "selfLink"} {
		if value := output(path); value != "" {
			return value
		}
	}
	return ""
}

// distinct reports whether two fingerprints show two different resources.
func distinct(a, b string) bool { return a != "" && b != "" && !strings.EqualFold(a, b) }

// noID is what the Terraform bridge records for every resource of a type that has no ID.
const noID = "missing ID"

// foldID is the form in which IDs are compared. Azure returns its IDs in varying case.
func foldID(id string) string {
	if strings.HasPrefix(id, "/subscriptions/") {
		return strings.ToLower(id)
	}
	return id
}

// recorded indexes a document's resources.
type recorded struct {
	byURN     map[string][]*checkpoint.Resource
	byType    map[string][]*checkpoint.Resource
	byID      map[string][]*checkpoint.Resource
	providers map[string]*checkpoint.Resource // by reference
	// settings maps a provider's reference to its configuration without the version, so that an upgraded
	// provider is known to reach the same place as the one before it.
	settings   map[string]string
	bySettings map[string][]*checkpoint.Resource
	// inFlight holds the URNs with a pending update or delete, whose records cannot be relied on.
	inFlight map[string]bool
	// listsPlainInputs reports whether the stack's SDK is seen to list inputs that have no dependencies.
	listsPlainInputs func() bool
}

func indexResources(doc *checkpoint.Document) *recorded {
	x := &recorded{
		byURN: map[string][]*checkpoint.Resource{}, byType: map[string][]*checkpoint.Resource{},
		byID: map[string][]*checkpoint.Resource{}, bySettings: map[string][]*checkpoint.Resource{},
		providers: map[string]*checkpoint.Resource{}, settings: map[string]string{}, inFlight: map[string]bool{},
	}
	for i := range doc.Resources {
		r := &doc.Resources[i]
		x.byURN[r.URN] = append(x.byURN[r.URN], r)
		if r.IsProvider() {
			x.providers[r.Reference()], x.settings[r.Reference()] = r, settingsOf(*r)
		}
	}
	for i := range doc.Resources {
		if r := &doc.Resources[i]; r.Custom && r.ID != "" && !r.IsProvider() {
			x.byType[r.Type] = append(x.byType[r.Type], r)
			x.byID[foldID(r.ID)] = append(x.byID[foldID(r.ID)], r)
			x.bySettings[x.settings[r.Provider]] = append(x.bySettings[x.settings[r.Provider]], r)
		}
	}
	x.listsPlainInputs = sync.OnceValue(func() bool {
		return slices.ContainsFunc(doc.Pending, func(op checkpoint.Operation) bool { return listsPlainInputs(op.Resource) }) ||
			slices.ContainsFunc(doc.Resources, listsPlainInputs)
	})
	for _, op := range doc.Pending {
		if op.Type == checkpoint.Updating || op.Type == checkpoint.Deleting {
			x.inFlight[op.Resource.URN] = true
		}
	}
	return x
}

func settingsOf(provider checkpoint.Resource) string {
	var settings []string
	for key, value := range provider.Get("inputs").Map() {
		if key != "version" && key != "__internal" {
			settings = append(settings, key+"="+value.Get("@ugly").Raw)
		}
	}
	slices.Sort(settings)
	return provider.Type + provider.Get("inputs.__internal.envVarMappings|@ugly").Raw + strings.Join(settings, "\n")
}

// samePlace reports whether two resources' providers are configured alike.
func (x *recorded) samePlace(a, b checkpoint.Resource) bool {
	return x.settings[a.Provider] == x.settings[b.Provider]
}

// current returns the resource that a URN stands for: the one not queued for deletion.
func (x *recorded) current(urn string) *checkpoint.Resource {
	for _, r := range x.byURN[urn] {
		if !r.Delete {
			return r
		}
	}
	return nil
}

// urnParts returns the stack, the project and the logical name in a URN.
func urnParts(urn string) (stack, project, name string) {
	parts := strings.SplitN(strings.TrimPrefix(urn, "urn:pulumi:"), "::", 4)
	if len(parts) < 4 {
		return "", "", urn
	}
	return parts[0], parts[1], parts[3]
}

// label names a resource in a reason.
func label(r checkpoint.Resource) string {
	_, _, name := urnParts(r.URN)
	return typeName(r.Type) + " " + name
}

func typeName(token string) string { return token[strings.LastIndexByte(token, ':')+1:] }

// lastSegment returns the name at the end of a path or an ARN.
func lastSegment(s string) string { return s[strings.LastIndexAny(s, "/:")+1:] }
