package pending

import (
	"context"

	"stateguard/checkpoint"
	"stateguard/pending/plugin"
	"stateguard/pending/props"
)

// reread judges an interrupted update or delete, whose resource has a known ID.
func (r *resolver) reread(ctx context.Context, e *entry) {
	target := r.targetOf(e)
	if target == nil {
		e.decide(Logical, Drop, "the state no longer holds a live resource for this entry")
		return
	}
	e.ID = target.ID
	known, live, err := e.session.refresh(ctx, *target)
	e.private.learn(known.Inputs)
	if err != nil {
		e.private.learn(known.Outputs)
		e.fail("looking for it failed: ", err)
		return
	}
	if live == nil {
		evidence, err := e.session.vouchForAbsence(ctx, e, nil)
		if err != nil {
			e.fail("it was not found, but ", err)
			return
		}
		e.decide(Absent, Refresh, "it is gone, and %s", evidence)
		e.change, e.settling = &change{target: target, gone: true}, true
		return
	}
	// An update can rename a resource, so another fingerprint alone does not show another account.
	if distinct(Fingerprint(*target), liveFingerprint(live.Outputs)) {
		if _, err := e.session.control(ctx); err != nil || e.Operation == checkpoint.Deleting {
			e.decide(Unknown, Keep, "a resource has its ID, but it is not the one that the state records")
			return
		}
	}
	refreshed, err := r.refreshed(e, *target, known, *live)
	if err != nil {
		e.fail("it exists, but cannot be recorded: ", err)
		return
	}
	e.decide(Found, Refresh, "it still exists, and the state takes its present settings")
	e.change = &change{target: target, resource: refreshed}
}

// targetOf returns the recorded resource that an update or a delete was working on.
func (r *resolver) targetOf(e *entry) *checkpoint.Resource {
	var target *checkpoint.Resource
	for _, known := range r.recorded.byURN[e.URN] {
		if known.PendingReplacement || e.resource.ID != "" && known.ID != e.resource.ID || e.Operation == checkpoint.Updating && known.Delete {
			continue
		}
		if target == nil || known.Delete == e.resource.Delete && target.Delete != e.resource.Delete {
			target = known
		}
	}
	return target
}

func (r *resolver) refreshed(e *entry, target checkpoint.Resource, known, live plugin.Resource) (checkpoint.Resource, error) {
	if e.sealed != nil {
		return target, plainErrorf("it holds secrets: %v", e.sealed)
	}
	// The cloud may hold the old inputs' secrets or the new ones'.
	mark := func(v props.Value) props.Value {
		return markSecrets(markSecrets(v, e.resource, e.inputs), target, known.Inputs)
	}
	outputs, err := r.encode(mark(live.Outputs).SecretLike(known.Outputs))
	if err != nil {
		return target, err
	}
	target = target.WithString("id", live.ID).With("outputs", outputs)
	if !live.Inputs.IsNull() && !target.External {
		inputs, err := r.encode(mark(live.Inputs))
		if err != nil {
			return target, err
		}
		target = target.With("inputs", inputs)
	}
	var unready []string
	for _, reason := range live.Unready {
		unready = append(unready, e.private.withoutSecrets(reason))
	}
	return withInitErrors(target, unready), nil
}
