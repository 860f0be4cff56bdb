package repair

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"stateguard/internal/report"
	"stateguard/internal/text"
	"stateguard/locks"
	"stateguard/pending"
)

// describe is the row of a stack before the cloud is asked.
func (t *task) describe(v view, found findings) report.Stack {
	row := report.Stack{Pending: slices.Clone(found.Pending), Damage: slices.Clone(found.Damage)}
	t.helpful, t.found = nil, found
	for _, d := range found.beside {
		damage := report.Damage{Kind: d.Kind, Reason: d.Reason, Remedy: d.Remedy, Action: report.Keep}
		if t.willMend(d) {
			damage.Action = report.Mend
		} else if d.Mend != nil {
			t.suggest("to "+d.Remedy, t.repairCommand(true, "--"+d.Flag))
		}
		for _, command := range d.Commands {
			t.suggest("for the "+d.Kind, text.Command(command...))
		}
		row.Damage = append(row.Damage, damage)
	}
	if v.blocked() {
		for i := range row.Damage {
			row.Damage[i] = kept(row.Damage[i])
		}
	}
	for i := range row.Pending {
		if v.blocked() {
			row.Pending[i].Reason = "not looked up while the stack is locked"
		} else if found.Frozen {
			row.Pending[i].Reason = "not looked up, because the state cannot be written as it is"
		}
	}
	for i, lock := range v.Locks {
		describeLock(&row, v, lock, v.verdicts[i])
	}
	return row
}

func describeLock(row *report.Stack, v view, lock locks.Lock, verdict locks.Judgement) {
	action := report.Keep
	if slices.ContainsFunc(v.dead(), lock.Same) {
		action = report.Remove
	}
	entry := report.Lock{
		ID: lock.ID, Holder: lock.Holder(), PID: lock.PID, Operation: lock.Operation, Since: cmp.Or(lock.Since, lock.Stored).UTC(),
		Job: verdict.Job, Verdict: verdict.Verdict, Reason: verdict.Reason, Action: action,
	}
	// A lease is rewritten as it is renewed, so its stored time is not its age.
	if taken := cmp.Or(lock.Stored, lock.Since); lock.Lease > 0 {
		entry.AgeSeconds = int64(max(v.Now.Sub(lock.Since), 0) / time.Second)
	} else if !taken.IsZero() {
		entry.AgeSeconds = int64(max(v.Now.Sub(taken), 0) / time.Second)
	}
	row.Locks = append(row.Locks, entry)

	if lock.Warning != "" && verdict.Verdict == locks.Dead && !slices.Contains(row.Notes, lock.Warning) {
		row.Notes = append(row.Notes, lock.Warning)
	}
	// A .tmp file may be a lock in the moment of being written.
	if lock.Unreadable != "" && !strings.HasSuffix(lock.ID, ".tmp") {
		damage := report.Damage{Kind: kindLock, Reason: lock.ID + " still blocks the stack: " + lock.Unreadable, Action: report.Keep}
		if action == report.Remove {
			damage.Action, damage.Remedy = report.Mend, "remove the lock"
		}
		row.Damage = append(row.Damage, damage)
	}
}

// proposal is the row as a plan to put to the operator.
func (t *task) proposal() report.Stack {
	row, info := t.row, t.Info()
	row.Name, row.Tool, row.Backend = cmp.Or(t.name, info.Name), info.Tool, info.Backend
	row.Named, row.Status = t.Named, report.Attention
	return row
}

// finish completes the row.
func (t *task) finish(err error) report.Stack {
	row := t.proposal()
	for i, lock := range row.Locks {
		if row.Applied && !slices.Contains(t.watch.freed, lock.ID) {
			row.Locks[i].Action = report.Keep
		}
	}
	if err != nil {
		row.Status, row.Error = report.Failed, err.Error()
		for i, p := range row.Pending {
			if p.Reason == notLookedUp {
				row.Pending[i].Reason = "not looked up, because of the error"
			}
		}
		return row
	}
	row.Status = t.status(row)
	row.Next = t.next(row)
	if slices.ContainsFunc(row.Locks, func(l report.Lock) bool { return l.Verdict == locks.Unproven && l.Action == report.Keep }) {
		row.Notes = append(row.Notes, "a deployment started through `stateguard run -- COMMAND` leaves proof of its death")
	}
	return row
}

func (t *task) status(row report.Stack) report.Status {
	var held []locks.Judgement
	for i, lock := range row.Locks {
		if lock.Verdict != locks.Dead && !slices.Contains(t.watch.freed, lock.ID) {
			held = append(held, t.watch.last.verdicts[i])
		}
	}
	switch {
	case slices.ContainsFunc(held, func(j locks.Judgement) bool { return j.Verdict == locks.Live }):
		return report.Busy
	case len(row.Damage) == 0 && slices.ContainsFunc(held, func(j locks.Judgement) bool { return j.Recent }):
		return report.Busy
	case row.Applied && !remains(row):
		return report.Repaired
	case len(row.Locks)+len(row.Pending)+len(row.Damage) == 0 && !t.planned:
		return report.Clean
	}
	return report.Attention
}

// remains reports whether anything is left once the row's actions are carried out.
func remains(row report.Stack) bool {
	return slices.ContainsFunc(row.Locks, func(l report.Lock) bool { return l.Action == report.Keep }) ||
		slices.ContainsFunc(row.Pending, func(p report.Pending) bool { return p.Action == pending.Keep }) ||
		slices.ContainsFunc(row.Damage, func(d report.Damage) bool { return d.Action == report.Keep })
}

// acts reports whether the row has an action that changes something.
func acts(row report.Stack) bool {
	return slices.ContainsFunc(row.Locks, func(l report.Lock) bool { return l.Action != report.Keep }) ||
		slices.ContainsFunc(row.Pending, func(p report.Pending) bool { return p.Action != pending.Keep }) ||
		slices.ContainsFunc(row.Damage, func(d report.Damage) bool { return d.Action != report.Keep })
}
