package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/receipt"
)

// A change is what a command does to the stored state.
type change struct {
	// content gives the new state. It is nil if the state stays, or if remove is set.
	content  func() ([]byte, error)
	remove   bool
	setAside []backends.Object
	run      receipt.Run
}

// apply carries out a plan under our lock.
func (t *task) apply(ctx context.Context, v view, p plan, lease *backends.Lease) error {
	if !p.changes() && len(v.dead()) == 0 {
		return nil
	}
	c := change{setAside: p.setAside, run: p.run}
	if p.doc != nil {
		c.content = func() ([]byte, error) { return t.state.encode(p.doc) }
		if t.found.Lost {
			p.doc.Compression, c.content = checkpoint.CompressionOfName(t.stateKey(v)), p.doc.Overwrite
		}
	}
	var err error
	if v.State, err = t.commit(ctx, v, c, lease); err != nil {
		return err
	}
	for _, d := range p.mends {
		// Replacing the state has already rewritten what describes it.
		if err = lease.Check(); err == nil {
			err = d.Mend(ctx)
		}
		if err != nil && (p.doc == nil || !errors.Is(err, backends.ErrChanged)) {
			return fmt.Errorf("%s: %w", d.Remedy, err)
		}
		t.row.Applied = true
	}
	return t.free(ctx, v)
}

func (t *task) stateKey(v view) string { return cmp.Or(v.State.Key, t.checkpoints().StateKey()) }

// records opens the stack's ledger. It is nil for a tool in whose storage we keep nothing.
func (t *task) records(ctx context.Context) (_ *receipt.Ledger, err error) {
	if t.ledger == nil && t.checkpoints() != nil {
		t.ledger, err = receipt.Open(ctx, t.checkpoints())
	}
	return t.ledger, err
}

// recorded runs work, which removes locks and leaves the state alone, under a receipt that stays only if it does.
func (t *task) recorded(ctx context.Context, v view, work func() error) error {
	if t.checkpoints() == nil {
		return work()
	}
	if err := backends.CheckDelete(ctx, t.checkpoints().Store(), backends.RecordsFolder+"receipt"); err != nil {
		return err
	}
	if _, err := t.commit(ctx, v, change{run: receipt.Run{Started: v.started(), LastWrite: v.lastWrite}}, nil); err != nil {
		return err
	}
	err := work()
	if !t.row.Applied && refused(err) {
		t.discard(ctx, t.row.Receipt)
	}
	return err
}

// refused reports whether a write is known not to have landed.
func refused(err error) bool {
	return errors.Is(err, backends.ErrChanged) || errors.Is(err, backends.ErrDenied)
}

func (t *task) discard(ctx context.Context, record string) {
	t.row.Receipt = ""
	tidy(ctx, func(ctx context.Context) error { return t.ledger.Discard(ctx, record) })
}

// commit stores backups and a receipt, then makes the change if the state is still that of v. It returns the state as it then is.
func (t *task) commit(ctx context.Context, v view, c change, lease *backends.Lease) (backends.Object, error) {
	ledger, err := t.records(ctx)
	if ledger == nil || err != nil {
		return v.State, err
	}
	r := ledger.New(t.command, t.Info().Name, v.Now)
	r.Run, r.Locks, r.Pending, r.Damage, r.Notes = c.run, t.row.Locks, t.row.Pending, t.row.Damage, t.row.Notes
	if lease != nil {
		t.discardUnapplied(ctx, v)
	}

	data, err := t.prepare(ctx, v, c, &r)
	if err == nil {
		t.row.Receipt, err = ledger.Save(ctx, r, v.State.Key)
	}
	if err == nil && lease != nil {
		err = lease.Check()
	}
	written, began := v.State, err == nil
	if began {
		written, err = t.write(ctx, v, c, data)
	}
	if err != nil {
		// After any other failure the write may have landed, and then the backup matters.
		if !began || refused(err) {
			t.discard(ctx, r.ID)
		}
		return v.State, err
	}
	for _, object := range c.setAside {
		if err := t.checkpoints().Store().Delete(ctx, object); err != nil {
			return written, fmt.Errorf("remove %s: %w", object.Key, err)
		}
		t.row.Applied = true
	}
	tidy(ctx, ledger.Prune)
	return written, nil
}

// tidy does housekeeping, whose failure costs some storage and nothing else.
func tidy(ctx context.Context, work func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), backends.LeaseTerm/2)
	defer cancel()
	if err := work(ctx); err != nil {
		slog.Debug("housekeeping failed", "error", err)
	}
}

// prepare makes and verifies the new content while the old is backed up, and notes both in r.
func (t *task) prepare(ctx context.Context, v view, c change, r *receipt.Receipt) (data []byte, err error) {
	for i, object := range c.setAside {
		backup, err := t.ledger.Back(ctx, *r, "-"+strconv.Itoa(i+1), object)
		if err != nil {
			return nil, err
		}
		r.SetAside = append(r.SetAside, backup)
	}
	if c.content == nil && !c.remove {
		return nil, nil
	}

	write := &receipt.Write{Backup: receipt.Backup{Key: t.stateKey(v)}}
	var steps errgroup.Group
	if v.State.Key != "" {
		old, err := t.load(ctx, v.State)
		if err != nil {
			return nil, err
		}
		steps.Go(func() (err error) {
			write.Backup, err = t.ledger.Back(ctx, *r, "", v.State)
			return err
		})
		steps.Go(func() error {
			write.Before = old.content()
			return nil
		})
	}
	if c.content != nil {
		if data, err = c.content(); err == nil {
			write.After = receipt.Identify(data)
		}
	}
	err = cmp.Or(steps.Wait(), err)
	r.Write = write
	return data, err
}

func (t *task) write(ctx context.Context, v view, c change, data []byte) (written backends.Object, err error) {
	store := t.checkpoints().Store()
	switch {
	case c.remove:
		err = store.Delete(ctx, v.State)
	case c.content == nil:
		return v.State, nil
	case v.State.Key == "":
		written, err = store.Create(ctx, t.stateKey(v), data, t.restoredFrom)
	default:
		written, err = store.Replace(ctx, v.State, data)
	}
	if err != nil {
		return written, fmt.Errorf("write the state: %w", err)
	}
	slog.Debug("wrote state", "stack", t.Info().Name, "key", written.Key, "bytes", len(data))
	t.row.Applied = true
	// What we wrote is no sign of a deployment's life.
	t.watch.last.State = written
	return written, nil
}

// discardUnapplied removes the receipt of an earlier repair that was killed before its write.
func (t *task) discardUnapplied(ctx context.Context, v view) {
	for r, err := range t.ledger.Newest(ctx, time.Time{}) {
		if err == nil && r.Write != nil && r.Write.Version != "" && r.Write.Version == v.State.Version {
			t.discard(ctx, r.ID)
		}
		return
	}
}
