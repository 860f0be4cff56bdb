package repair

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/receipt"
	"stateguard/internal/report"
	"stateguard/internal/text"
	"stateguard/pending"
)

// A plan is what a repair would write. Making one changes nothing.
type plan struct {
	// doc is the edited state, or nil if the state stays as it is.
	doc      *checkpoint.Document
	setAside []backends.Object
	mends    []backends.Damage
	run      receipt.Run
}

func (p plan) changes() bool { return p.doc != nil || len(p.setAside)+len(p.mends) > 0 }

// A decision is what an operator added to a first plan.
type decision struct {
	answers []pending.Answer
	// waited has passed since the first plan began, and counts towards the settle time.
	waited time.Duration
}

// plan asks the cloud and describes the result in t.row.
func (t *task) plan(ctx context.Context, v view, found findings, decided *decision) (plan, error) {
	p := plan{run: receipt.Run{Started: cmp.Or(v.started(), t.Started), LastWrite: v.lastWrite}}
	t.row = t.describe(v, found)
	for _, d := range found.beside {
		if t.willMend(d) {
			p.mends = append(p.mends, d)
		}
	}
	if found.Frozen || !found.Lost && t.state == nil {
		return p, t.checkAnswers(found)
	}

	var doc *checkpoint.Document
	var err error
	if found.Lost {
		doc, err = t.restore(ctx, v)
	} else {
		doc, err = t.state.take()
	}
	if doc == nil || err != nil {
		return p, err
	}
	if found.Lost {
		p.run.LastWrite = cmp.Or(p.run.LastWrite, doc.Manifest.Time)
	}
	p.setAside = v.Shadowed
	p.run = t.runOf(ctx, doc, p.run)

	edited, err := t.edit(ctx, doc, t.pendingOptions(v, p.run, decided))
	if edited || found.Lost || doc.Transcoded && t.Stack != nil {
		p.doc = doc
	}
	return p, err
}

// planWithOperator is a plan that no lock of ours protects, for showing. A person gets to answer what it leaves open.
func (t *task) planWithOperator(ctx context.Context, v view, found findings) (plan, error) {
	if err := t.engine.plugins.Acquire(ctx, 1); err != nil {
		return plan{}, err
	}
	defer t.engine.plugins.Release(1)
	began := time.Now()
	p, err := t.plan(ctx, v, found, nil)
	if err != nil || t.engine.Operator == nil || t.engine.Yes || t.Policy.ReportOnly || found.Frozen {
		return p, err
	}
	t.engine.asking.Lock()
	answers, err := t.engine.Operator.Choose(ctx, t.proposal())
	t.engine.asking.Unlock()
	if err != nil || len(answers) == 0 {
		return p, err
	}
	return t.plan(ctx, v, found, &decision{answers: answers, waited: time.Since(began)})
}

func (t *task) willMend(d backends.Damage) bool {
	return d.Mend != nil && (d.Flag == "" || slices.Contains(t.Policy.Requested, d.Flag))
}

func (t *task) pendingOptions(v view, run receipt.Run, decided *decision) pending.Options {
	options := pending.Options{
		ProjectDir: t.ProjectDir, Supervised: t.Supervised, Vanished: t.Vanished,
		Started: run.Started, LastWrite: run.LastWrite, Now: v.Now,
		Settle: t.Policy.Settle, CallTimeout: t.Policy.CallTimeout,
		AdoptLikely: t.Policy.AdoptLikely, DeleteOrphans: t.Policy.DeleteOrphans,
		Install:  t.engine.Install,
		Progress: func(message string) { t.progress("%s", message) },
	}
	if decided != nil {
		options.Answers, options.Settle = decided.answers, max(options.Settle-decided.waited, 0)
	}
	if stack := t.checkpoints(); stack != nil {
		options.Owners = func(ctx context.Context, candidates []pending.Candidate) (map[pending.Candidate]string, error) {
			return t.engine.owners.find(ctx, stack, candidates)
		}
	}
	return options
}

// edit mends doc and settles its pending entries, and reports whether that changed it.
func (t *task) edit(ctx context.Context, doc *checkpoint.Document, options pending.Options) (edited bool, err error) {
	answers, err := resolveAnswers(t.Policy, entriesOf(doc))
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(t.row.Damage, func(d report.Damage) bool { return d.Kind == kindIntegrity }) {
		if err := doc.Mend(); err != nil {
			return false, err
		}
		edited = true
	}
	entries := len(doc.Pending)
	answers = t.removeMalformed(doc, answers)
	edited = edited || len(doc.Pending) < entries
	if len(doc.Pending)+len(t.Vanished) == 0 {
		return edited, nil
	}

	options.Answers = append(answers, options.Answers...)
	if options.Rules, err = t.engine.rules(); err != nil {
		return false, err
	}
	if options.Env, err = t.environment(ctx); err != nil {
		return false, err
	}
	found := pending.Resolve(ctx, doc, options)
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	t.engine.owners.claim(t.Info(), found)
	t.describeFindings(found)
	if !slices.ContainsFunc(found, func(f pending.Finding) bool { return f.Action != pending.Keep }) {
		return edited, nil
	}
	return true, pending.Apply(doc, found)
}

// removeMalformed removes the entries that name nothing, and those that the operator drops. It returns the other answers.
func (t *task) removeMalformed(doc *checkpoint.Document, answers []pending.Answer) []pending.Answer {
	doc.Pending = slices.DeleteFunc(doc.Pending, func(op checkpoint.Operation) bool {
		if !op.Malformed() {
			return false
		}
		before := len(answers)
		answers = slices.DeleteFunc(answers, func(a pending.Answer) bool { return a.Drop && a.Target == op.Key })
		for i, d := range t.row.Damage {
			if len(answers) < before && d.Kind == kindMalformed && strings.Contains(d.Remedy, op.Key+" ") {
				t.row.Damage[i].Action, t.row.Damage[i].Remedy = report.Mend, "remove the entry, on the operator's word"
			}
		}
		return op.Resource.URN == "" || len(answers) < before
	})
	return answers
}

func (t *task) describeFindings(found []pending.Finding) {
	t.row.Pending, t.unasked = make([]report.Pending, len(found)), map[string]bool{}
	for i, f := range found {
		if f.Retry && f.Action == pending.Keep {
			t.unasked[f.Key] = true
		}
		t.row.Pending[i] = report.Pending{
			Key: f.Key, URN: strings.Clone(f.URN), Operation: strings.Clone(f.Operation), Verdict: f.Verdict,
			ID: strings.Clone(f.ID), Reason: strings.Clone(f.Reason), Hint: strings.Clone(f.Hint), Action: f.Action,
		}
		for _, id := range f.Candidates {
			t.row.Pending[i].Candidates = append(t.row.Pending[i].Candidates, strings.Clone(id))
		}
		if len(f.Command) > 0 {
			t.suggest("first", text.Command(f.Command...))
		}
	}
}

// environment is nil, which stands for our own, unless something adds to that.
func (t *task) environment(ctx context.Context) ([]string, error) {
	var added []string
	if stack := t.checkpoints(); stack != nil && (t.state == nil || t.state.needsPlugins) {
		var err error
		if added, err = stack.Environment(ctx); err != nil {
			return nil, fmt.Errorf("read the stack's settings: %w", err)
		}
	}
	if len(added)+len(t.Policy.Env) == 0 {
		return nil, nil
	}
	return slices.Concat(os.Environ(), added, t.Policy.Env), nil
}

// runOf prefers what an earlier repair noted of the run, if that repair saw every entry that is still pending.
// Its lock is gone by now, and the state's time is that of the repair.
func (t *task) runOf(ctx context.Context, doc *checkpoint.Document, current receipt.Run) receipt.Run {
	if len(doc.Pending) == 0 || len(t.Vanished) > 0 {
		return current
	}
	ledger, err := t.records(ctx)
	if ledger == nil || err != nil {
		return current
	}
	for r, err := range ledger.Newest(ctx, time.Time{}) {
		if err != nil || r.Run.LastWrite.IsZero() {
			continue
		}
		seen := map[string]bool{}
		for _, entry := range r.Pending {
			seen[entry.Key] = true
		}
		// Under another run's lock, an entry like one of those may be a new create with the same inputs.
		sameRun := current.Started.IsZero() || current.Started.Equal(r.Run.Started)
		if sameRun && !slices.ContainsFunc(doc.Pending, func(op checkpoint.Operation) bool { return !op.Malformed() && !seen[op.Key] }) {
			return r.Run
		}
		break
	}
	return current
}
