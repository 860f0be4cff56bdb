package pending

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"stateguard/pending/plugin"
	"stateguard/pending/props"
)

// relation is how a live value stands to an input, from best to worst.
type relation int

const (
	same   relation = iota
	unread          // the cloud shows nothing: write-only, or not applied yet
	differs
)

// agreement is how a live resource stands to a create's inputs.
type agreement struct {
	differing, unread []string // names of inputs
	tags              tagAgreement
}

type tagAgreement struct {
	agreeing                  []string // keys and values
	missing, differing, extra bool
}

// isLocalSetting reports whether an input steers the provider and never reaches the cloud.
func isLocalSetting(key string, ignore []string) bool {
	general := []string{"force*", "skip*", "wait*", "timeouts", "deletionP*", "applyImmediately", "retainOn*", "*OnDestroy", "*OnDelete"}
	return slices.ContainsFunc(slices.Concat(general, ignore), func(pattern string) bool {
		matched, _ := path.Match(pattern, key)
		return matched
	})
}

// defaulted returns the keys that the provider filled in, and that the program did not ask for.
func defaulted(object props.Value) []string { return object.Field("__defaults").Strings() }

func agree(inputs props.Value, live plugin.Resource, ignore []string) agreement {
	a := agreement{tags: agreeOnTags(inputs, live.Outputs)}
	for _, key := range inputs.Keys() {
		want := inputs.Field(key)
		if key == "tagsAll" || isTags(key, want) || isLocalSetting(key, ignore) || slices.Contains(defaulted(inputs), key) {
			continue
		}
		switch relateLive(want, live, key) {
		case differs:
			a.differing = append(a.differing, key)
		case unread:
			a.unread = append(a.unread, key)
		case same:
		}
	}
	return a
}

// relateLive compares with the outputs and with the inputs that the provider derived from them.
func relateLive(want props.Value, live plugin.Resource, path string) relation {
	byOutput, byInput := relate(want, live.Outputs.At(path)), relate(want, live.Inputs.At(path))
	if byOutput == same && !want.IsZero() || byInput == same && !live.Inputs.At(path).IsNull() {
		return same
	}
	return max(byOutput, byInput)
}

// relate is lenient about form, since clouds normalize what they are sent, and about anything extra.
func relate(want, have props.Value) relation {
	switch {
	case want.IsEmpty() || want.IsSpecial() || want.IsSealed() || want.IsZero() && have.IsZero():
		return same
	case want.IsObject() && !have.IsList():
		worst := same
		for _, key := range want.Keys() {
			if !slices.Contains(defaulted(want), key) {
				worst = max(worst, relate(want.Field(key), have.Field(key)))
			}
		}
		return worst
	case want.IsList() || have.IsList() && !have.IsEmpty():
		return relateLists(want.Each(), have.Each())
	case have.IsZero() || have.Text() == "":
		return unread
	}
	return relateTexts(want.Text(), have.Text(), want.IsString())
}

func relateLists(want, have []props.Value) relation {
	if len(have) == 0 {
		return unread
	}
	texts := map[string]bool{}
	for _, item := range have {
		texts[item.Text()] = true
	}
	worst := same
	for i, item := range want {
		if item.Text() != "" && texts[item.Text()] {
			continue
		}
		best := differs
		for j := 0; j < len(have) && best != same; j++ { // Most lists keep their order.
			best = min(best, relate(item, have[(i+j)%len(have)]))
		}
		if worst = max(worst, best); worst == differs {
			break
		}
	}
	return worst
}

var textForms = sync.OnceValue(func() (forms struct{ digest, version, quantity *regexp.Regexp }) {
	forms.digest = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	forms.version = regexp.MustCompile(`^\d+(\.\d+){0,2}$`)
	forms.quantity = regexp.MustCompile(`^(\d*\.?\d+)(m|k|[KMGT]i?)?$`)
	return forms
})

func relateTexts(want, have string, isString bool) relation {
	squeeze := func(s string) string {
		return strings.TrimRight(strings.ToLower(strings.Join(strings.Fields(s), "")), "./")
	}
	w, h := squeeze(want), squeeze(have)
	forms := textForms()
	switch {
	case w == h, endsInSegment(w, h), endsInSegment(h, w): // a name, and its ARN or path
		return same
	case isString && forms.version.MatchString(w) && (strings.HasPrefix(h, w+".") || strings.HasPrefix(h, w+"-")):
		return same
	case quantity(want) != 0 && quantity(want) == quantity(have):
		return same
	case forms.digest.MatchString(h) && !forms.digest.MatchString(w):
		return unread
	case strings.HasPrefix(w, "{") || strings.HasPrefix(w, "["): // a policy or other document
		opaque := func(s string) (string, error) { return s, nil }
		wantDocument, errWant := props.FromState(want, opaque)
		haveDocument, errHave := props.FromState(have, opaque)
		if errWant == nil && errHave == nil {
			return relate(wantDocument, haveDocument)
		}
	}
	return differs
}

func endsInSegment(long, short string) bool {
	before, ok := strings.CutSuffix(long, short)
	return ok && short != "" && (strings.HasSuffix(before, "/") || strings.HasSuffix(before, ":"))
}

// quantity reads a number with a Kubernetes suffix, in thousandths. It is 0 for anything else.
func quantity(text string) int64 {
	match := textForms().quantity.FindStringSubmatch(text)
	if match == nil || len(match[1]) > 6 {
		return 0
	}
	number, _ := strconv.ParseFloat(match[1], 64)
	unit := map[string]float64{
		"m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	}[match[2]]
	return int64(min(number*unit*1000+0.5, 1<<62))
}

func isTags(key string, value props.Value) bool {
	return slices.Contains([]string{"tags", "labels", "resourceLabels", "userLabels"}, key) && len(tagsOf(value)) > 0
}

// tagsOf reads tags from objects, and from lists of keys and values.
func tagsOf(values ...props.Value) map[string]string {
	tags := map[string]string{}
	for _, value := range values {
		for _, key := range value.Keys() {
			if tag := value.Field(key); !tag.IsSealed() {
				tags[key] = tag.Text()
			}
		}
		for _, item := range value.Items() {
			if key := item.Field("key").Text(); key != "" {
				tags[key] = item.Field("value").Text()
			}
		}
	}
	return tags
}

func ownTags(v props.Value) map[string]string {
	return tagsOf(v.Field("tags"), v.Field("labels"), v.Field("resourceLabels"), v.Field("userLabels"), v.At("metadata.labels"))
}

func liveTags(outputs props.Value) map[string]string {
	tags := tagsOf(outputs.Field("tagsAll"), outputs.Field("effectiveLabels"))
	for key, value := range ownTags(outputs) {
		tags[key] = value
	}
	return tags
}

func agreeOnTags(inputs, outputs props.Value) tagAgreement {
	var a tagAgreement
	want, have := ownTags(inputs), liveTags(outputs)
	for key, value := range want {
		live, ok := have[key]
		switch {
		case !ok:
			a.missing = a.missing || value != ""
		case live != value:
			a.differing = true
		default:
			a.agreeing = append(a.agreeing, key, value)
		}
	}
	defaults := tagsOf(inputs.Field("tagsAll"))
	for key := range ownTags(outputs) {
		_, asked := want[key]
		_, byDefault := defaults[key]
		a.extra = a.extra || !asked && !byDefault
	}
	return a
}
