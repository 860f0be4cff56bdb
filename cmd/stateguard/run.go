package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"stateguard/internal/config"
	"stateguard/internal/console"
	"stateguard/internal/heartbeat"
	"stateguard/internal/repair"
	"stateguard/internal/report"
	"stateguard/internal/supervise"
	"stateguard/internal/text"
)

const (
	supervising  = "While the command runs:"
	defaultGrace = 2 * time.Minute
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "supervise a deployment, and repair what it leaves behind",
		ArgsUsage: "-- COMMAND...",
		Description: `COMMAND is pulumi, terraform, tofu, terragrunt or cdktf, or any program that starts them, such as one
that uses Pulumi's Automation API. On a signal, each engine is interrupted once while the program
stays alive. Afterwards the stacks that the run locked are repaired, and no others.

Before a deployment starts, its stack is settled as by ` + "`repair --yes`" + `; the flags about locks apply then.
Reports go to stderr, and a clean run prints nothing. The exit status is the command's.

Examples:
  stateguard run -- pulumi up --yes
  stateguard run --grace 25s -- node deploy.js
  stateguard run -- cdktf deploy '*' --auto-approve`,
		Flags: slices.Concat(stackFlags(), lockFlags(), lookupFlags(), exportFlags(), []cli.Flag{
			durationFlag(supervising, "grace", "let a signalled deployment wind down for `DURATION` before insisting", defaultGrace),
			boolFlag(supervising, "signal-host", "pass a signal to the command alone, which cancels its deployments itself"),
			durationFlag(supervising, "heartbeat-timeout", "let other machines count the run as dead after `DURATION` with no heartbeat",
				time.Duration(heartbeat.DefaultTimeout)),
			boolFlag(planning, "allow-pending", "deploy even over a pending create that could not be settled, at the risk of a duplicate"),
			boolFlag(reporting, "json", "write one JSON document to stderr at the end, in place of text"),
			boolFlag(reporting, "verbose", "log each step to stderr"),
			// A run repairs unasked, but scripts pass --yes to every command that writes.
			&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Hidden: true},
		}),
		Action: runSupervised,
	}
}

func runSupervised(c *cli.Context) error {
	s, err := newSession(c)
	outcome := supervise.Outcome{Code: report.ExitError}
	if err == nil {
		err = checkRunFlags(c)
	}
	if err == nil {
		outcome, err = supervise.Run(c.Context, s.supervision())
	}
	result := report.New(outcome.Report.Stacks)
	if err != nil {
		result.Error = err.Error()
	}
	// Not even a report that cannot be delivered changes the command's exit code.
	if err = errors.Join(err, s.close(), s.export(context.WithoutCancel(c.Context), result)); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(c.App.ErrWriter, "stateguard:", text.Printable(line))
		}
	}
	if c.Bool("json") {
		_ = report.WriteJSON(c.App.ErrWriter, result) // There is nowhere left to complain.
	}
	return exitCode(outcome.Code)
}

func checkRunFlags(c *cli.Context) error {
	if c.Args().First() == "" {
		return errors.New("run needs a command, as in `stateguard run -- pulumi up`")
	}
	if timeout := heartbeat.Timeout(duration(c, "heartbeat-timeout")); timeout < heartbeat.MinTimeout || timeout > heartbeat.MaxTimeout {
		return fmt.Errorf("--heartbeat-timeout must be between %s and %s",
			text.Age(time.Duration(heartbeat.MinTimeout)), text.Age(time.Duration(heartbeat.MaxTimeout)))
	}
	return nil
}

func (s *session) supervision() supervise.Options {
	// Standard input is the command's, so there is no one to ask.
	s.engine.Yes, s.engine.Operator, s.engine.Cache = true, nil, nil
	return supervise.Options{
		Command: s.Args().Slice(), Grace: duration(s.Context, "grace"), SignalHost: s.Bool("signal-host"),
		AllowPending: s.Bool("allow-pending"), Heartbeat: heartbeat.Timeout(duration(s.Context, "heartbeat-timeout")),
		Stacks: s.finder.Stacks, DynamoDBTable: s.finder.DynamoDBTable, Exclusive: s.Bool("exclusive"), CheckScope: s.checkScope,
		Engine: s.engine, Stderr: s.App.ErrWriter,
		Policy: s.policy(config.Policy{}),
		Show: func(result report.Report) {
			if !s.Bool("json") {
				_ = report.Text{Colour: console.HasColour(s.App.ErrWriter)}.Write(s.App.ErrWriter, result) // The deployment matters more.
			}
		},
	}
}

// runWitness tells every command what supervised runs have recorded about a lock.
func runWitness() repair.Witness { return heartbeat.NewWitness().Testify }

// helperMain is this program's work when a run has started it as its keeper or as CDKTF's Terraform.
func helperMain(args []string) (code int, handled bool) { return supervise.HelperMain(args) }
