package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/report"
	"stateguard/internal/text"
)

const (
	// copiesPerSource bounds how many of our own backups and of the object's versions are read.
	copiesPerSource = 5
	// lacksListed bounds the notes on what a copy lacks.
	lacksListed = 200
)

// A candidate is a valid earlier copy of the state.
type candidate struct {
	object backends.Object
	doc    *checkpoint.Document
}

// newer goes by when Pulumi wrote the content, since copying a file gives it a new time.
func (c candidate) newer(other candidate) bool {
	return other.doc == nil ||
		cmp.Or(c.doc.Manifest.Time.Compare(other.doc.Manifest.Time), c.object.Modified.Compare(other.object.Modified)) > 0
}

func copyName(object backends.Object) string {
	if object.Revision != "" {
		return "version " + object.Revision + " of " + object.Key
	}
	return object.Key
}

// restore offers the newest valid copy of a lost state, and returns it if the operator asked for it.
func (t *task) restore(ctx context.Context, v view) (*checkpoint.Document, error) {
	loss := &t.row.Damage[0]
	if t.checkpoints() == nil {
		loss.Remedy = "export the stack again"
		return nil, nil
	}
	best, elsewhere, err := t.newestCopy(ctx, v)
	if err != nil {
		return nil, err
	}
	if best.doc == nil {
		loss.Remedy = "no valid copy is in .bak, the history, the backups or the object's versions; restore one of your own"
		return nil, nil
	}

	written := cmp.Or(best.doc.Manifest.Time, best.object.Modified)
	offer := fmt.Sprintf("%s, which is %s old and has %s", copyName(best.object),
		text.Age(v.Now.Sub(written)), text.Count(len(best.doc.Resources), "resource"))
	t.noteLacks(best.doc, elsewhere)
	if !t.Policy.Restore {
		loss.Remedy, t.restorable = "the newest valid copy is "+offer+"; what was created since then is not in it", true
		return nil, nil
	}
	loss.Action, loss.Remedy = report.Restore, "the copy is "+offer
	if best.object.Revision == "" {
		t.restoredFrom = best.object.Key
	}
	inCopy := summarize(best.doc, true)
	t.row.Damage, t.row.Pending = append(t.row.Damage, inCopy.Damage...), inCopy.Pending
	return best.doc, nil
}

// newestCopy also returns each resource that any copy or the damaged bytes hold, with the last place that does.
func (t *task) newestCopy(ctx context.Context, v view) (best candidate, elsewhere map[string]string, err error) {
	copies, err := t.copies(ctx, v)
	if err != nil {
		return best, nil, fmt.Errorf("look for copies of the state: %w", err)
	}
	elsewhere = map[string]string{}
	for _, object := range copies {
		doc, err := readCopy(ctx, t.checkpoints().Store(), object)
		if unreadable(err) != "" || errors.Is(err, backends.ErrNotFound) {
			continue
		} else if err != nil {
			// It may be the newest, so going on without it could forget more than need be.
			return best, nil, fmt.Errorf("read the copy %s: %w", copyName(object), err)
		}
		if name := doc.Name(); doc.Export || name != "" && !strings.HasSuffix("/"+name, "/"+t.Info().Name) {
			continue // From before the stack was renamed.
		}
		for _, r := range doc.Resources {
			if r.Custom && !r.IsProvider() {
				elsewhere[strings.Clone(r.URN)] = fmt.Sprintf("%s has it with ID %s", copyName(object), r.ID)
			}
		}
		if c := (candidate{object, doc}); doc.Writable() == nil && !summarize(doc, true).Frozen && c.newer(best) {
			best = c
		}
	}
	if t.state != nil {
		for _, urn := range salvageURNs(t.state.data) {
			elsewhere[urn] = cmp.Or(elsewhere[urn], "the damaged file names it")
		}
	}
	return best, elsewhere, nil
}

// copies lists the places that may hold an earlier state, oldest first.
func (t *task) copies(ctx context.Context, v view) ([]backends.Object, error) {
	stack := t.checkpoints()
	copies, err := stack.Copies(ctx)
	if err != nil {
		return nil, err
	}
	ledger, err := t.records(ctx)
	if err != nil {
		return nil, err
	}
	backups := ledger.Backups()
	copies = slices.Concat(copies, v.Shadowed, backups[max(len(backups)-copiesPerSource, 0):])

	keys := []string{v.State.Key}
	if v.State.Key == "" {
		keys = []string{stack.StateKey(), stack.StateKey() + string(checkpoint.Gzip), stack.StateKey() + string(checkpoint.Zstd)}
	} else {
		copies = append(copies, v.State) // Readable, if a variant has overtaken it.
	}
	for _, key := range keys {
		revisions, err := stack.Store().Revisions(ctx, key)
		if errors.Is(err, backends.ErrDenied) {
			t.row.Notes = append(t.row.Notes, "the object's earlier versions were not searched: "+err.Error())
			break
		} else if err != nil {
			return nil, err
		}
		copies = append(copies, revisions[:min(len(revisions), copiesPerSource)]...)
	}
	slices.SortStableFunc(copies, func(a, b backends.Object) int { return a.Modified.Compare(b.Modified) })
	return copies, nil
}

// salvageURNs finds the custom resources in what is left of a checkpoint. Pulumi writes "custom" right after "urn".
func salvageURNs(data []byte) []string {
	var urns []string
	pattern := regexp.MustCompile(`"urn":\s*("urn:pulumi:(?:[^"\\]|\\.)*"),\s*"custom":\s*true`)
	for _, match := range pattern.FindAllSubmatch(data, -1) {
		if urn := gjson.ParseBytes(match[1]).Str; !strings.Contains(urn, "pulumi:providers:") {
			urns = append(urns, urn)
		}
	}
	return urns
}

func (t *task) noteLacks(doc *checkpoint.Document, elsewhere map[string]string) {
	for _, r := range doc.Resources {
		delete(elsewhere, r.URN)
	}
	for _, op := range doc.Pending {
		delete(elsewhere, op.Resource.URN)
	}
	lacks := slices.Sorted(maps.Keys(elsewhere))
	for _, urn := range lacks[:min(len(lacks), lacksListed)] {
		t.row.Notes = append(t.row.Notes, fmt.Sprintf("that copy lacks %s; %s", urn, elsewhere[urn]))
	}
	if len(lacks) > lacksListed {
		t.row.Notes = append(t.row.Notes, "that copy lacks "+text.Count(len(lacks)-lacksListed, "more resource"))
	}
}
