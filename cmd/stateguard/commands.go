package main

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"stateguard/internal/repair"
	"stateguard/internal/report"
)

const targetHelp = `TARGET is a backend URL as Pulumi spells it; a Pulumi project or backend directory; a Terraform,
CDKTF or Terragrunt directory; a checkpoint or export file; or - for standard input. With none,
it is the current directory, resolved as the deploy tool would.`

func scanCommand() *cli.Command {
	return &cli.Command{
		Name:      "scan",
		Usage:     "report locks, pending operations and damage",
		ArgsUsage: "[TARGET...]",
		Description: "Reads storage only: it needs no keys and no plugins, and writes nothing.\n\n" + targetHelp + `

Examples:
  stateguard scan
  stateguard scan s3://state --stack 'shop/*' --json
  pulumi stack export | stateguard scan -`,
		Flags: slices.Concat(stackFlags(), sweepFlags(), lockFlags(), outputFlags(), exportFlags()),
		Action: reported(func(ctx context.Context, s *session) (report.Report, error) {
			jobs, err := s.jobs(ctx)
			if err != nil {
				return report.Report{}, err
			}
			return s.engine.Scan(ctx, jobs), nil
		}),
	}
}

func repairCommand() *cli.Command {
	return &cli.Command{
		Name:      "repair",
		Usage:     "ask the cloud what became of pending operations, record it, and free dead locks",
		ArgsUsage: "[TARGET...]",
		Description: "Shows a plan. --yes applies it; without that it asks on a terminal, and elsewhere writes nothing.\n" +
			"A backup and a receipt are stored before each write. No cloud resource is ever changed.\n\n" + targetHelp + `

Examples:
  stateguard repair
  stateguard repair --stack shop/prod --exclusive --yes
  stateguard repair s3://state --stale-after 12h --yes
  pulumi stack export | stateguard repair - --yes --output repaired.json`,
		Flags: slices.Concat(stackFlags(), sweepFlags(), lockFlags(), lookupFlags(), outputFlags(), exportFlags(), []cli.Flag{
			yesFlag(),
			listFlag(planning, "adopt", "for one pending create, adopt the resource with that ID: `URN=ID`, or KEY=ID"),
			listFlag(planning, "drop", "forget the pending entry with this `URN` or key"),
			boolFlag(planning, "delete-orphans", "queue each orphan of a repeated create for the next deployment to delete"),
			boolFlag(planning, "restore", "replace a damaged checkpoint with its newest valid copy, which may lack resources"),
			boolFlag(planning, "mend-digest", "make a Terraform state's DynamoDB digest match the stored state"),
			stringFlag(planning, "output", "write a repaired export to `FILE`, or with - to stdout, and leave the input as it is", "o"),
		}),
		Action: reported(func(ctx context.Context, s *session) (report.Report, error) {
			jobs, err := s.jobs(ctx)
			if err == nil {
				err = s.routeOutput(jobs)
			}
			if err != nil {
				return report.Report{}, err
			}
			return s.engine.Repair(ctx, jobs), nil
		}),
	}
}

func unlockCommand() *cli.Command {
	return &cli.Command{
		Name:      "unlock",
		Usage:     "remove one lock on your word",
		ArgsUsage: "[TARGET]",
		Description: `Removes that very lock and nothing else. It refuses a holder that is seen alive, unless --force.
Pending operations stay as they are, for a repair. The exit status is 0 once the lock is gone.

Example:
  stateguard unlock s3://state --stack shop/prod --lock 024dbde1-7c1f-4f0e-9d55-3f6a1c2b8e90`,
		Flags: slices.Concat(stackFlags(), evidenceFlags(), outputFlags(), []cli.Flag{
			stringFlag(planning, "lock", "the lock's `ID`, as scan or the deploy tool shows it"),
			boolFlag(planning, "force", "remove it even though its holder is alive"),
			// Naming the lock is the confirmation, but scripts pass --yes to every command that writes.
			&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Hidden: true},
		}),
		Action: reportedOnOne(func(ctx context.Context, s *session, job repair.Job) (report.Report, error) {
			if s.String("lock") == "" {
				return report.Report{}, errors.New("unlock needs --lock ID; `stateguard scan` shows each lock's ID")
			}
			return s.engine.Unlock(ctx, job, s.String("lock"), s.Bool("force")), nil
		}),
	}
}

func undoCommand() *cli.Command {
	return &cli.Command{
		Name:      "undo",
		Usage:     "put back the state from before the last repair",
		ArgsUsage: "[TARGET]",
		Description: `Restores the exact bytes, and confirms like repair. It refuses if the stack was written since.
Locks that the repair removed do not come back.

Example:
  stateguard undo s3://state --stack shop/prod --yes`,
		Flags: slices.Concat(stackFlags(), lockFlags(), outputFlags(), []cli.Flag{yesFlag()}),
		Action: reportedOnOne(func(ctx context.Context, s *session, job repair.Job) (report.Report, error) {
			return s.engine.Undo(ctx, job), nil
		}),
	}
}

// reportedOnOne is [reported] for a command that does one thing to one stack, and has succeeded once that is done.
func reportedOnOne(work func(context.Context, *session, repair.Job) (report.Report, error)) cli.ActionFunc {
	return reported(func(ctx context.Context, s *session) (report.Report, error) {
		job, err := s.oneJob(ctx)
		if err != nil {
			return report.Report{}, err
		}
		result, err := work(ctx, s, job)
		s.succeeded = err == nil && result.Stacks[0].Applied && result.Stacks[0].Status != report.Failed
		return result, err
	})
}
