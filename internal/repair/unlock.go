package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stateguard/internal/report"
	"stateguard/locks"
)

// Unlock removes one lock on the operator's word. A holder that is seen alive keeps it, unless force is set.
func (e *Engine) Unlock(ctx context.Context, job Job, id string, force bool) report.Report {
	return e.each(ctx, []Job{job}, "unlock", func(t *task, ctx context.Context) error { return t.unlock(ctx, id, force) })
}

func (t *task) unlock(ctx context.Context, id string, force bool) error {
	v, err := t.look(ctx)
	if err != nil {
		return err
	}
	// The state is read only to say what else is wrong, and to note its entries for a later repair.
	found, err := t.examine(ctx, v.Observation)
	t.row = t.describe(v, found)
	if err != nil {
		t.row.Notes = append(t.row.Notes, "the state was not checked: "+err.Error())
	}
	for i := range t.row.Locks {
		t.row.Locks[i].Action = report.Keep
	}
	for i := range t.row.Damage {
		t.row.Damage[i] = kept(t.row.Damage[i])
	}

	at := slices.IndexFunc(v.Locks, func(lock locks.Lock) bool { return lock.ID == id || lock.ID+".json" == id })
	switch {
	case len(v.Locks) == 0:
		t.row.Notes = append(t.row.Notes, "the stack has no lock")
		return nil
	case at < 0:
		return fmt.Errorf("the stack has no lock %s; give --lock the ID of one that it has", id)
	case v.verdicts[at].Verdict == locks.Live && !force:
		t.row.Notes = append(t.row.Notes,
			"its holder is alive, and would go on writing beside the next deployment; stop it, or pass --force")
		return nil
	}

	lock, row := v.Locks[at], &t.row.Locks[at]
	row.Action = report.Remove
	if row.Verdict != locks.Dead {
		row.Reason += "; it goes on the operator's word"
	}
	if lock.Warning != "" && !slices.Contains(t.row.Notes, lock.Warning) {
		t.row.Notes = append(t.row.Notes, lock.Warning)
	}
	for i, d := range t.row.Damage {
		if d.Kind == kindLock && strings.HasPrefix(d.Reason, lock.ID+" ") {
			t.row.Damage[i].Action = report.Mend
		}
	}
	for i := range t.row.Pending {
		t.row.Pending[i].Reason = notLookedUp
	}
	return t.recorded(ctx, v, func() error { return t.remove(ctx, lock) })
}
