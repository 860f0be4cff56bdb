package repair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/receipt"
	"stateguard/internal/report"
	"stateguard/internal/text"
)

var errAlreadyUndone = errors.New("the last repair is already undone")

// Undo puts back the exact bytes from before the last repair, unless the stack was written since.
func (e *Engine) Undo(ctx context.Context, job Job) report.Report {
	return e.each(ctx, []Job{job}, "undo", (*task).undo)
}

func (t *task) undo(ctx context.Context) error {
	if t.checkpoints() == nil {
		return fmt.Errorf("stateguard never rewrites a %s state, so there is nothing to undo", t.Info().Tool)
	}
	v, err := t.await(ctx)
	if err != nil {
		return err
	}
	if t.row = t.describe(v, findings{}); v.blocked() {
		return nil
	}

	last, err := t.lastRepair(ctx, v)
	if errors.Is(err, errAlreadyUndone) {
		t.row.Notes = append(t.row.Notes, err.Error())
		return t.freeOnly(ctx, v)
	} else if err != nil {
		return err
	}
	c, err := t.reversal(ctx, last)
	if err != nil {
		return err
	}
	t.planned = true
	t.row.Notes = []string{fmt.Sprintf("undo of the repair by %s, %s ago (receipt %s)", last.By, text.Age(v.Now.Sub(last.Time)), last.ID)}
	for _, p := range last.Pending {
		if outcome := report.Outcome(p.Action, true); outcome != "" {
			t.row.Notes = append(t.row.Notes, fmt.Sprintf("pending again after it: %s (%s then)", p.Resource(), outcome))
		}
	}
	for _, d := range last.Damage {
		if d.Action != report.Keep && d.Kind != kindLock {
			t.row.Notes = append(t.row.Notes, "damaged again after it: "+d.Reason)
		}
	}
	if confirmed, err := t.confirm(ctx); !confirmed {
		return err
	}
	return stale(t.underLock(ctx, v, func(ctx context.Context, lease *backends.Lease) error {
		if v.State, err = t.commit(ctx, v, c, lease); err != nil {
			return err
		}
		return t.free(ctx, v)
	}))
}

// lastRepair finds the last receipt whose write landed, and checks that the state is still what it wrote.
func (t *task) lastRepair(ctx context.Context, v view) (receipt.Receipt, error) {
	var current receipt.Content
	if v.State.Key != "" {
		s, err := t.load(ctx, v.State)
		if err != nil {
			return receipt.Receipt{}, err
		}
		current = s.content()
	}
	ledger, err := t.records(ctx)
	if err != nil {
		return receipt.Receipt{}, err
	}
	for r, err := range ledger.Newest(ctx, time.Time{}) {
		switch {
		case err != nil:
			return r, err
		case r.Write == nil || r.Write.Before == current:
			// It wrote nothing, or was killed before it did.
		case r.Write.After != current || r.Write.Key != t.stateKey(v):
			return r, fmt.Errorf("the stack was written since the %s of %s, and an undo would lose that; the state from before it is in %s",
				r.Command, r.Time.Format(time.RFC3339), ledger.Key(r.Write.File))
		case r.Command == "undo":
			return r, errAlreadyUndone
		default:
			return r, nil
		}
	}
	return receipt.Receipt{}, errors.New("no repair of this stack has rewritten its state, so there is nothing to undo")
}

// reversal reads a repair's backup, and checks it against the receipt.
func (t *task) reversal(ctx context.Context, r receipt.Receipt) (change, error) {
	if r.Write.File == "" {
		return change{remove: true, run: r.Run}, nil
	}
	key := t.ledger.Key(r.Write.File)
	data, _, err := backends.Read(ctx, t.checkpoints().Store(), key, checkpoint.MaxSize)
	if err != nil {
		return change{}, fmt.Errorf("read the backup: %w", err)
	}
	if receipt.Identify(data) != r.Write.Before {
		return change{}, fmt.Errorf("the backup %s is not what was stored there, so it was not put back", key)
	}
	return change{content: func() ([]byte, error) { return data, nil }, run: r.Run}, nil
}
