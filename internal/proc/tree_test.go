package proc

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A table is a made-up list of processes.
type table map[int]Process

func (t table) add(pid, parent int, birth int64) {
	t[pid] = Process{ID: ID{pid, birth}, Parent: parent}
}

func (t table) scan(tree *Tree) (pids []int) {
	find := func(pid int) (Process, bool) {
		p, found := t[pid]
		return p, found
	}
	for _, p := range tree.sort(slices.Sorted(maps.Keys(t)), find) {
		pids = append(pids, p.PID)
	}
	return pids
}

func TestTreeKeepsOrphansAndNotTheirPIDs(t *testing.T) {
	processes, tree := table{}, NewTree(10)
	expect := func(when string, want ...int) {
		t.Helper()
		if diff := cmp.Diff(want, processes.scan(tree)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", when, diff)
		}
	}
	processes.add(1, 0, 0)
	processes.add(10, 1, 1)
	processes.add(11, 1, 2)
	processes.add(30, 10, 3)
	processes.add(5, 30, 4)
	expect("after the PIDs wrapped around", 30, 5)

	delete(processes, 30)
	processes.add(5, 1, 4)
	expect("after its parent ended", 5)

	processes.add(5, 1, 9)
	expect("after a stranger got its PID")
}

func TestTreeFindsExactlyTheDescendants(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		pids := random.Perm(40)
		root, processes, beneath := pids[random.IntN(5)]+1, table{}, map[int]bool{}
		tree := NewTree(root)
		for i, pid := range pids {
			parent := 0
			if i > 0 {
				parent = pids[random.IntN(i)] + 1
			}
			processes.add(pid+1, parent, int64(i))
			if parent == root || beneath[parent] {
				beneath[pid+1] = true
			}
			got := processes.scan(tree)
			for at, pid := range got {
				if parent := processes[pid].Parent; parent != root && !slices.Contains(got[:at], parent) {
					t.Fatalf("seed %d: %d comes before its parent in %v", seed, pid, got)
				}
			}
			if diff := cmp.Diff(slices.Sorted(maps.Keys(beneath)), slices.Sorted(slices.Values(got))); diff != "" {
				t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
			}
		}
	}
}

func TestAnIDIsOneProcess(t *testing.T) {
	self := Self()
	if p, _ := Find(self.PID); !self.Alive() || p.Parent != os.Getppid() {
		t.Errorf("this process is %+v, and alive is %t", p, self.Alive())
	}
	if self.Birth--; self.Alive() {
		t.Error("an earlier process with this PID counts as alive")
	}
}
