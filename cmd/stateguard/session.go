package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"stateguard/backends"
	"stateguard/internal/config"
	"stateguard/internal/console"
	"stateguard/internal/repair"
	"stateguard/internal/report"
	"stateguard/internal/target"
	"stateguard/locks"
	"stateguard/pending/plugin"
	"stateguard/pending/rules"
)

// A session is one command's flags, turned into the things that do its work.
type session struct {
	*cli.Context
	engine   *repair.Engine
	finder   *target.Finder
	config   *config.File
	progress *console.Progress
	// out takes the report. It is stderr when stdout is taken by something else.
	out io.Writer
	// succeeded makes the exit status 0, whatever else the report shows.
	succeeded bool
}

// reported runs work until it ends or is interrupted, and publishes its report.
func reported(work func(context.Context, *session) (report.Report, error)) cli.ActionFunc {
	return func(c *cli.Context) error {
		ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		// The first signal lets us release our lock. A second ends the process.
		context.AfterFunc(ctx, stop)

		s, err := newSession(c)
		var result report.Report
		if err == nil {
			result, err = work(ctx, s)
		}
		if err != nil {
			result = report.New(nil)
			result.Error = err.Error()
		}
		if err = errors.Join(err, s.close(), s.publish(context.WithoutCancel(ctx), result)); err != nil || s.succeeded {
			return err
		}
		return exitCode(result.ExitCode())
	}
}

// newSession returns a session that can publish and be closed, even with an error.
func newSession(c *cli.Context) (*session, error) {
	level := slog.LevelWarn
	if c.Bool("verbose") {
		level = slog.LevelDebug
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(c.App.ErrWriter, &slog.HandlerOptions{Level: level})))

	s := &session{
		Context: c, out: c.App.Writer, progress: console.NewProgress(c.App.ErrWriter),
		finder: &target.Finder{Stacks: c.StringSlice("stack"), DynamoDBTable: c.String("dynamodb-table")},
	}
	s.engine = &repair.Engine{
		Yes: c.Bool("yes"), Input: c.App.Reader, RuleFiles: c.StringSlice("rules"),
		Parallelism: int(min(c.Uint("parallel"), 1024)),
		Witnesses:   []repair.Witness{runWitness()},
		Progress:    s.progress.Say, Finished: s.progress.Count,
		LockFlags: s.given("exclusive", "unique-hostname", "stale-after", "pods"),
		PlanFlags: s.given("config", "settle", "call-timeout", "adopt-likely", "delete-orphans", "restore", "mend-digest",
			"rules", "install-plugins", "allow-plugin-source", "output"),
	}
	if operator := console.NewOperator(c.App.Reader, c.App.ErrWriter, s.progress); operator != nil {
		s.engine.Operator = operator
	}
	if dir, err := os.UserCacheDir(); err == nil && !c.Bool("no-cache") {
		s.engine.Cache = &repair.Cache{Dir: filepath.Join(dir, "stateguard", "sweeps"), Build: buildID()}
	}
	return s, s.configure()
}

// configure refuses bad flags and files before any work is done.
func (s *session) configure() (err error) {
	if s.IsSet("stale-after") && duration(s.Context, "stale-after") == 0 {
		return errors.New("--stale-after 0 would call every lock dead; give a duration, or use --exclusive for named stacks")
	}
	if path := s.String("config"); path != "" {
		if s.config, err = config.Load(path); err != nil {
			return err
		}
		s.engine.RuleFiles = slices.Concat(s.config.Rules, s.engine.RuleFiles)
		if !s.IsSet("dynamodb-table") {
			s.finder.DynamoDBTable = s.config.DynamoDBTable
		}
	}
	if len(s.engine.RuleFiles) > 0 {
		if _, err := rules.Load(s.engine.RuleFiles...); err != nil {
			return err
		}
	}
	if s.Bool("install-plugins") {
		s.engine.Install = func(ctx context.Context, spec plugin.Spec) error {
			return plugin.Install(ctx, spec, s.StringSlice("allow-plugin-source"))
		}
	}
	if owned := s.StringSlice("pods"); len(owned) > 0 {
		pods, err := locks.NewPods(owned)
		if err != nil {
			return fmt.Errorf("--pods: %w", err)
		}
		s.engine.Witnesses = append(s.engine.Witnesses, func(ctx context.Context, _ backends.Stack, lock locks.Lock) locks.Judgement {
			return pods.Testify(ctx, lock)
		})
	}
	return nil
}

// given spells those of the flags that were set, so that a suggested command can repeat them.
func (s *session) given(names ...string) []string {
	var args []string
	for _, flag := range s.Command.Flags {
		name := flag.Names()[0]
		if !slices.Contains(names, name) || !s.IsSet(name) {
			continue
		}
		switch flag.(type) {
		case *cli.BoolFlag:
			if s.Bool(name) {
				args = append(args, "--"+name)
			}
		case *cli.StringSliceFlag:
			for _, value := range s.StringSlice(name) {
				args = append(args, "--"+name, backends.Redact(value))
			}
		case *cli.GenericFlag:
			args = append(args, "--"+name, duration(s.Context, name).String())
		default:
			args = append(args, "--"+name, s.String(name))
		}
	}
	return args
}

func (s *session) close() error {
	s.progress.Close()
	return s.finder.Close()
}
