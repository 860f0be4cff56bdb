// Package repair holds the order of steps by which a stack is examined and repaired, once for every tool and store.
package repair

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/report"
	"stateguard/internal/target"
	"stateguard/locks"
	"stateguard/pending"
	"stateguard/pending/plugin"
	"stateguard/pending/rules"
)

const (
	// remoteParallelism hides the latency of a bucket.
	remoteParallelism = 64
	// pluginParallelism is low because one provider can take 500 MB.
	pluginParallelism = 4
	// memoryBudget bounds the bytes of state that a sweep holds at once. One larger state goes alone.
	memoryBudget = 256 << 20
)

// A Policy is the operator's choices for one stack.
type Policy struct {
	locks.Policy
	// Wait is how long to wait for a lock to clear.
	Wait                time.Duration
	Settle, CallTimeout time.Duration

	AdoptLikely, DeleteOrphans bool
	// Adopt holds "URN=ID" and Drop "URN", where an entry's key may stand for its URN.
	Adopt, Drop []string
	// Restore allows a damaged checkpoint to be replaced by an earlier copy.
	Restore bool
	// Requested names the [backends.Damage.Flag] values that the operator passed.
	Requested []string
	// ReportOnly makes a repair of this stack show its plan and write nothing.
	ReportOnly bool
	// Env is added to the environment of plugins and of the secrets manager.
	Env []string
}

// A Job is one target, and how to treat it.
type Job struct {
	target.Target
	Policy Policy

	// Supervised is set by a supervisor whose environment is the deployment's own.
	Supervised bool
	// Started is when the supervised deployment began, for when it left no lock to tell.
	Started time.Time
	// Vanished are the creates that a supervisor saw, and that left neither a resource nor an entry.
	Vanished []checkpoint.Operation
}

// A Witness says what it knows of a lock's holder. See [locks.Judgement] for what its answers mean.
type Witness func(ctx context.Context, stack backends.Stack, lock locks.Lock) locks.Judgement

// An Operator is a person at a terminal. Its methods are not called concurrently.
type Operator interface {
	// Choose offers the pending creates that a plan would keep, and returns the answers given.
	Choose(ctx context.Context, plan report.Stack) ([]pending.Answer, error)
	// Confirm shows a plan, and asks whether to apply it.
	Confirm(ctx context.Context, plan report.Stack) (bool, error)
}

// An Engine runs commands on stacks. The zero value scans, and plans repairs without applying them.
type Engine struct {
	// Yes applies plans without asking. Without it they are put to the Operator, and with none only reported.
	Yes      bool
	Operator Operator

	Witnesses []Witness
	// RuleFiles are the user's rules. They are loaded when a pending entry first needs them.
	RuleFiles []string
	// Install fetches a missing plugin. It may be nil.
	Install func(context.Context, plugin.Spec) error
	// Cache spares a sweep the download of unchanged checkpoints. It may be nil.
	Cache *Cache
	// Parallelism is how many stacks are worked on at once. Zero suits it to the storage.
	Parallelism int

	// Input is standard input. Output, if set, takes the repaired form of a file in place of the file itself.
	Input  io.Reader
	Output func(ctx context.Context, data []byte) error

	// LockFlags and PlanFlags are the flags of this command that a suggested one needs to reach the same verdicts.
	LockFlags, PlanFlags []string
	// Progress is told of slow work on a stack, and Finished of each stack done. Either may be nil.
	Progress func(stack, message string)
	Finished func(done, total int)

	setup           sync.Once
	memory, plugins *semaphore.Weighted
	rules           func() (*rules.Set, error)
	owners          owners
	asking          sync.Mutex
}

// Scan reports locks, pending operations and damage. It only reads storage.
func (e *Engine) Scan(ctx context.Context, jobs []Job) report.Report {
	return e.each(ctx, jobs, "scan", (*task).settle)
}

// Repair also asks the cloud, makes a plan for each stack, and applies it if allowed to.
func (e *Engine) Repair(ctx context.Context, jobs []Job) report.Report {
	return e.each(ctx, jobs, "repair", (*task).settle)
}

func (e *Engine) each(ctx context.Context, jobs []Job, command string, work func(*task, context.Context) error) report.Report {
	e.setup.Do(func() {
		e.memory, e.plugins = semaphore.NewWeighted(memoryBudget), semaphore.NewWeighted(pluginParallelism)
		e.rules = sync.OnceValues(func() (*rules.Set, error) { return rules.Load(e.RuleFiles...) })
	})
	rows := make([]report.Stack, len(jobs))
	var next, done atomic.Int64
	var workers errgroup.Group
	for range min(e.parallelism(jobs, command), len(jobs)) {
		workers.Go(func() error {
			for i := int(next.Add(1)) - 1; i < len(jobs); i = int(next.Add(1)) - 1 {
				t := &task{engine: e, Job: jobs[i], command: command, began: time.Now()}
				rows[i] = t.run(ctx, work)
				if e.Finished != nil {
					e.Finished(int(done.Add(1)), len(jobs))
				}
			}
			return nil
		})
	}
	_ = workers.Wait()
	e.Cache.save()
	return report.New(rows)
}

// parallelism is high wherever workers mostly wait: for a bucket, a disk's flush or a lock.
func (e *Engine) parallelism(jobs []Job, command string) int {
	switch {
	case e.Parallelism > 0:
		return e.Parallelism
	case command != "scan" || slices.ContainsFunc(jobs, func(j Job) bool { return !j.Info().LocalDisk || j.Policy.Wait > 0 }):
		return remoteParallelism
	}
	return runtime.GOMAXPROCS(0) + 1
}

// run turns whatever becomes of the work into the stack's row: one bad stack never ends a sweep.
func (t *task) run(ctx context.Context, work func(*task, context.Context) error) (row report.Stack) {
	defer t.forgetState()
	defer func() {
		if cause := recover(); cause != nil {
			slog.Debug("panic", "stack", t.Info().Name, "trace", string(debug.Stack()))
			row = t.finish(fmt.Errorf("a bug in stateguard; please report it with the output of --verbose: %v", cause))
		}
	}()
	err := t.Err
	if err == nil && ctx.Err() == nil {
		err = work(t, ctx)
	} else if err == nil {
		err = context.Cause(ctx)
	}
	return t.finish(err)
}

func (t *task) progress(format string, args ...any) {
	if t.engine.Progress != nil {
		t.engine.Progress(t.Info().Name, fmt.Sprintf(format, args...))
	}
}

func isRemote(info backends.Info) bool { return !strings.HasPrefix(info.Backend, "file:") }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
