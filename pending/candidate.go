package pending

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"stateguard/pending/plugin"
	"stateguard/pending/rules"
)

// candidate is a live resource, with the evidence for and against its being a create's.
type candidate struct {
	live        plugin.Resource
	id          string // as a state stores it
	importID    string // as it was read
	fingerprint string
	route       rules.Route

	agreement
	ruledOut bool     // an identifying input differs
	unproved []string // identifying inputs that the cloud does not show
	named    bool     // it was found by a computed ID or by its name, so there can be no other

	created   time.Time
	generated string // how its name is known to be this create's alone
	certain   bool   // the state shows that the program did not choose that name
	inside    string // a resource of this stack that holds it
	foreign   string // why it is someone else's
	owned     bool   // another stack records it
}

// key tells candidates of one type apart.
func (c *candidate) key() string {
	if c.id == noID {
		return c.importID
	}
	return foldID(c.id) + " " + c.fingerprint
}

// shownID is the ID that the operator can hand back to adopt it.
func (c *candidate) shownID() string {
	if c.id == noID || !strings.Contains(c.id, lastSegment(c.importID)) {
		return c.importID
	}
	return c.id
}

func (t *trip) weigh(importID string, live plugin.Resource) *candidate {
	c := &candidate{
		live: live, id: live.ID, importID: importID, fingerprint: liveFingerprint(live.Outputs), route: t.route,
		agreement: agree(t.inputs, live, slices.Concat(t.kind.Rule.Ignore, t.kind.Package.Ignore)),
		created:   creationTime(live.Outputs, t.kind.Rule.Created),
		named:     !t.route.Searches() || slices.ContainsFunc(t.used.inputs, func(key string) bool { return isOwnName(t.Type, key) }),
	}
	if stored, err := t.kind.Rule.StoredID.Text(rules.From(live.Outputs)); err == nil && stored != "" && live.ID == importID {
		c.id = stored
	}
	identifying := slices.Clone(t.used.inputs)
	for _, pair := range t.route.Match {
		input, output, _ := strings.Cut(pair, "=")
		switch relateLive(t.inputs.At(input), live, cmp.Or(output, input)) {
		case differs:
			c.ruledOut = true
		case unread:
			c.unproved = append(c.unproved, input)
		case same:
			identifying = append(identifying, input)
			c.differing = slices.DeleteFunc(c.differing, func(key string) bool { return key == input })
		}
	}
	for _, pair := range t.route.Within {
		if input, output, _ := strings.Cut(pair, "="); relateLive(t.inputs.At(input), live, cmp.Or(output, input)) == same {
			identifying = append(identifying, input)
		}
	}
	c.generated, c.certain = t.generatedName(c)
	// A create sets its own tags or none, never others.
	c.ruledOut = c.ruledOut || c.tags.differing && !c.named && c.generated == ""
	c.inside = t.container(identifying)
	if t.kind.Family == kubernetes {
		c.foreign = otherManager(t.inputs, live.Outputs)
	}
	return c
}

// doubts names the inputs that the candidate does not bear out, tags that are merely missing aside.
func (c *candidate) doubts() []string {
	doubts := slices.Concat(c.differing, c.unproved)
	if c.route.Strict {
		doubts = append(doubts, c.unread...)
	}
	if c.tags.differing || !c.named && c.tags.extra && c.tags.agreeing == nil {
		doubts = append(doubts, "tags")
	}
	slices.Sort(doubts)
	return slices.Compact(doubts)
}

func (c *candidate) agrees() bool { return len(c.doubts()) == 0 && !c.tags.missing }

// lacksOnlyTags reports whether it is identified without its tags, which many APIs set in a second call.
func (c *candidate) lacksOnlyTags() bool {
	return len(c.doubts()) == 0 && (c.named || c.inside != "" && c.route.Match != nil)
}
