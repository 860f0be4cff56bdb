package pending

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/blang/semver"

	"stateguard/checkpoint"
	"stateguard/pending/plugin"
	"stateguard/pending/props"
	"stateguard/pending/rules"
)

// record builds the resource that an adoption adds: the entry's own bytes, with an ID and outputs.
func (r *resolver) record(ctx context.Context, e *entry) {
	if e.Action != Adopt && e.Action != QueueDelete {
		return
	}
	resource, err := r.adoptee(ctx, e)
	if err != nil {
		e.ID, e.Candidates = "", []string{e.chosen.shownID()}
		e.fail("it exists, but cannot be recorded: ", err)
		return
	}
	switch {
	case e.Action == QueueDelete:
		resource = resource.With("delete", "true").Without("protect")
	case e.kind.Rule.Replace:
		e.Reason += "; some outputs cannot be read back, so the next up replaces it"
		if version, err := semver.ParseTolerant(r.doc.Manifest.Version); err == nil && version.GTE(firstWithTaint()) {
			resource = resource.With("taint", "true")
		} else {
			resource = resource.With("delete", "true")
		}
	case resource.Get("initErrors").Exists():
		e.Reason += "; the next up finishes it"
	}
	if old := r.recorded.current(e.URN); old != nil && !old.PendingReplacement && !resource.Delete {
		e.Reason += "; it replaces " + old.ID + ", which the next up deletes"
	}
	e.change = &change{resource: resource}
}

// firstWithTaint is a Pulumi version known to read the taint feature.
func firstWithTaint() semver.Version { return semver.Version{Major: 3, Minor: 200} }

func (r *resolver) adoptee(ctx context.Context, e *entry) (checkpoint.Resource, error) {
	if e.sealed != nil {
		return e.resource, plainErrorf("it holds secrets: %v", e.sealed)
	}
	live, err := e.readAsCreated(ctx)
	if err != nil {
		return e.resource, err
	}
	outputs, err := r.encode(markSecrets(live.Outputs, e.resource, e.inputs, e.chosen.live.Outputs))
	if err != nil {
		return e.resource, err
	}
	// Fresh times also keep an older entry for this URN from passing for this resource's replacement.
	now := r.Now.UTC().Format(time.RFC3339Nano)
	resource := e.resource.WithString("id", live.ID).With("outputs", outputs).WithString("created", now).WithString("modified", now)
	return withInitErrors(resource.Without("initErrors").Without("taint"), e.unfinished(live)), nil
}

func (r *resolver) encode(properties props.Value) (string, error) {
	raw, err := properties.ToState(r.keeper.Encrypt)
	if err != nil {
		return "", plainErrorf("its secrets must be encrypted: %v", err)
	}
	return string(raw), nil
}

func withInitErrors(resource checkpoint.Resource, reasons []string) checkpoint.Resource {
	if len(reasons) == 0 {
		return resource
	}
	raw, _ := json.Marshal(reasons) //nolint:errchkjson // Strings always encode.
	return resource.With("initErrors", string(raw))
}

// readAsCreated reads the resource again, the way a provider does at the end of a create: starting from
// the inputs. Settings that the cloud never shows then reach the outputs, and the next up sees no change.
func (e *entry) readAsCreated(ctx context.Context) (plugin.Resource, error) {
	first := e.chosen.live
	first.ID = e.chosen.id
	known := plugin.Resource{ID: first.ID, Inputs: e.inputs, Outputs: e.seed(first.Outputs)}
	second, err := e.session.provider.Read(ctx, e.URN, e.Type, known)
	refusal, refused := errors.AsType[*plugin.Refusal](err)
	switch {
	case refused && !refusal.Denied():
		if e.kind.Family == kubernetes { // It refuses to refresh some objects that are not ready.
			first.Outputs, first.Unready = known.Outputs, []string{refusal.Message}
		}
		return first, nil
	case err != nil:
		return first, err
	case second == nil:
		return first, plainError("it was gone when read a second time")
	}
	return *second, nil
}

// seed lays the inputs over what an import's read returned.
func (e *entry) seed(outputs props.Value) props.Value {
	if recorded := outputs.Field("__inputs"); !recorded.IsNull() {
		outputs = outputs.With("__inputs", e.inputs.SecretLike(secretOnlyAtTop(recorded)))
	}
	if e.kind.Family == kubernetes && outputs.Field("metadata").IsObject() {
		return withFieldManager(outputs)
	}
	fields, changed := outputs.Fields(), false
	ignore := slices.Concat(e.kind.Rule.Ignore, e.kind.Package.Ignore)
	for _, key := range e.inputs.Keys() {
		want, have := e.inputs.Field(key).Bare(), fields[key]
		seeded, differs := want, relate(want, have) != same
		switch {
		case key == "tagsAll" || slices.Contains(e.kind.Rule.Resend, key):
			continue
		case isTags(key, want):
			// Only tags that did arrive, or a provider that trusts the state would never set the others.
			if e.chosen.tags.missing || e.chosen.tags.differing || !have.IsEmpty() {
				continue
			}
		case !differs && want.IsString() && have.IsString():
			// A provider keeps the spelling that it finds, a name or an ARN, and a change of it may force a replacement.
			differs = want.Text() != have.Text()
		case !isLocalSetting(key, ignore):
			seeded, differs = fillGaps(have, want)
		}
		if differs || have.IsNull() && !want.IsNull() {
			fields[key], changed = seeded, true
		}
	}
	if changed { // It describes the outputs as they were.
		delete(fields, "__pulumi_raw_state_delta")
	}
	return props.Object(fields)
}

func secretOnlyAtTop(v props.Value) props.Value {
	if v.IsSecret() {
		return v
	}
	return props.Value{}
}

// fillGaps returns have with want's values wherever the cloud showed none, and whether there were any.
func fillGaps(have, want props.Value) (props.Value, bool) {
	switch {
	case want.IsNull():
		return have, false
	case have.IsNull():
		return want, true
	case have.IsObject() && want.IsObject():
		fields, changed := have.Fields(), false
		for _, key := range want.Keys() {
			if filled, gap := fillGaps(fields[key], want.Field(key)); gap {
				fields[key], changed = filled, true
			}
		}
		return props.Object(fields), changed
	case len(have.Items()) == 1 && len(want.Items()) == 1:
		filled, gap := fillGaps(have.Items()[0], want.Items()[0])
		return props.List(filled), gap
	case have.IsZero() && !have.IsList() && !have.IsObject() && !want.IsZero():
		return want, true
	}
	return have, false
}

// markSecrets marks what Pulumi's engine would, and any other output that repeats a secret input.
func markSecrets(outputs props.Value, resource checkpoint.Resource, inputs props.Value, models ...props.Value) props.Value {
	for _, model := range append(models, inputs) {
		outputs = outputs.SecretLike(model)
	}
	for _, key := range resource.Get("additionalSecretOutputs").Array() {
		if value := outputs.Field(key.Str); !value.IsNull() {
			outputs = outputs.With(key.Str, props.Secret(value))
		}
	}
	const telling = 6 // Shorter secrets turn up in other values by chance.
	texts := slices.DeleteFunc(inputs.Without("tagsAll").Secrets(), func(s string) bool { return len(s) < telling })
	fields := outputs.Fields()
	for key, field := range fields {
		if !strings.HasPrefix(key, "__") || !field.IsString() { // Providers read their own notes as plain strings.
			fields[key] = field.SecretWhereHolding(texts)
		}
	}
	return props.Object(fields)
}

// unfinished returns the reasons for the next up to update the resource although its inputs are unchanged.
func (e *entry) unfinished(live plugin.Resource) []string {
	var reasons []string
	for _, reason := range live.Unready {
		reasons = append(reasons, e.private.withoutSecrets(reason))
	}
	if e.chosen.tags.missing {
		reasons = append(reasons, "the create was interrupted before all tags were set")
	}
	ready, _ := e.kind.Rule.Ready.All(rules.From(live.Outputs), rules.From(e.inputs))
	if !ready || e.kind.Rule.Ready == nil && stillProvisioning(live.Outputs, e.inputs) {
		reasons = append(reasons, "the create was interrupted before the resource was ready")
	}
	return reasons
}

func stillProvisioning(outputs, inputs props.Value) bool {
	busy := []string{"creating", "provisioning", "pending", "pendingcreate", "inprogress", "createinprogress", "accepted", "staging", "failed", "createfailed"}
	return slices.ContainsFunc([]string{"status", "state", "provisioningState", "currentStatus", "instanceState", "status.phase"}, func(key string) bool {
		status := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(outputs.At(key).Text()))
		return inputs.At(key).IsNull() && slices.Contains(busy, status)
	})
}
