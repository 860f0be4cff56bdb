package repair

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/report"
	"stateguard/pending"
)

// The kinds of damage that more than one step knows by name.
const (
	kindUnsupported   = "unsupported"
	kindIntegrity     = "integrity"
	kindEncoding      = "encoding"
	kindMalformed     = "malformed-pending"
	kindVariants      = "variants"
	kindLock          = "lock"
	kindNotCheckpoint = "not-checkpoint"
)

const notLookedUp = "not looked up; `stateguard repair` asks the cloud"

// A summary is what a scan says of one checkpoint's content. It holds no property values.
type summary struct {
	Pending []report.Pending `json:"pending,omitempty"`
	Damage  []report.Damage  `json:"damage,omitempty"`
	// Lost is set if only a restore can give the stack a state.
	Lost bool `json:"lost,omitempty"`
	// Frozen is set if the state must not be written, or could not pass Pulumi's check.
	Frozen bool `json:"frozen,omitempty"`
}

// findings are all that storage alone tells of a stack, apart from its locks.
type findings struct {
	summary
	beside []backends.Damage
}

func (f findings) healthy() bool { return len(f.Pending)+len(f.Damage)+len(f.beside) == 0 }

// actionable reports whether a repair has more to consider than the locks.
func (f findings) actionable() bool {
	return !f.Frozen && len(f.Pending)+len(f.Damage) > 0 ||
		slices.ContainsFunc(f.beside, func(d backends.Damage) bool { return d.Mend != nil })
}

// examine reads what seen shows. It fails with [backends.ErrChanged] if that is out of date.
func (t *task) examine(ctx context.Context, seen backends.Observation) (found findings, err error) {
	if found.beside, err = t.Stack.Inspect(ctx, seen); err != nil || t.checkpoints() == nil {
		return found, err
	}
	if seen.State.Key == "" {
		existed, err := t.checkpoints().Existed(ctx)
		if existed {
			found.summary = lost("missing", "the checkpoint is missing, although the stack has a history")
		}
		return found, err
	}

	// A stack that someone asked for by name is always read.
	cacheable := !t.Named && isRemote(t.Info()) && len(seen.Shadowed) == 0
	if cacheable {
		cached, ok := t.engine.Cache.get(t.Info().Backend, seen.State)
		if ok && (t.command == "scan" || len(seen.Locks)+len(cached.Pending)+len(cached.Damage)+len(found.beside) == 0) {
			found.summary = cached
			return found, nil
		}
	}
	s, err := t.load(ctx, seen.State)
	if err != nil {
		return found, err
	}
	if t.command == "repair" && len(seen.Locks) > 0 {
		s.hashAhead()
	}
	if found.summary, err = s.summarize(); err != nil {
		return found, err
	}
	if cacheable {
		t.engine.Cache.put(t.Info().Backend, s.object, found.summary)
	}
	if s.parsed != nil && !found.Frozen {
		err = t.compareVariants(ctx, seen, s.parsed, &found.summary)
	}
	return found, err
}

func lost(kind, reason string) summary {
	return summary{Lost: true, Damage: []report.Damage{{Kind: kind, Reason: reason, Action: report.Keep}}}
}

func (s *state) summarize() (summary, error) {
	doc, err := s.parse()
	switch {
	case unreadable(err) != "":
		return lost(unreadable(err), err.Error()), nil
	case errors.Is(err, checkpoint.ErrUnsupported):
		return summary{Frozen: true, Damage: []report.Damage{{Kind: kindUnsupported, Reason: err.Error(), Action: report.Keep}}}, nil
	case err != nil:
		return summary{}, err
	}
	s.needsPlugins = slices.ContainsFunc(doc.Pending, func(op checkpoint.Operation) bool { return op.Resource.Custom })
	return summarize(doc, s.object.Key != ""), nil
}

// summarize describes a document. Only one that is stored in a backend has to be in Pulumi's own encoding.
func summarize(doc *checkpoint.Document, stored bool) summary {
	var s summary
	if doc.Transcoded && stored {
		s.Damage = append(s.Damage, report.Damage{
			Kind: kindEncoding, Reason: "the checkpoint was saved with a byte order mark, which Pulumi cannot read",
			Remedy: "store it as plain UTF-8", Action: report.Mend,
		})
	}
	s.addFaults(doc)
	for _, op := range doc.Pending {
		s.addOperation(op)
	}
	if err := doc.Writable(); err != nil && len(s.Damage)+len(s.Pending) > 0 {
		s.Frozen = true
		s.Damage = append(s.Damage, report.Damage{Kind: kindUnsupported, Reason: err.Error()})
	}
	if s.Frozen {
		for i := range s.Damage {
			s.Damage[i] = kept(s.Damage[i])
		}
	}
	return s
}

// kept is damage that is not mended this time, although it could be.
func kept(d report.Damage) report.Damage {
	if d.Action != report.Keep {
		d.Action, d.Remedy = report.Keep, ""
	}
	return d
}

var remedies = map[checkpoint.FaultKind]string{
	checkpoint.Misordered:      "put the resources in order",
	checkpoint.Dangling:        "remove the reference",
	checkpoint.MissingProvider: "copy the provider back from the stack's history, or point the resource at another; only you know its account",
	checkpoint.Duplicate:       `check which ID is the live one, and mark the other with "delete": true or remove it`,
	checkpoint.InvalidResource: "correct the entry by hand, or compare it with the stack's history",
	checkpoint.InvalidSnippet:  "give each snippet a uuid of its own",
	checkpoint.BadMagic:        "check who edited the file; then copy the manifest from the stack's history",
}

func (s *summary) addFaults(doc *checkpoint.Document) {
	faults := doc.Check()
	if len(faults) == 0 {
		return
	}
	trial := *doc
	obstacle := trial.Mend()
	s.Frozen = obstacle != nil
	for _, fault := range faults {
		d := report.Damage{
			Kind: kindIntegrity, URN: fault.URN, Reason: fault.Reason, Remedy: remedies[fault.Kind], Action: report.Mend,
		}
		if obstacle != nil {
			d.Action = report.Keep
			if fault.Kind == checkpoint.Misordered || fault.Kind == checkpoint.Dangling {
				d.Remedy = "it cannot be mended before this is: " + obstacle.Error()
			}
		}
		s.Damage = append(s.Damage, d)
	}
}

func (s *summary) addOperation(op checkpoint.Operation) {
	switch urn := strings.Clone(op.Resource.URN); {
	case !op.Malformed():
		s.Pending = append(s.Pending, report.Pending{
			Key: op.Key, URN: urn, Operation: strings.Clone(op.Type),
			Verdict: pending.Unknown, Reason: notLookedUp, Action: pending.Keep,
		})
	case urn == "":
		s.Damage = append(s.Damage, report.Damage{
			Kind: kindMalformed, Reason: "a pending entry names no resource", Remedy: "remove the entry", Action: report.Mend,
		})
	default:
		s.Damage = append(s.Damage, report.Damage{
			Kind: kindMalformed, URN: urn, Reason: "its pending entry has no known type or operation, so it cannot be looked up",
			Remedy: "check the resource yourself; --drop " + op.Key + " removes the entry", Action: report.Keep,
		})
	}
}

// compareVariants judges the checkpoints that differ from the state only in their compression suffix.
// Pulumi reads the one modified last, which after a bucket was copied need not be the one written last.
func (t *task) compareVariants(ctx context.Context, seen backends.Observation, current *checkpoint.Document, s *summary) error {
	for _, variant := range seen.Shadowed {
		other, err := readCopy(ctx, t.checkpoints().Store(), variant)
		if errors.Is(err, backends.ErrNotFound) {
			return fmt.Errorf("the state was %w", backends.ErrChanged)
		} else if err != nil && unreadable(err) == "" {
			return fmt.Errorf("%s: %w", variant.Key, err)
		}
		read, ignored := path.Base(seen.State.Key), path.Base(variant.Key)
		if err == nil && other.Manifest.Time.After(current.Manifest.Time) {
			*s = lost(kindVariants, fmt.Sprintf("Pulumi reads %s, the file modified last, but %s holds a later state", read, ignored))
			return nil
		}
		s.Damage = append(s.Damage, report.Damage{
			Kind: kindVariants, Reason: fmt.Sprintf("%s lies beside %s, and Pulumi would switch to it if it were touched", ignored, read),
			Remedy: "move " + ignored + " to the backups", Action: report.Mend,
		})
	}
	return nil
}
