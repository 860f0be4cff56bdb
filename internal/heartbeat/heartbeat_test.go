package heartbeat

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"stateguard/backends"
	"stateguard/backends/pulumi"
	"stateguard/internal/proc"
	"stateguard/locks"
)

// A shakyStore is a folder whose clock can be put forward, and whose requests can be made to fail.
type shakyStore struct {
	backends.Store
	mutex         sync.Mutex
	ahead         time.Duration
	writes, reads error
}

func (s *shakyStore) set(ahead time.Duration, writes, reads error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ahead, s.writes, s.reads = ahead, writes, reads
}

func (s *shakyStore) get() (ahead time.Duration, writes, reads error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.ahead, s.writes, s.reads
}

func (s *shakyStore) Now(context.Context) (time.Time, error) {
	ahead, _, reads := s.get()
	return time.Now().Add(ahead), reads
}

func (s *shakyStore) Stat(ctx context.Context, key string) (backends.Object, error) {
	if _, _, err := s.get(); err != nil {
		return backends.Object{}, err
	}
	return s.Store.Stat(ctx, key)
}

func (s *shakyStore) Create(ctx context.Context, key string, data []byte, like string) (backends.Object, error) {
	if _, err, _ := s.get(); err != nil {
		return backends.Object{}, err
	}
	return s.Store.Create(ctx, key, data, like)
}

func (s *shakyStore) Replace(ctx context.Context, old backends.Object, data []byte) (backends.Object, error) {
	if _, err, _ := s.get(); err != nil {
		return backends.Object{}, err
	}
	return s.Store.Replace(ctx, old, data)
}

type fixture struct {
	*testing.T
	store   *shakyStore
	stack   backends.Stack
	lock    locks.Lock
	witness *Witness
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T) fixture {
	folder, err := backends.OpenLocal(t.TempDir())
	check(t, err)
	store := &shakyStore{Store: folder}
	_, err = store.Create(t.Context(), ".pulumi/meta.yaml", []byte("version: 1"), "")
	check(t, err)
	backend, err := pulumi.Open(t.Context(), store)
	check(t, err)
	lock := locks.Lock{ID: "first", Host: "runner", PID: 7, Since: time.Now().In(time.FixedZone("east", 3600))}
	return fixture{t, store, backend.Stack("shop/dev"), lock, &Witness{Dir: t.TempDir()}}
}

// beacon returns one that has claimed the lock and tried to say so, and a function that makes it try again.
func (f fixture) beacon() (*Beacon, func()) {
	tried := make(chan struct{}, 16)
	b := NewBeacon(f.Context(), f.stack, ThisRun(), Timeout(time.Hour), func() { tried <- struct{}{} })
	f.Cleanup(func() { b.Close(context.Background(), nil) })
	b.Claim([]Claim{ClaimOf(f.lock)})
	<-tried
	return b, func() {
		b.changed <- struct{}{}
		<-tried
	}
}

func (f fixture) expect(when string, lock locks.Lock, want locks.Verdict) {
	f.Helper()
	if got := f.witness.Testify(f.Context(), f.stack, lock); got.Verdict != want {
		f.Errorf("%s: the verdict is %q (%s), want %q", when, got.Verdict, got.Reason, want)
	}
}

func TestAHeartbeatLapsesOnTheStoragesClock(t *testing.T) {
	f := newFixture(t)
	f.expect("with no heartbeat", f.lock, "")
	f.beacon()
	f.expect("when fresh", f.lock, locks.Live)
	f.store.set(59*time.Minute, nil, nil)
	f.expect("just before the timeout", f.lock, locks.Live)
	f.store.set(61*time.Minute, nil, nil)
	f.expect("after it", f.lock, locks.Dead)

	later := f.lock
	later.Since = later.Since.Add(time.Second)
	f.expect("for a later lock with the same ID, host and PID", later, "")
	f.store.set(61*time.Minute, nil, errors.New("unreachable"))
	f.expect("when it cannot be read", f.lock, locks.Unproven)
}

func TestAClosedBeaconStaysOnlyAsProof(t *testing.T) {
	f := newFixture(t)
	b, _ := f.beacon()
	b.Close(t.Context(), []Claim{ClaimOf(f.lock)})
	f.expect("with its lock left", f.lock, locks.Dead)
	b.Close(t.Context(), nil)
	f.expect("with none left", f.lock, "")
}

func TestOnlyWhatCanLapseStopsADeployment(t *testing.T) {
	failure := errors.New("unreachable")
	for name, c := range map[string]struct {
		storedFirst   bool
		ahead         time.Duration
		writes, reads error
		extends       bool
	}{
		"a renewal":                       {storedFirst: true, extends: true},
		"a failed renewal":                {storedFirst: true, writes: failure},
		"a denied renewal":                {storedFirst: true, writes: backends.ErrDenied},
		"a renewal after our clock froze": {storedFirst: true, ahead: 2 * time.Hour},
		"never allowed to write":          {writes: backends.ErrDenied, reads: backends.ErrDenied, extends: true},
		"seen never to have landed":       {writes: failure, extends: true},
		"perhaps landed":                  {writes: failure, reads: failure},
	} {
		f := newFixture(t)
		if !c.storedFirst {
			f.store.set(c.ahead, c.writes, c.reads)
		}
		b, renew := f.beacon()
		before, _ := b.Renewed()
		for proc.Uptime() == before {
			time.Sleep(time.Millisecond)
		}
		f.store.set(c.ahead, c.writes, c.reads)
		renew()
		if after, _ := b.Renewed(); after > before != c.extends {
			t.Errorf("%s: the deadline moved by %s", name, after-before)
		}
	}
}

func TestTimingLeavesAMargin(t *testing.T) {
	for _, timeout := range []Timeout{MinTimeout, DefaultTimeout, MaxTimeout} {
		if 4*timeout.Renewal() > timeout.Interrupt() || timeout.Interrupt() >= timeout.Kill() || timeout.Kill()+time.Second > time.Duration(timeout) {
			t.Errorf("%s: renewal %s, interrupt %s, kill %s", time.Duration(timeout), timeout.Renewal(), timeout.Interrupt(), timeout.Kill())
		}
	}
}

func TestAHeartbeatOfAnUnknownFormatIsADoubt(t *testing.T) {
	f := newFixture(t)
	_, err := f.store.Create(t.Context(), backends.RecordsFolder+"runs/x.json", []byte(`{"format":2,"held":["first"]}`), "")
	check(t, err)
	f.expect("for the lock that it names", f.lock, locks.Unproven)
	f.expect("for another", locks.Lock{ID: "second"}, "")
}

func TestARecordNeedsNoWaiting(t *testing.T) {
	f := newFixture(t)
	f.beacon()
	record, err := NewRecord(f.witness.Dir, ThisRun())
	check(t, err)
	survivor, dropped := locks.Lock{ID: "survivor"}, locks.Lock{ID: "dropped"}
	record.Add(ClaimOf(f.lock), proc.ID{PID: os.Getpid()})
	record.Add(ClaimOf(survivor), proc.Self())
	record.Add(ClaimOf(dropped), proc.ID{})
	record.Drop(ClaimOf(dropped))
	f.expect("while the run lives", f.lock, locks.Live)

	record.Close(true)
	f.expect("after it, although its heartbeat is fresh", f.lock, locks.Dead)
	f.expect("for a holder that outlived it", survivor, locks.Live)
	f.expect("for a claim that was dropped", dropped, "")

	path := filepath.Join(f.witness.Dir, ThisRun().ID+".jsonl")
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, []byte(strings.Replace(string(data), `"boot":"`, `"boot":"other`, 1)), 0o600))
	f.expect("with a record from another machine", f.lock, locks.Live)

	old := time.Now().Add(-keepFor - time.Hour)
	check(t, os.Chtimes(path, old, old))
	if PruneRecords(f.witness.Dir); len(recordPaths(f.witness.Dir)) > 0 {
		t.Error("an old record was not pruned")
	}
}

func TestJobURL(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"https://git.example/o/r/actions/runs/7": {"GITHUB_SERVER_URL": "https://git.example", "GITHUB_REPOSITORY": "o/r", "GITHUB_RUN_ID": "7"},
		"https://ci.example/job/1":               {"GITHUB_SERVER_URL": "https://git.example", "BUILD_URL": "https://me:secret@ci.example/job/1"},
		"":                                       {"CI_JOB_URL": "javascript:alert(1)"},
	} {
		if got := jobURL(func(name string) string { return env[name] }); got != want {
			t.Errorf("%v gives %q, want %q", env, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	valid, _ := json.Marshal(beat{Format: format, Seconds: 120, Locks: []Claim{{ID: "a"}}})
	f.Add(valid)
	f.Add([]byte("{\"format\":1}\n{\"lock\":{\"id\":\"a\"}}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		parseRecord(string(data))
		if b, err := parseBeat(data); err == nil && !b.Ended && b.judge(0).Verdict != locks.Live {
			t.Errorf("a heartbeat that was just renewed has lapsed: %q", data)
		}
	})
}
