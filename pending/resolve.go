package pending

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"stateguard/checkpoint"
	"stateguard/internal/text"
	"stateguard/pending/plugin"
	"stateguard/pending/rules"
	"stateguard/pending/secrets"
)

const (
	// parallelEntries stays under the clouds' request limits.
	parallelEntries = 8
	// settledAfter is the silence after which no create can still be on its way to the cloud.
	settledAfter = time.Hour
)

// resolver holds what the entries of one document share.
type resolver struct {
	Options
	doc      *checkpoint.Document
	recorded *recorded
	keeper   *secrets.Keeper
	sessions memo[*session]
	installs memo[struct{}]

	mu      sync.Mutex // guards running, and serializes Progress
	running []*plugin.Provider
}

// Resolve judges each well-formed pending entry of doc, in order, and then each of Options.Vanished that
// left something behind. It changes nothing. Whatever goes wrong makes the entries concerned [Unknown].
// Every plugin that it starts has ended when it returns.
func Resolve(ctx context.Context, doc *checkpoint.Document, opts Options) []Finding {
	var entries []*entry
	for i, op := range slices.Concat(doc.Pending, opts.Vanished) {
		if !op.Malformed() {
			entries = append(entries, newEntry(op, i >= len(doc.Pending)))
		}
	}
	if len(entries) == 0 {
		return nil
	}
	r := newResolver(ctx, doc, opts)
	defer r.close()

	r.takeAnswers(entries)
	open := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.Verdict != "" || r.decideByType(e) })
	inParallel(open, func(e *entry) { r.prepare(ctx, e) })
	open = slices.DeleteFunc(open, func(e *entry) bool { return e.Verdict != "" })
	r.ask(ctx, open)
	r.settle(ctx, open)
	r.arbitrate(open)
	inParallel(open, func(e *entry) { r.record(ctx, e) })
	r.rehearse(open)

	var findings []Finding
	for _, e := range entries {
		if !e.vanished || e.leftSomething() {
			findings = append(findings, e.finding())
		}
	}
	return findings
}

func newResolver(ctx context.Context, doc *checkpoint.Document, opts Options) *resolver {
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	if opts.Rules == nil {
		opts.Rules = &rules.Set{}
	}
	opts.CallTimeout = cmp.Or(opts.CallTimeout, DefaultCallTimeout)
	if opts.Now.IsZero() {
		opts.Now = time.Now()
	}
	return &resolver{
		Options: opts, doc: doc, recorded: indexResources(doc),
		keeper: secrets.New(ctx, doc.Secrets, plugin.Env(opts.Env).Lookup, opts.CallTimeout),
	}
}

func (r *resolver) close() {
	for _, provider := range r.running {
		provider.Close()
	}
}

func (r *resolver) progress(format string, args ...any) {
	if r.Progress != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.Progress(fmt.Sprintf(format, args...))
	}
}

func inParallel(entries []*entry, work func(*entry)) {
	var group errgroup.Group
	group.SetLimit(parallelEntries)
	for _, e := range entries {
		group.Go(func() error {
			work(e)
			return nil
		})
	}
	_ = group.Wait() // work cannot fail.
}

func (r *resolver) takeAnswers(entries []*entry) {
	targets := map[string][]*entry{}
	for _, e := range entries {
		targets[e.URN] = append(targets[e.URN], e)
		targets[e.Key] = append(targets[e.Key], e)
	}
	answers := map[*entry]Answer{}
	for _, answer := range r.Answers {
		named := targets[answer.Target]
		for _, e := range named {
			earlier, answered := answers[e]
			switch {
			case slices.ContainsFunc(named, func(other *entry) bool { return other.Key != e.Key }):
				e.decide(Unknown, Keep, "%d entries share this URN, so your answer must name one by its key", len(named))
			case answered && (earlier.Drop != answer.Drop || earlier.ID != answer.ID):
				e.decide(Unknown, Keep, "you gave two different answers for this entry")
			case !answer.Drop && !e.creates():
				e.decide(Unknown, Keep, "only a pending create can be adopted")
			}
			answers[e] = answer
		}
	}
	for e, answer := range answers {
		switch {
		case e.Verdict != "":
		case answer.Drop:
			e.decide(Unknown, Drop, "dropped on your word, without asking the cloud")
		default:
			e.knownID = answer.ID
		}
	}
}

// decideByType settles an entry that needs no provider, and reports whether it did.
func (r *resolver) decideByType(e *entry) bool {
	var err error
	if e.kind, err = r.Rules.Kind(e.Type); err != nil {
		e.fail("", err)
		return true
	}
	rule := e.kind.Rule
	switch {
	case !e.resource.Custom:
		e.decide(Logical, Drop, "a component has nothing of its own in the cloud")
	case e.resource.IsProvider():
		e.decide(Logical, Drop, "a provider has nothing of its own in the cloud")
	case e.knownID != "":
	case e.Operation == checkpoint.Reading || e.Operation == checkpoint.Importing:
		e.decide(Logical, Drop, "an interrupted read or import changes nothing in the cloud")
	case rule.Logical:
		e.decide(Logical, Drop, "this type has nothing of its own in the cloud")
	case rule.SafeToDrop:
		e.decide(Logical, Drop, "%s declares this type safe to drop", rule.Origin)
	case rule.Opaque:
		e.decide(Unknown, Keep, "the effects of this type cannot be seen from outside")
	}
	return e.Verdict != ""
}

// prepare decrypts an entry's inputs while its provider starts.
func (r *resolver) prepare(ctx context.Context, e *entry) {
	var decrypting sync.WaitGroup
	decrypting.Go(func() { e.inputs, e.sealed = r.properties(e.resource, "inputs") })
	var err error
	e.session, err = r.sessions.get(e.resource.Provider, func() (*session, error) { return r.open(ctx, e) })
	decrypting.Wait()
	e.private.learn(e.inputs)
	if e.session != nil {
		e.private.learn(e.session.instance.Config.Without("version", "region"))
	}
	if err == nil {
		err = e.session.checkScope(ctx, e.inputs)
	}
	if err != nil {
		e.fail("", err)
	}
}

// ask puts each entry's question to the cloud, and judges the answers.
func (r *resolver) ask(ctx context.Context, entries []*entry) {
	creates := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.creates() })
	inParallel(creates, func(e *entry) { e.search = r.look(ctx, e) })
	r.findOwners(ctx, creates)
	inParallel(entries, func(e *entry) {
		if e.creates() {
			r.judge(ctx, e)
		} else {
			r.reread(ctx, e)
		}
	})
}

// settle reads the absences again, because a plugin can finish a create after its engine has died.
func (r *resolver) settle(ctx context.Context, entries []*entry) {
	absent := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.settling || e.vanished })
	if len(absent) == 0 || r.Settle <= 0 || !r.LastWrite.IsZero() && r.Now.Sub(r.LastWrite) >= settledAfter {
		return
	}
	r.progress("waiting %s to look again for %s", r.Settle, text.Count(len(absent), "absent resource"))
	select {
	case <-time.After(r.Settle):
	case <-ctx.Done(): // Every call now fails, which makes these entries unknown.
	}
	for _, e := range absent {
		e.ID, e.change, e.settling = "", nil, false
	}
	r.ask(ctx, absent)
}

// leftSomething reports whether a vanished create deserves a finding. Most are plain failures.
func (e *entry) leftSomething() bool {
	switch e.Verdict {
	case Found, Likely, Orphan:
		return e.Action != Drop
	case Unknown:
		return e.Action == Keep && (len(e.Candidates) > 0 || e.search != nil && e.search.err != nil)
	default:
		return false
	}
}

// memo computes a value once for each key, however many goroutines ask.
type memo[T any] struct{ values sync.Map }

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (T, error))() //nolint:forcetypeassert // Only this method stores values.
}
