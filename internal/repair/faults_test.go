package repair_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/repair"
	"stateguard/internal/report"
)

type fault string

const (
	fails      fault = "fails once"
	replyLost  fault = "is applied, but its reply is lost"
	killBefore fault = "is killed before it"
	killAfter  fault = "is killed after it"
	diskFull   fault = "finds the disk full from then on"
)

var errInjected = errors.New("injected fault")

// A faultyStore lets one fault happen at one operation. Killed, it does nothing more.
type faultyStore struct {
	backends.Store
	fault fault
	at    int64
	count atomic.Int64
	// skew moves the clock on, as waiting for a lease would.
	skew time.Duration
}

func (s *faultyStore) do(grows bool, operation func() error) error {
	n := s.count.Add(1)
	switch {
	case s.fault == "" || n < s.at:
	case s.fault == diskFull && grows:
		return syscall.ENOSPC
	case n == s.at && (s.fault == replyLost || s.fault == killAfter):
		_ = operation()
		return errInjected
	case n == s.at && s.fault == fails || s.fault == killBefore || s.fault == killAfter:
		return errInjected
	}
	return operation()
}

func through[T any](s *faultyStore, grows bool, operation func() (T, error)) (result T, err error) {
	err = s.do(grows, func() (err error) {
		result, err = operation()
		return err
	})
	if errors.Is(err, errInjected) {
		return *new(T), err
	}
	return result, err
}

func (s *faultyStore) Now(context.Context) (time.Time, error) {
	return through(s, false, func() (time.Time, error) { return time.Now().Add(s.skew), nil })
}

func (s *faultyStore) Children(ctx context.Context, folder, prefix string) (objects []backends.Object, folders []string, err error) {
	objects, err = through(s, false, func() (objects []backends.Object, err error) {
		objects, folders, err = s.Store.Children(ctx, folder, prefix)
		return objects, err
	})
	return objects, folders, err
}

func (s *faultyStore) Revisions(ctx context.Context, key string) ([]backends.Object, error) {
	return through(s, false, func() ([]backends.Object, error) { return s.Store.Revisions(ctx, key) })
}

func (s *faultyStore) Stat(ctx context.Context, key string) (backends.Object, error) {
	return through(s, false, func() (backends.Object, error) { return s.Store.Stat(ctx, key) })
}

func (s *faultyStore) Open(ctx context.Context, key, revision string) (io.ReadCloser, backends.Object, error) {
	if err := s.do(false, func() error { return nil }); err != nil {
		return nil, backends.Object{}, err
	}
	return s.Store.Open(ctx, key, revision)
}

func (s *faultyStore) Create(ctx context.Context, key string, data []byte, like string) (backends.Object, error) {
	return through(s, true, func() (backends.Object, error) { return s.Store.Create(ctx, key, data, like) })
}

func (s *faultyStore) Copy(ctx context.Context, from backends.Object, key string) error {
	return s.do(true, func() error { return s.Store.Copy(ctx, from, key) })
}

func (s *faultyStore) Replace(ctx context.Context, old backends.Object, data []byte) (backends.Object, error) {
	return through(s, true, func() (backends.Object, error) { return s.Store.Replace(ctx, old, data) })
}

func (s *faultyStore) Delete(ctx context.Context, old backends.Object) error {
	return s.do(false, func() error { return s.Store.Delete(ctx, old) })
}

func (s *faultyStore) wrap(store backends.Store) backends.Store {
	s.Store = store
	return s
}

// A scenario sets up a stack in need of repair, with its checkpoint under key.
type scenario func(w *world, random *rand.Rand, key string)

var scenarios = map[string]scenario{
	"a crash": func(w *world, random *rand.Rand, key string) {
		w.store(key, crashed(random))
		w.write(key+".attrs", []byte(`{"user.content_ty`))
		w.deadLock()
	},
	"disorder and a stray variant": func(w *world, random *rand.Rand, key string) {
		stack := crashed(random)
		other := map[bool]string{true: stateKey + ".gz", false: stateKey}[key == stateKey]
		w.store(other, stack)
		slices.Reverse(stack.Resources)
		w.store(key, stack)
		w.check(os.Chtimes(filepath.Join(w.dir, other), time.Time{}, weekAgo().Add(-time.Hour)))
	},
	"a truncated state": func(w *world, random *rand.Rand, key string) {
		w.store(key+".bak", crashed(random))
		w.write(key, []byte(w.files(".pulumi/stacks")[key+".bak"][:200]))
		w.deadLock()
		w.policy.Restore = true
	},
	"a missing state": func(w *world, random *rand.Rand, key string) {
		w.store(".pulumi/history/shop/dev/dev-1.checkpoint.json"+string(checkpoint.CompressionOfName(key)), crashed(random))
		w.deadLock()
		w.policy.Restore = true
	},
}

// states are the files that Pulumi could read as the stack's checkpoint.
func (w *world) states() map[string]string {
	files := w.files(".pulumi/stacks")
	maps.DeleteFunc(files, func(key, _ string) bool { return key != stateKey+string(checkpoint.CompressionOfName(key)) })
	return files
}

// requireNothingLost checks that each file is as it was or as it should be, and that what is gone has a backup.
func (w *world) requireNothingLost(before, after map[string]string) {
	w.Helper()
	now, backups := w.states(), slices.Collect(maps.Values(w.files(".pulumi/stateguard")))
	for key, content := range now {
		if content != before[key] && content != after[key] {
			w.Fatalf("%s is neither the old state nor the new:\n%s", key, content)
		}
	}
	for key, content := range before {
		if _, stays := after[key]; stays && now[key] == "" || now[key] != content && !slices.Contains(backups, content) {
			w.Fatalf("%s is lost", key)
		}
	}
}

func TestEveryFaultLeavesTheOldStateOrTheNew(t *testing.T) {
	var injected atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d faults injected", injected.Load()); injected.Load() < 1000 && !t.Failed() {
			t.Error("that is fewer than the 1,000 that the docs promise")
		}
	})
	for seed := range *seeds {
		for i, name := range slices.Sorted(maps.Keys(scenarios)) {
			key := stateKey + []string{"", ".gz", ".zst"}[(uint64(i)+seed)%3]
			for _, undo := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s, undo=%v, seed %d", name, undo, seed), func(t *testing.T) {
					t.Parallel()
					injectEach(t, &injected, undo, func(w *world) { scenarios[name](w, rand.New(rand.NewPCG(seed, 0)), key) })
				})
			}
		}
	}
}

func injectEach(t *testing.T, injected *atomic.Int64, undo bool, setUp func(*world)) {
	t.Helper()
	work := repairing
	prepare := func(t *testing.T) *world {
		t.Helper()
		w := newWorld(t)
		if setUp(w); undo {
			w.command(nil, repairing)
		}
		return w
	}
	if undo {
		work = (*repair.Engine).Undo
	}
	w, counter := prepare(t), &faultyStore{}
	before, hadLock := w.states(), len(w.files(lockDir)) > 0
	if row := w.command(counter.wrap, work); row.Status != report.Repaired {
		t.Fatalf("with no fault: %+v", row)
	}
	after := w.states()

	for _, f := range []fault{fails, replyLost, killBefore, killAfter, diskFull} {
		for at := int64(1); at <= counter.count.Load(); at++ {
			injected.Add(1)
			w := prepare(t)
			first := w.command((&faultyStore{fault: f, at: at}).wrap, work)
			w.requireNothingLost(before, after)
			done := cmp.Equal(w.states(), after)
			if _, held := w.files(lockDir)[lockDir+"/dead.json"]; !done && (hadLock && !held || first.Status != report.Failed) {
				t.Fatalf("operation %d %s, and the unfinished work is hidden: %+v", at, f, first)
			}

			again := w.command((&faultyStore{skew: backends.LeaseTerm}).wrap, work)
			if diff := cmp.Diff(after, w.states()); diff != "" || again.Status != report.Repaired && again.Status != report.Clean {
				t.Fatalf("operation %d %s (%s), and a rerun gives %+v\n%s", at, f, first.Error, again, diff)
			}
			if left := w.files(lockDir); len(left) > 0 {
				t.Fatalf("operation %d %s, and a rerun leaves %v", at, f, left)
			}
			w.requireNothingLost(before, after)
		}
	}
}

func TestARepairIsIdempotentAndUndoIsItsInverse(t *testing.T) {
	for seed := range 10 * *seeds {
		for name, setUp := range scenarios {
			w := newWorld(t)
			key := stateKey + []string{"", ".gz", ".zst"}[seed%3]
			setUp(w, rand.New(rand.NewPCG(seed, 1)), key)
			before := w.states()
			w.command(nil, repairing)
			repaired := w.files(".")
			if row := w.command(nil, repairing); row.Status != report.Clean || !cmp.Equal(repaired, w.files(".")) {
				t.Fatalf("%s, seed %d: a second repair gives %+v", name, seed, row)
			}
			w.command(nil, (*repair.Engine).Undo)
			if diff := cmp.Diff(before[key], w.states()[key]); diff != "" {
				t.Fatalf("%s, seed %d: after undo (-want +got):\n%s", name, seed, diff)
			}
		}
	}
}

// A countingStore counts the attempts to write the state.
type countingStore struct {
	backends.Store
	writes *atomic.Int64
}

func (s countingStore) Replace(ctx context.Context, old backends.Object, data []byte) (backends.Object, error) {
	if old.Key == stateKey {
		s.writes.Add(1)
	}
	return s.Store.Replace(ctx, old, data)
}

func TestRacingRepairsWriteOnce(t *testing.T) {
	for seed := range 5 * *seeds {
		w := newWorld(t)
		scenarios["a crash"](w, rand.New(rand.NewPCG(seed, 2)), stateKey)
		var writes atomic.Int64
		var racers sync.WaitGroup
		for range 6 {
			racers.Go(func() {
				row := w.command(func(s backends.Store) backends.Store { return countingStore{s, &writes} }, repairing)
				if row.Status == report.Failed || row.Status == report.Attention {
					t.Errorf("seed %d: %+v", seed, row)
				}
			})
		}
		racers.Wait()
		if row := w.command(nil, repairing); writes.Load() != 1 || row.Status != report.Clean {
			t.Fatalf("seed %d: %d writes were tried, and then: %+v", seed, writes.Load(), row)
		}
	}
}

// An intrudingStore lets a deployment write the state just before one of our operations.
type intrudingStore struct {
	faultyStore
	intrude func()
}

func (s *intrudingStore) Stat(ctx context.Context, key string) (backends.Object, error) {
	s.step()
	return s.Store.Stat(ctx, key)
}

func (s *intrudingStore) Copy(ctx context.Context, from backends.Object, key string) error {
	s.step()
	return s.Store.Copy(ctx, from, key)
}

func (s *intrudingStore) Replace(ctx context.Context, old backends.Object, data []byte) (backends.Object, error) {
	s.step()
	return s.Store.Replace(ctx, old, data)
}

func (s *intrudingStore) step() {
	if s.at--; s.at == 0 {
		s.intrude()
	}
}

func TestAHolderThatWritesKeepsItsLockAndState(t *testing.T) {
	// The first Stat is of the state itself; a write before it is not seen happen.
	for at := int64(2); ; at++ {
		w := newWorld(t)
		scenarios["a crash"](w, rand.New(rand.NewPCG(1, 3)), stateKey)
		w.policy.Exclusive = true
		theirs, late := "", false
		store := &intrudingStore{faultyStore: faultyStore{at: at}, intrude: func() {
			late = len(w.files(".pulumi/stateguard")) > 0 && len(parsed(w).Pending) == 0
			w.store(stateKey+".new", crashed(rand.New(rand.NewPCG(9, 9))))
			w.check(os.Rename(filepath.Join(w.dir, stateKey+".new"), filepath.Join(w.dir, stateKey)))
			theirs = w.states()[stateKey]
		}}
		row := w.command(func(s backends.Store) backends.Store { store.Store = s; return store }, repairing)
		if late || theirs == "" {
			if at < 10 {
				t.Fatalf("only %d operations come before the write", at)
			}
			return
		}
		if _, held := w.files(lockDir)[lockDir+"/dead.json"]; !held || w.states()[stateKey] != theirs || row.Status != report.Busy {
			t.Fatalf("a write before operation %d: lock held %v, %+v", at, held, row)
		}
	}
}

func parsed(w *world) *checkpoint.Document {
	doc, err := checkpoint.Parse([]byte(w.states()[stateKey]))
	w.check(err)
	return doc
}
