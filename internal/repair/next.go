package repair

import (
	"cmp"
	"path"
	"slices"

	"stateguard/checkpoint"
	"stateguard/internal/report"
	"stateguard/internal/target"
	"stateguard/internal/text"
	"stateguard/locks"
	"stateguard/pending"
)

// Suggestions are for a person, who gains nothing from hundreds.
const (
	entriesAdvised    = 10
	candidatesAdvised = 3
)

func (t *task) suggest(when, command string) {
	if step := (report.Step{When: when, Command: command}); !slices.Contains(t.helpful, step) {
		t.helpful = append(t.helpful, step)
	}
}

func (t *task) commandLine(command string, flags ...string) string {
	line := text.Command(slices.Concat([]string{"stateguard", command}, t.Args(), flags)...)
	if t.File != target.Stdin {
		return line
	}
	// The input is spent, so the command has to fetch it again.
	export := []string{"pulumi", "stack", "export"}
	if t.name != "" {
		export = append(export, "--stack", path.Base(t.name))
	}
	if !slices.Contains(flags, "--output") {
		line += " --output repaired.json"
	}
	return text.Command(export...) + " | " + line
}

// repairCommand repeats what this command needed to reach its verdicts. It vouches for
// nothing once the locks are gone: pasted an hour later, that could hit a live deployment.
func (t *task) repairCommand(apply bool, extra ...string) string {
	flags := slices.Clone(t.engine.PlanFlags)
	if last := t.watch.last; last != nil && len(t.watch.freed) < len(last.Locks) {
		flags = append(flags, t.engine.LockFlags...)
	}
	// Answers that were applied have no entry left to name.
	if !t.row.Applied {
		for _, answer := range t.Policy.Adopt {
			flags = append(flags, "--adopt", answer)
		}
		for _, answer := range t.Policy.Drop {
			flags = append(flags, "--drop", answer)
		}
	}
	if len(extra) != 1 || !slices.Contains(flags, extra[0]) {
		flags = append(flags, extra...)
	}
	if apply {
		flags = append(flags, "--yes")
	}
	return t.commandLine("repair", flags...)
}

// next lists the commands that would take the stack further.
func (t *task) next(row report.Stack) []report.Step {
	if row.Status == report.Clean || row.Status == report.Repaired {
		return nil
	}
	held := slices.DeleteFunc(slices.Clone(row.Locks), func(l report.Lock) bool {
		return l.Verdict == locks.Dead || slices.Contains(t.watch.freed, l.ID)
	})
	switch {
	case len(held) > 0:
		t.helpful = nil
		t.adviseOnLocks(row, held)
	case t.command == "undo" && !row.Applied:
		t.suggest("to put it back", t.commandLine("undo", slices.Concat(t.engine.LockFlags, []string{"--yes"})...))
	case t.command != "repair" && t.found.Lost && t.Stack != nil:
		t.suggest("to see the newest valid copy, and what it lacks", t.repairCommand(false, "--restore"))
	case t.command != "repair":
		if acts(row) && !row.Applied || len(row.Pending) > 0 && !t.found.Frozen {
			t.suggest("to see a plan, which asks before it writes", t.repairCommand(false))
		}
	default:
		t.adviseOnPlan(row)
	}
	return t.helpful
}

func (t *task) adviseOnLocks(row report.Stack, held []report.Lock) {
	again := func(flags ...string) string {
		if t.command == "undo" {
			return t.commandLine("undo", slices.Concat(t.engine.LockFlags, flags)...)
		}
		return t.repairCommand(t.engine.Yes && t.command == "repair", flags...)
	}
	if row.Status == report.Busy {
		t.suggest("to wait for the deployment", again("--wait", "10m"))
	}
	if slices.ContainsFunc(held, func(l report.Lock) bool { return l.Verdict == locks.Live }) {
		return
	}
	const sure = "if you are sure that no deployment of this stack is running"
	if !t.Policy.Exclusive {
		t.suggest(sure, again("--exclusive"))
	}
	for _, lock := range held[:min(len(held), entriesAdvised)] {
		t.suggest("or, if you are sure, to remove only the lock", t.commandLine("unlock", "--lock", lock.ID))
	}
}

func (t *task) adviseOnPlan(row report.Stack) {
	if len(t.unasked) > 0 {
		t.suggest("to ask the cloud again, once the cause is fixed", t.repairCommand(t.engine.Yes))
	}
	if withheld := t.export && remains(row); acts(row) && !row.Applied && !withheld {
		t.suggest("to apply this plan", t.repairCommand(true))
	}
	if t.restorable {
		t.suggest("to restore that copy", t.repairCommand(true, "--restore"))
	}
	advised := 0
	for _, p := range row.Pending {
		// Dropping an entry that the cloud was never asked about is how resources get lost.
		if p.Action != pending.Keep || t.found.Frozen || t.unasked[p.Key] || advised == entriesAdvised {
			continue
		}
		if !slices.ContainsFunc(t.Vanished, func(op checkpoint.Operation) bool { return op.Key == p.Key }) {
			t.adviseOnEntry(p)
			advised++
		}
	}
}

func (t *task) adviseOnEntry(p report.Pending) {
	adopt := func(id string) {
		t.suggest("if "+id+" is this stack's "+p.Resource(), t.repairCommand(true, "--adopt", p.Key+"="+id))
	}
	drop := t.repairCommand(true, "--drop", p.Key)
	switch {
	case p.Verdict == pending.Likely:
		adopt(p.ID)
	case p.Verdict == pending.Foreign:
		t.suggest("to leave "+cmp.Or(p.ID, "it")+" to its owner, and forget the entry", drop)
	case p.Verdict == pending.Orphan:
		t.suggest("to have the next `pulumi up` delete the orphans", t.repairCommand(true, "--delete-orphans"))
		t.suggest("to deal with "+p.ID+" yourself, and forget the entry", drop)
	case p.Operation != checkpoint.Creating && p.Operation != checkpoint.Importing:
		t.suggest("to leave "+p.Resource()+" to `pulumi refresh`", drop)
	default:
		for _, id := range p.Candidates[:min(len(p.Candidates), candidatesAdvised)] {
			adopt(id)
		}
		t.suggest("if you have checked that "+p.Resource()+" was not created (if it was, use --adopt "+p.Key+"=ID)", drop)
	}
}
