package supervise

import (
	"log/slog"
	"maps"
	"slices"
	"strings"

	"stateguard/checkpoint"
)

// creates follows the pending creates of one stack from one version of its state to the next.
type creates struct {
	// inFlight holds the entries last seen, by key.
	inFlight map[string]create
	// vanished are those that went and left no resource. Pulumi forgets a create on any error, even if it took effect.
	vanished map[string]checkpoint.Operation
}

type create struct {
	checkpoint.Operation
	// replaces identifies what the state held under its URN meanwhile.
	replaces string
}

// note takes in a version of the state. New entries count only if this run wrote it.
func (c *creates) note(doc *checkpoint.Document, ours bool) {
	if len(c.inFlight) == 0 && (!ours || len(doc.Pending) == 0) {
		return
	}
	current := make(map[string]checkpoint.Resource, len(doc.Resources))
	for _, r := range doc.Resources {
		if !r.Delete && !r.PendingReplacement {
			current[r.URN] = r
		}
	}
	// A replacement can have the ID of what it replaces, but not its creation time.
	identify := func(urn string) string {
		if r, recorded := current[urn]; recorded {
			return r.ID + " " + r.Get("created").String()
		}
		return ""
	}

	earlier := c.inFlight
	c.inFlight = map[string]create{}
	for _, op := range doc.Pending {
		if known, seen := earlier[op.Key]; seen {
			c.inFlight[op.Key] = known
		} else if ours && op.Type == checkpoint.Creating && op.Resource.Custom && !op.Resource.IsProvider() && !op.Malformed() {
			slog.Debug("create in flight", "urn", op.Resource.URN)
			c.inFlight[op.Key] = create{detach(op), identify(op.Resource.URN)}
		}
		delete(earlier, op.Key)
		delete(c.vanished, op.Key) // It is being tried again, with the same inputs.
	}
	for key, gone := range earlier {
		if now := identify(gone.Resource.URN); now == "" || now == gone.replaces {
			if c.vanished == nil {
				c.vanished = map[string]checkpoint.Operation{}
			}
			c.vanished[key] = gone.Operation
		}
	}
}

// detach copies an entry out of its document, so that it does not keep a whole version of the state in memory.
func detach(op checkpoint.Operation) checkpoint.Operation {
	resource, err := checkpoint.ParseResource(strings.Clone(op.Resource.JSON()))
	if err != nil {
		return op
	}
	return checkpoint.Operation{Key: strings.Clone(op.Key), Type: checkpoint.Creating, Resource: resource}
}

// take returns the vanished creates, and forgets all: a repair is about to settle them.
func (c *creates) take() []checkpoint.Operation {
	vanished := slices.SortedFunc(maps.Values(c.vanished), func(a, b checkpoint.Operation) int { return strings.Compare(a.Key, b.Key) })
	*c = creates{}
	return vanished
}
