package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"stateguard/internal/text"
)

// NeedsPerson reports whether the stack will stay as it is until someone acts.
func (s Stack) NeedsPerson() bool { return s.Status == Attention || s.Status == Failed }

// OldestLock is the age of the stack's oldest lock, or zero.
func (s Stack) OldestLock() time.Duration {
	var oldest time.Duration
	for _, lock := range s.Locks {
		oldest = max(oldest, lock.Age())
	}
	return oldest
}

// Headline sums up a stack's findings in one line.
func (s Stack) Headline() string {
	var kinds []string
	counts := map[string]int{}
	add := func(kind, outcome string) {
		if s.Applied && outcome != "" {
			kind += " (" + outcome + ")"
		}
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
	}
	for _, lock := range s.Locks {
		add(fmt.Sprintf("%s lock of %s, %s old", lock.Verdict, lock.Holder, text.Age(lock.Age())), Outcome(lock.Action, true))
	}
	for _, d := range s.Damage {
		add("damage: "+d.Kind, Outcome(d.Action, true))
	}
	for _, p := range s.Pending {
		add(p.Operation+": "+string(p.Verdict), Outcome(p.Action, true))
	}
	for i, kind := range kinds {
		if counts[kind] > 1 {
			kinds[i] = fmt.Sprintf("%s, %d times", kind, counts[kind])
		}
	}
	return cmp.Or(s.Error, strings.Join(kinds, "; "))
}

// WorstFirst returns the stacks that are not clean: by status, then the damaged, then by the age of their locks.
func (r Report) WorstFirst() []Stack {
	stacks := slices.DeleteFunc(slices.Clone(r.Stacks), func(s Stack) bool { return s.Status == Clean })
	slices.SortStableFunc(stacks, func(a, b Stack) int {
		return cmp.Or(
			slices.Index(Statuses, a.Status)-slices.Index(Statuses, b.Status),
			min(len(b.Damage), 1)-min(len(a.Damage), 1),
			cmp.Compare(b.OldestLock(), a.OldestLock()),
		)
	})
	return stacks
}

// Worst is the status of the worst stack.
func (r Report) Worst() Status {
	if r.Error != "" {
		return Failed
	}
	for _, status := range Statuses {
		if r.Count(status) > 0 {
			return status
		}
	}
	return Clean
}
