package pending

import (
	"errors"
	"fmt"
	"strings"

	"stateguard/checkpoint"
	"stateguard/pending/plugin"
	"stateguard/pending/props"
	"stateguard/pending/rules"
)

// entry is one pending operation while it is being judged. One goroutine at a time works on it.
type entry struct {
	Finding
	resource checkpoint.Resource
	kind     rules.Kind
	vanished bool
	knownID  string // the operator's, or that of a half-done import

	session *session
	inputs  props.Value
	sealed  error // why some inputs could not be decrypted
	private scrubber

	search *search
	chosen *candidate
	// settling marks an absence that must be read a second time.
	settling bool
}

func newEntry(op checkpoint.Operation, vanished bool) *entry {
	e := &entry{
		Finding:  Finding{Key: op.Key, URN: op.Resource.URN, Type: op.Resource.Type, Operation: op.Type},
		resource: op.Resource, vanished: vanished,
	}
	// This is what `pulumi refresh --import-pending-creates` leaves, and nothing ever consumes.
	if op.Type == checkpoint.Importing && !op.Resource.Get("importID").Exists() {
		e.knownID = op.Resource.ID
	}
	return e
}

func (e *entry) creates() bool { return e.Operation == checkpoint.Creating || e.knownID != "" }

func (e *entry) decide(verdict Verdict, action Action, reason string, args ...any) {
	e.Verdict, e.Action, e.Reason = verdict, action, fmt.Sprintf(reason, args...)
	if action == Keep || action == Drop {
		e.change = nil
	}
}

// fail keeps the entry because of an error, whose text may quote property values.
func (e *entry) fail(doing string, err error) {
	e.decide(Unknown, Keep, "%s%s", doing, e.cause(err))
	if !errors.Is(err, errNoProvider) {
		e.Retry, e.Hint = true, "once that is put right, run the repair again"
	}
	if missing, ok := errors.AsType[*plugin.MissingError](err); ok {
		e.Command = missing.Spec.InstallCommand()
	}
}

func (e *entry) cause(err error) string {
	if own, ok := errors.AsType[plainError](err); ok {
		return string(own)
	}
	return e.private.providerText(err.Error())
}

// plainError is a message that holds no property values, and so needs no scrubbing.
type plainError string

func (e plainError) Error() string { return string(e) }

func plainErrorf(format string, args ...any) error { return plainError(fmt.Sprintf(format, args...)) }

// finding returns the result as it may be shown.
func (e *entry) finding() Finding {
	f := e.Finding
	if f.Action != Keep {
		f.Hint, f.Command, f.Retry = "", nil, false
	} else if f.Hint == "" {
		f.Hint = e.hint()
	}
	f.ID, f.Reason = e.private.withoutSecrets(f.ID), e.private.withoutSecrets(f.Reason)
	for i, id := range f.Candidates {
		f.Candidates[i] = e.private.withoutSecrets(id)
	}
	return f
}

func (e *entry) hint() string {
	switch {
	case e.Verdict == Orphan:
		return "check that nothing uses it before you have it deleted"
	case e.Verdict == Foreign:
		return "if it is not this stack's, drop the entry; if the program gives it the same name, change that"
	case e.Verdict == Likely:
		return "check that it is not another environment's"
	case e.kind.Rule != nil && e.kind.Rule.Hint != "":
		return e.kind.Rule.Hint
	case !e.creates():
		return "Pulumi's next up or refresh clears this entry, without looking at the cloud"
	}
	var named []string
	for _, key := range e.inputs.Keys() {
		if isOwnName(e.Type, key) || key == "tags" || key == "labels" {
			named = append(named, key)
		}
	}
	hint := "look for a new " + typeName(e.Type) + " from the time of the deployment"
	if named != nil {
		hint += ", with the " + strings.Join(named, " and ") + " in the entry's inputs"
	}
	return hint
}
