// Package supervise runs a deployment so that it can be cancelled cleanly, and repairs what it leaves behind.
//
// The command runs under a keeper, out of reach of signals to our process group. We follow its descendants, learn
// from each engine among them which stack it works on, and watch that stack for the engine's lock and its creates.
package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"stateguard/backends"
	"stateguard/internal/heartbeat"
	"stateguard/internal/keeper"
	"stateguard/internal/proc"
	"stateguard/internal/repair"
	"stateguard/internal/report"
	"stateguard/internal/target"
)

// The exit codes of a shell for a command that it cannot start.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
)

// Options say what to run, and how to treat it.
type Options struct {
	// Command is the program and its arguments. It gets this process's standard streams.
	Command []string
	// Grace is how long a signalled deployment may take to wind down.
	Grace time.Duration
	// SignalHost passes a signal to the command alone, and not to the engines beneath it.
	SignalHost bool
	// AllowPending starts a deployment over a pending create.
	AllowPending bool
	Heartbeat    heartbeat.Timeout

	// Stacks are the values of --stack, and CheckScope refuses what they select if it does not suit the flags.
	Stacks        []string
	DynamoDBTable string
	Exclusive     bool
	CheckScope    func([]target.Target) error

	// Engine must apply plans unasked. The run adds itself to its witnesses.
	Engine *repair.Engine
	Policy repair.Policy
	// Show is given the stacks that were not clean, as each is dealt with. Stderr takes the run's other words.
	Show   func(report.Report)
	Stderr io.Writer
}

// An Outcome is how a run ended.
type Outcome struct {
	// Code is the command's exit code, or if it was not let start, ours.
	Code int
	// Report has the last word on each stack that was settled or locked.
	Report report.Report
}

type run struct {
	Options
	dir, ownBackend string
	identity        identity
	environment     *environment
	witness         *heartbeat.Witness
	record          *heartbeat.Record
	keeper          *keeper.Keeper
	scratch         keeper.Scratch
	signals         <-chan received

	// admitting ends when the run is cancelled, watching when its engines have ended, and locating with the clean-up.
	admitting, watching, locating context.Context //nolint:containedctx // They are phases of the run.
	stopAdmitting                 context.CancelFunc
	admitters, watchers, closing  sync.WaitGroup

	// Only the goroutine that follows the command uses these.
	tree         *proc.Tree
	ending       windDown
	broadcast    time.Time
	shimmed      shimmed
	scanned      time.Time
	releasePipes func()
	commandExit  *keeper.Exit
	// outlived is set once engines were found to outlive the command.
	outlived, keeperGone bool

	mutex     sync.Mutex
	family    *family
	command   *member
	watches   map[string]*watch
	unlocated map[*member]error
	finders   []io.Closer
	deadline  time.Duration
	refused   bool

	speaking sync.Mutex
	rows     []report.Stack
}

// Run settles the command's stack, runs the command to its end, and repairs the stacks that it locked.
// It handles the process's signals meanwhile. After an error, the outcome's code still holds.
func Run(ctx context.Context, options Options) (Outcome, error) {
	path, err := exec.LookPath(options.Command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return notStarted(options.Command[0], err)
	}
	r, err := newRun(options)
	if err != nil {
		return Outcome{Code: report.ExitError}, err
	}
	var stopSignals, stopWatching, stopLocating func()
	r.signals, stopSignals = listen()
	r.locating, stopLocating = context.WithCancel(ctx)
	r.watching, stopWatching = context.WithCancel(r.locating)
	r.admitting, r.stopAdmitting = context.WithCancel(r.watching)
	locksLeft := false
	defer func() {
		stopWatching()
		stopLocating()
		r.close(locksLeft)
		stopSignals()
	}()

	var refusal int
	if signal := r.interruptibly(ctx, func(ctx context.Context) { refusal, err = r.prepare(ctx) }); signal != 0 {
		return Outcome{Code: keeper.KilledBy(signal).Code, Report: report.New(r.rows)}, nil
	} else if err != nil || refusal != 0 {
		return Outcome{Code: cmp.Or(refusal, report.ExitError), Report: report.New(r.rows)}, err
	}
	exit, err := r.follow(path)
	stopWatching()
	if err != nil {
		outcome, err := notStarted(options.Command[0], err)
		outcome.Report = report.New(r.rows)
		return outcome, err
	}
	r.interruptibly(ctx, func(ctx context.Context) {
		defer context.AfterFunc(ctx, stopLocating)()
		r.admitters.Wait()
		r.watchers.Wait()
		locksLeft = r.cleanUp(ctx, exit.Code != 0 || r.ending.step != running)
	})
	return Outcome{Code: r.exitCode(exit), Report: report.New(r.rows)}, nil
}

// exitCode is the command's, except where something that we did would pass for a success.
func (r *run) exitCode(exit keeper.Exit) int {
	switch {
	case r.refused && (exit.Code == 0 || exit.Killed):
		return report.ExitAttention
	case exit.Code == 0 && r.ending.hostSignalled && r.command.Name == "terragrunt":
		// Signalled just after its units have failed, which is when we signal it, it forgets that they did.
		return keeper.KilledBy(r.ending.signal).Code
	}
	return exit.Code
}

func notStarted(program string, cause error) (Outcome, error) {
	if lookup, ok := errors.AsType[*exec.Error](cause); ok {
		cause = lookup.Err
	}
	outcome := Outcome{Code: exitNotExecutable, Report: report.New(nil)}
	if errors.Is(cause, exec.ErrNotFound) || errors.Is(cause, fs.ErrNotExist) {
		outcome.Code = exitNotFound
	}
	return outcome, fmt.Errorf("cannot start %s: %w", program, cause)
}

// newRun starts the keeper first, so that it gets ready while the stack is settled.
func newRun(options Options) (*run, error) {
	dir, err := os.Getwd()
	if err = cmp.Or(err, proc.Check()); err != nil {
		return nil, fmt.Errorf("cannot supervise a command here: %w", err)
	}
	r := &run{
		Options: options, dir: dir, ownBackend: os.Getenv("PULUMI_BACKEND_URL"), environment: newEnvironment(),
		witness: heartbeat.NewWitness(), family: newFamily(), watches: map[string]*watch{}, unlocated: map[*member]error{},
	}
	if r.record, err = heartbeat.NewRecord(r.witness.Dir, heartbeat.ThisRun()); err != nil {
		slog.Debug("no local record, so a later repair has to wait for the heartbeat to lapse", "cause", err)
	}
	if r.keeper, err = keeper.Launch(r.record.File()); err != nil {
		r.record.Close(false)
		return nil, err
	}
	r.tree = proc.NewTree(r.keeper.PID)
	r.identity.user, r.identity.host = backends.Identity()
	r.Engine.Witnesses = append(r.Engine.Witnesses, r.testify)
	go heartbeat.PruneRecords(r.witness.Dir)
	return r, nil
}

func (r *run) close(locksLeft bool) {
	r.keeper.Close()
	r.watchers.Wait()
	r.closing.Wait()
	r.record.Close(locksLeft)
	r.scratch.Remove()
	for _, finder := range r.finders {
		if err := finder.Close(); err != nil {
			r.say("%v", err)
		}
	}
}

// A received signal asks the run to end, unless it is one of those that are passed on.
type received struct {
	signal syscall.Signal
	passOn bool
}

// listen delivers signals, and of the endings that come within echoTime only the first.
func listen() (_ <-chan received, stop func()) {
	endings, others := make(chan os.Signal, 8), make(chan os.Signal, 8)
	signal.Notify(endings, keeper.Endings()...)
	notifyOthers(others)
	signals, stopped := make(chan received, 64), make(chan struct{})
	go func() {
		for last := (time.Time{}); ; {
			var next received
			select {
			case <-stopped:
				return
			case other := <-others:
				next.signal, _ = other.(syscall.Signal)
				next.passOn = true
			case ending := <-endings:
				if time.Since(last) < echoTime {
					continue
				}
				next.signal, _ = ending.(syscall.Signal)
				last = time.Now()
			}
			select {
			case signals <- next:
			default:
			}
		}
	}()
	return signals, func() {
		signal.Stop(endings)
		signal.Stop(others)
		close(stopped)
	}
}

// interruptibly runs work while there is no command to pass signals to, and returns the signal that cut it short.
func (r *run) interruptibly(ctx context.Context, work func(context.Context)) (signal syscall.Signal) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	for {
		select {
		case <-done:
			return signal
		case got := <-r.signals:
			if !got.passOn && (got.signal != syscall.SIGHUP || r.ending.step == running) {
				signal = got.signal
				cancel(errors.New("a signal cut the repair short; `stateguard repair` finishes it"))
			}
		}
	}
}
