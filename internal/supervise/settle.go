package supervise

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"stateguard/checkpoint"
	"stateguard/internal/keeper"
	"stateguard/internal/repair"
	"stateguard/internal/report"
	"stateguard/internal/target"
	"stateguard/internal/text"
	"stateguard/pending"
)

// prepare settles what earlier runs left on the command's stacks. It returns an exit code if the command must not start.
func (r *run) prepare(ctx context.Context) (refusal int, err error) {
	call := &invocation{tool: pulumiTool, verb: "up", dir: r.dir, env: os.Environ()}
	tool := toolOf(filepath.Base(r.Command[0]))
	if tool != "" {
		call = parseInvocation(tool, r.Command, r.dir, call.env)
	}
	targets, err := r.expectedStacks(ctx, call, tool == "")
	if err != nil {
		return 0, err
	}
	jobs := make([]repair.Job, len(targets))
	for i, t := range targets {
		jobs[i] = repair.Job{Target: t, Policy: r.Policy}
	}
	rows := r.Engine.Repair(ctx, jobs).Stacks
	r.show(rows...)
	for _, t := range targets {
		i := slices.IndexFunc(rows, func(row report.Stack) bool { return row.Name == t.Info().Name && row.Backend == t.Info().Backend })
		if i < 0 {
			continue
		}
		// The directory's stack is only a guess at what another program deploys, and it may well be busy with a different job.
		guessed := tool == "" && len(r.Stacks) == 0
		if r.refuses(call, rows[i]) && (!guessed || rows[i].Status != report.Busy) {
			refusal = max(report.New(rows[i:i+1]).ExitCode(), report.ExitError)
		}
		w := r.watchOf(t, call.env)
		w.settled, w.expected = isReady(rows[i]), t.Named && call.tool == pulumiTool
	}
	if refusal != 0 && ctx.Err() == nil {
		r.sayRefused("did not start " + filepath.Base(r.Command[0]))
	}
	return refusal, nil
}

// expectedStacks returns the stacks that --stack names, or else the one that the command line or the directory does.
func (r *run) expectedStacks(ctx context.Context, call *invocation, isHost bool) ([]target.Target, error) {
	if len(r.Stacks) > 0 || r.Exclusive && isHost {
		targets, err := r.find(ctx, r.address(call.workDir()), r.Stacks)
		return targets, errors.Join(err, r.CheckScope(targets))
	}
	if !call.locks() {
		return nil, nil
	}
	targets, err := r.locate(ctx, call)
	if err != nil {
		// The stack may be new, or in a service. Where something is wrong, the command says it best.
		slog.Debug("found no stack to settle", "cause", err)
	}
	return slices.DeleteFunc(targets, func(t target.Target) bool { return !t.Named }), nil
}

func isReady(row report.Stack) bool {
	return row.Status != report.Failed && !slices.ContainsFunc(row.Locks, func(l report.Lock) bool { return l.Action == report.Keep })
}

func (r *run) refuses(call *invocation, row report.Stack) bool {
	return call.creates() && !r.AllowPending && slices.ContainsFunc(row.Pending, func(p report.Pending) bool {
		return (p.Operation == checkpoint.Creating || p.Operation == checkpoint.Importing) && (p.Action == pending.Keep || !row.Applied)
	})
}

func (r *run) sayRefused(what string) {
	r.say("%s: the stack has a pending create, and `up` could make a duplicate of it", what)
	r.say("settle it as shown above, or pass --allow-pending to deploy anyway")
}

// admit finds the stack of an engine that has just started, and watches it. An engine that is
// not the command itself is paused meanwhile, so that its stack can be settled as the command's was.
func (r *run) admit(m *member, call *invocation, paused bool) {
	found := r.attach(m, call)
	if paused {
		admitted := len(found) != 1 || r.settle(found[0], call, m.Started)
		r.mutex.Lock()
		switch {
		case !admitted:
			r.refused = true
			r.kill(m)
		case r.admitting.Err() != nil:
			r.interrupt(m)
		}
		r.mutex.Unlock()
		resume(m.ID)
	}
	// The stack may not exist yet, or be chosen at a prompt.
	for pause := lockingPause; len(found) == 0 || !found[0].named(); pause = min(pause*3/2, restingPause) {
		select {
		case <-r.watching.Done():
		case <-time.After(pause):
		}
		r.mutex.Lock()
		alive, failed := m.seenAlive(), m.exit == nil || m.exit.Code != 0
		r.mutex.Unlock()
		if alive && r.watching.Err() == nil {
			found = r.attach(m, call)
			continue
		}
		if failed {
			r.attach(m, call)
		}
		return
	}
}

func (w *watch) named() bool {
	w.busy.Lock()
	defer w.busy.Unlock()
	return w.Named
}

// attach has the engine's stacks watched, with its credentials.
func (r *run) attach(m *member, call *invocation) (found []*watch) {
	var targets []target.Target
	var err error
	r.environment.with(call.env, func() { targets, err = r.locate(r.locating, call) })
	if err != nil {
		slog.Debug("found no stack for an engine", "process", m.PID, "cause", err)
	}
	for _, t := range targets {
		w := r.watchOf(t, call.env)
		w.busy.Lock()
		w.Target, w.env = t, call.env
		r.mutex.Lock()
		if !slices.Contains(w.engines, m) {
			w.engines = append(w.engines, m)
		}
		r.mutex.Unlock()
		w.busy.Unlock()
		w.rouse()
		found = append(found, w)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if delete(r.unlocated, m); err != nil {
		r.unlocated[m] = err
	}
	return found
}

// settle reports whether a paused engine may go on.
func (r *run) settle(w *watch, call *invocation, started time.Time) bool {
	ctx := r.admitting
	w.busy.Lock()
	defer w.busy.Unlock()
	if !w.Named || w.look(ctx) != nil {
		return true
	}
	if held, _ := w.ownLocks(); held > 0 || w.newest.After(started) || w.settled && w.since.IsZero() {
		return true // With the lock in use, the engine either has it already or will meet it.
	}
	policy := r.Policy
	policy.Exclusive = policy.Exclusive && r.isExpected(w)
	row := w.repair(ctx, policy)
	if ctx.Err() != nil || row.Status == report.Busy {
		return true
	}
	r.show(row)
	if r.refuses(call, row) {
		r.sayRefused("ended `pulumi " + call.verb + "` before it began")
		return false
	}
	w.settled = isReady(row)
	return true
}

func (r *run) isExpected(w *watch) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return w.expected
}

// repair settles the stack in the environment of its engine. The caller holds busy.
func (w *watch) repair(ctx context.Context, policy repair.Policy) (row report.Stack) {
	w.dropContested(ctx)
	job := repair.Job{Target: w.Target, Policy: policy, Supervised: true, Started: w.since, Vanished: w.creates.take()}
	if _, err := os.Stat(job.ProjectDir); err != nil {
		job.ProjectDir = ""
	}
	w.run.environment.with(w.env, func() { row = w.run.Engine.Repair(ctx, []repair.Job{job}).Stacks[0] })
	if row.Status == report.Busy && len(job.Vanished) > 0 {
		for _, op := range job.Vanished {
			row.Notes = append(row.Notes, fmt.Sprintf("the create of %s ended with no result, and may have taken effect", op.Resource.URN))
		}
	}
	w.since, w.settled = time.Time{}, false
	return row
}

// show tells of the stacks that were not clean, and keeps every row for the final report.
func (r *run) show(rows ...report.Stack) {
	r.speaking.Lock()
	defer r.speaking.Unlock()
	var notable []report.Stack
	for _, row := range rows {
		i := slices.IndexFunc(r.rows, func(old report.Stack) bool { return old.Name == row.Name && old.Backend == row.Backend })
		if i < 0 {
			r.rows = append(r.rows, row)
		} else if row.Status != report.Clean || r.rows[i].Status != report.Repaired {
			r.rows[i] = row
		}
		if row.Status != report.Clean {
			notable = append(notable, row)
		}
	}
	if len(notable) > 0 {
		r.Show(report.New(notable))
	}
}

func (r *run) say(format string, args ...any) {
	r.speaking.Lock()
	defer r.speaking.Unlock()
	fmt.Fprintln(r.Stderr, "stateguard:", text.Printable(fmt.Sprintf(format, args...)))
}

// kill needs the run's mutex.
func (r *run) kill(m *member) {
	if m.seenAlive() && m.exit == nil {
		m.exit = new(keeper.KilledBy(sigkill))
	}
	m.Signal(sigkill)
}
