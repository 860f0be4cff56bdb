package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"stateguard/backends"
	"stateguard/internal/console"
	"stateguard/internal/receipt"
	"stateguard/internal/report"
)

func historyCommand() *cli.Command {
	return &cli.Command{
		Name:      "history",
		Usage:     "list a stack's past repairs: who, when, what and why",
		ArgsUsage: "[TARGET]",
		Description: fmt.Sprintf(`Reads the receipts in the backend, newest first. The last %d are kept.

Example:
  stateguard history s3://state --stack shop/prod`, receipt.Kept),
		Flags: slices.Concat(stackFlags(), outputFlags()),
		Action: func(c *cli.Context) error {
			s, err := newSession(c)
			if err == nil {
				err = s.history()
			}
			return errors.Join(err, s.close())
		},
	}
}

func (s *session) history() error {
	ctx := s.Context.Context
	job, err := s.oneJob(ctx)
	if err = errors.Join(err, job.Err); err != nil {
		return err
	}
	stack, ok := job.Stack.(backends.CheckpointStack)
	if !ok {
		return fmt.Errorf("stateguard keeps no receipts in a %s backend; keep the output of --json instead", job.Info().Tool)
	}
	ledger, err := receipt.Open(ctx, stack)
	if err != nil {
		return err
	}
	history := receipt.History{Version: 1, Stack: job.Info().Name, Receipts: []receipt.Receipt{}}
	var unreadable error
	for r, err := range ledger.Newest(ctx, time.Time{}) {
		if unreadable = errors.Join(unreadable, err); err == nil {
			history.Receipts = append(history.Receipts, r)
		}
	}
	if s.Bool("json") {
		return errors.Join(report.WriteJSON(s.out, history), unreadable)
	}
	_, err = fmt.Fprint(s.out, history.Text(report.Text{Colour: console.HasColour(s.out)}))
	return errors.Join(err, unreadable)
}
