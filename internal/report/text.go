package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"stateguard/internal/text"
	"stateguard/locks"
	"stateguard/pending"
)

const (
	// listCleanUpTo is the most stacks for which the clean ones get a line each.
	listCleanUpTo = 20
	// rowsPerKind keeps one badly broken stack from scrolling the others away.
	rowsPerKind = 50
	longReason  = 80
)

// A Text renders reports for a terminal or a log.
type Text struct {
	Colour bool
}

type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
)

// paint is the one way by which a value reaches the output, so that none can act on the terminal.
func (t Text) paint(s style, value string) string {
	if value = text.Printable(value); t.Colour && s != "" {
		return "\x1b[" + string(s) + "m" + value + "\x1b[0m"
	}
	return value
}

// Write renders the stacks that have something to say, and the totals of a sweep.
func (t Text) Write(w io.Writer, r Report) error {
	out := bufio.NewWriter(w)
	// A blank line sets apart each stack that takes more than one line.
	wrote, wasLong := false, false
	add := func(part string, long bool) {
		if wrote && (long || wasLong) {
			fmt.Fprintln(out)
		}
		fmt.Fprint(out, part)
		wrote, wasLong = true, long
	}
	for _, stack := range r.Stacks {
		if long := stack.Status != Clean || len(stack.Notes) > 0; long || len(r.Stacks) <= listCleanUpTo {
			add(t.Stack(stack), long)
		}
	}
	if len(r.Stacks) != 1 && r.Error == "" {
		add(t.paint(bold, r.Totals())+"\n", true)
	}
	return out.Flush()
}

// Totals is one line such as "3 stacks: 1 attention, 2 clean".
func (r Report) Totals() string {
	var parts []string
	for _, status := range Statuses {
		if count := r.Count(status); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, status))
		}
	}
	return strings.TrimSuffix(text.Count(len(r.Stacks), "stack")+": "+strings.Join(parts, ", "), ": ")
}

// Stack renders one stack.
func (t Text) Stack(s Stack) string {
	b := &block{paint: t.paint, applied: s.Applied}
	statusStyle := map[Status]style{Failed: red, Attention: red, Busy: yellow, Repaired: green, Clean: green}[s.Status]
	fmt.Fprintf(b, "%s  %s", t.paint(bold, s.Name), t.paint(statusStyle, string(s.Status)))
	if s.Backend != s.Name {
		fmt.Fprint(b, "  ", t.paint(faint, s.Backend))
	}
	fmt.Fprintln(b)
	if s.Error != "" {
		b.labelled("error", s.Error)
	}
	each(b, s.Locks, b.lock)
	each(b, s.Damage, b.damage)
	each(b, s.Pending, b.pending)
	for _, note := range s.Notes {
		b.labelled("note", note)
	}
	for i, step := range s.Next {
		if i == 0 || step.When != s.Next[i-1].When {
			b.labelled("next", step.When+":")
		}
		b.detail(bold, "  "+step.Command)
	}
	return b.String()
}

// Pending renders one pending operation as part of a plan.
func (t Text) Pending(p Pending) string {
	b := &block{paint: t.paint}
	b.pending(p)
	return b.String()
}

type block struct {
	strings.Builder
	paint                func(style, string) string
	applied              bool
	lastReason, lastHint string
}

func each[T any](b *block, rows []T, render func(T)) {
	for _, row := range rows[:min(len(rows), rowsPerKind)] {
		render(row)
	}
	if len(rows) > rowsPerKind {
		b.detail(faint, fmt.Sprintf("and %d more; --json lists them all", len(rows)-rowsPerKind))
	}
}

func (b *block) labelled(label, value string) {
	lines := strings.Split(value, "\n")
	if label != "error" { // Only joined errors have lines of their own.
		lines = []string{value}
	}
	fmt.Fprintf(b, "  %s %s\n", b.paint(faint, fmt.Sprintf("%-9s", label)), b.paint("", lines[0]))
	for _, line := range lines[1:] {
		b.detail("", line)
	}
}

func (b *block) detail(s style, value string) {
	if value != "" {
		fmt.Fprintf(b, "%12s%s\n", "", b.paint(s, value))
	}
}

func (b *block) verdict(settled bool, verdict, reason string) {
	// A provider's error can run to several lines, and is often the same for every entry.
	if reason == b.lastReason && !settled && len(reason) > longReason {
		reason = "for the same reason"
	} else {
		b.lastReason = reason
	}
	s := yellow
	if settled {
		s = green
	}
	fmt.Fprintf(b, "%12s%s: %s\n", "", b.paint(s, verdict), b.paint("", reason))
}

// Outcome words an action as done or as planned. It is empty for one that changes nothing.
func Outcome[A Action | pending.Action](action A, applied bool) string {
	words := map[string][2]string{
		string(Remove):              {"would remove it", "removed"},
		string(Mend):                {"would mend it", "mended"},
		string(Restore):             {"would restore it", "restored"},
		string(pending.Adopt):       {"would adopt it", "adopted"},
		string(pending.Drop):        {"would drop the entry", "dropped the entry"},
		string(pending.Refresh):     {"would bring the state in line", "brought the state in line"},
		string(pending.QueueDelete): {"would queue it for Pulumi to delete", "queued for Pulumi to delete"},
	}[string(action)]
	if applied {
		return words[1]
	}
	return words[0]
}

func (b *block) outcome(words, extra string) {
	if words != "" {
		b.detail(bold, "-> "+words+extra)
	}
}

func (b *block) lock(l Lock) {
	line := l.ID + ", held by " + l.Holder
	if l.PID != 0 {
		line += fmt.Sprintf(" (pid %d)", l.PID)
	}
	line += " for " + text.Age(l.Age())
	if l.Operation != "" {
		line += ", for " + l.Operation
	}
	b.labelled("lock", line)
	b.detail("", l.Job)
	b.verdict(l.Verdict == locks.Dead, string(l.Verdict), l.Reason)
	b.outcome(Outcome(l.Action, b.applied), "")
}

func (b *block) damage(d Damage) {
	b.labelled("damage", strings.TrimSuffix(d.Kind+": "+d.URN, ": "))
	b.detail("", d.Reason)
	switch {
	case d.Action == Keep:
		b.detail("", d.Remedy)
	case d.Remedy != "":
		b.outcome(Outcome(d.Action, b.applied), ": "+d.Remedy)
	default:
		b.outcome(Outcome(d.Action, b.applied), "")
	}
}

func (b *block) pending(p Pending) {
	if p.Action == pending.Keep {
		b.labelled(p.Operation, p.Resource()+" (key "+p.Key+")")
	} else {
		b.labelled(p.Operation, p.Resource())
	}
	b.verdict(p.Action != pending.Keep, string(p.Verdict), p.Reason)
	if p.ID != "" && !strings.Contains(p.Reason, p.ID) {
		b.detail("", "id: "+p.ID)
	}
	if len(p.Candidates) > 1 || len(p.Candidates) == 1 && p.Candidates[0] != p.ID {
		b.detail("", "candidates: "+strings.Join(p.Candidates, ", "))
	}
	if p.Hint != b.lastHint {
		b.detail("", p.Hint)
	}
	b.lastHint = p.Hint
	b.outcome(Outcome(p.Action, b.applied), "")
}
