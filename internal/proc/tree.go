package proc

import (
	"syscall"
	"time"
)

// A Tree follows the descendants of one process. One that it has seen stays a member when it is orphaned.
// It is not safe for concurrent use.
type Tree struct {
	root    int
	members map[int]Process
	// strangers never become members, so each is read once and not in every scan.
	strangers map[int]bool
}

// NewTree follows the descendants of root.
func NewTree(root int) *Tree { return &Tree{root: root} }

// Scan returns the live descendants, each after its parent.
func (t *Tree) Scan() []Process {
	pids, err := listPIDs()
	if err != nil {
		// The members must not look dead because the list is unreadable for a moment.
		for pid := range t.members {
			pids = append(pids, pid)
		}
	}
	return t.sort(pids, Find)
}

func (t *Tree) sort(pids []int, find func(int) (Process, bool)) []Process {
	unsorted, strangers := map[int]Process{}, make(map[int]bool, len(t.strangers))
	for _, pid := range pids {
		if pid == t.root {
			continue
		}
		if t.strangers[pid] {
			strangers[pid] = true
		} else if p, found := find(pid); found {
			unsorted[pid] = p
		}
	}

	members := make(map[int]Process, len(t.members))
	var ordered []Process
	var visit func(pid int)
	visit = func(pid int) {
		p, open := unsorted[pid]
		if !open {
			return
		}
		delete(unsorted, pid)
		visit(p.Parent)
		parent, underMember := members[p.Parent]
		switch {
		case p.Parent == t.root, underMember && parent.Birth <= p.Birth, t.members[pid].ID == p.ID:
			members[pid], ordered = p, append(ordered, p)
		case p.Parent == 0 || strangers[p.Parent]:
			strangers[pid] = true
		}
		// Otherwise its parent has just ended, and the next scan shows who took it in.
	}
	for _, pid := range pids {
		visit(pid)
	}
	t.members, t.strangers = members, strangers
	return ordered
}

// Kill ends every descendant, and any that they start meanwhile. It gives up on those that it may not signal.
func (t *Tree) Kill() {
	const patience = 2 * time.Second
	for began := time.Now(); time.Since(began) < patience; time.Sleep(2 * time.Millisecond) {
		left := t.Scan()
		if len(left) == 0 {
			return
		}
		for _, p := range left {
			p.Signal(syscall.SIGKILL)
		}
	}
}
