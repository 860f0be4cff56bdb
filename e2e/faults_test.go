package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"stateguard/backends"
	"stateguard/e2e/lab"
)

const faultStateKey = ".pulumi/stacks/service0/dev.json"

// faultRepair frees the lock of a stateguard that was killed on this machine at once, by its PID.
func faultRepair(url string) []string {
	return []string{"repair", url, "--stack", "service0/dev", "--exclusive", "--unique-hostname", "--yes"}
}

// A faultSite is a backend that holds one interrupted stack.
type faultSite struct {
	t     *testing.T
	store backends.Store
}

func plantInterrupted(t *testing.T, store backends.Store, resources int) (site faultSite, state string) {
	t.Helper()
	dir := t.TempDir()
	lab.Fleet{Stacks: 1, Resources: resources}.Write(t, dir)
	state = lab.ReadFile(t, filepath.Join(dir, faultStateKey))
	for key, content := range map[string]string{
		faultStateKey: state, ".pulumi/meta.yaml": "version: 1\n",
		".pulumi/locks/organization/service0/dev/dead.json": lab.LockFile("gone", time.Now()),
	} {
		_, err := store.Create(t.Context(), key, []byte(content), "")
		lab.Check(t, err)
	}
	return faultSite{t, store}, state
}

func (s faultSite) read(key string) string {
	data, _, err := backends.Read(s.t.Context(), s.store, key, 1<<30)
	lab.Check(s.t, err)
	return string(data)
}

func (s faultSite) list(folder string) []backends.Object {
	objects, err := s.store.List(s.t.Context(), folder)
	lab.Check(s.t, err)
	return objects
}

// recovers checks that the state is the old or the new, and that a rerun finishes the job with the old one backed up.
func (s faultSite) recovers(sh *lab.Shell, what, old string) {
	s.t.Helper()
	repaired, _, _ := strings.Cut(old, `,"pending_operations"`)
	repaired += "}}}"
	if state := s.read(faultStateKey); state != old && state != repaired {
		s.t.Fatalf("%s: the state is neither the old nor the new", what)
	}
	if result := sh.Run("stateguard", faultRepair(s.store.URL())...); result.Code != 0 {
		s.t.Fatalf("%s: the rerun exits %d\n%s", what, result.Code, result.Output())
	}
	backedUp := false
	for _, record := range s.list(backends.RecordsFolder) {
		backedUp = backedUp || s.read(record.Key) == old
	}
	if locks := s.list(".pulumi/locks/"); s.read(faultStateKey) != repaired || len(locks) > 0 || !backedUp {
		s.t.Fatalf("%s: after the rerun, backed up: %v, locks: %v", what, backedUp, locks)
	}
}

func TestEveryRequestOfARepairMayFailOrBeItsLast(t *testing.T) {
	for name, newBucket := range map[string]func(testing.TB) lab.Bucket{"minio": lab.MinIO, "moto": lab.Moto, "gcs": lab.GCS, "azurite": lab.Azurite} {
		t.Run(name, func(t *testing.T) {
			bucket, proxy := newBucket(t).Proxied(t)
			lab.Loopback(t).With(bucket.Env...).Apply(t)
			root, err := backends.Open(t.Context(), bucket.URL)
			lab.Check(t, err)
			sh, injected := lab.NewShell(t, bucket.Env), 0

			for _, fault := range []string{"killed before", "killed after", "refused", "reply lost"} {
				for at, reached := int64(1), true; reached; at++ {
					site, old := plantInterrupted(t, root.Sub(fmt.Sprintf("case%d/", injected)), 3)
					if reached = injectIntoRequest(sh, proxy, site.store.URL(), fault, at); reached {
						site.recovers(sh, fmt.Sprint("request ", at, " ", fault), old)
					} else if at < 12 {
						t.Fatalf("a repair made only %d requests", at-1)
					}
					injected++
				}
			}
			t.Logf("%d faults injected", injected-4)
		})
	}
}

// injectIntoRequest runs a repair with a fault at one request, and reports whether it made that many.
func injectIntoRequest(sh *lab.Shell, proxy *lab.Proxy, url, fault string, at int64) bool {
	var count atomic.Int64
	running := make(chan *lab.Process, 1)
	defer proxy.Intercept(func(w http.ResponseWriter, _ lab.Request, forward func(http.ResponseWriter)) bool {
		if count.Add(1) != at {
			return false
		}
		if fault == "killed after" || fault == "reply lost" {
			forward(httptest.NewRecorder())
		}
		switch fault {
		case "refused":
			// No client retries this one, so the operation fails for good.
			http.Error(w, "no room", http.StatusUnprocessableEntity)
			return true
		case "killed before", "killed after":
			(<-running).Kill()
		}
		panic(http.ErrAbortHandler)
	})()
	process := sh.Start("stateguard", faultRepair(url)...)
	running <- process
	process.Wait()
	return count.Load() >= at
}

func TestALocalRepairMayBeKilledOrFillTheDisk(t *testing.T) {
	sh, random := lab.NewShell(t), rand.New(rand.NewPCG(1, 2))
	plant := func() (faultSite, string) {
		store, err := backends.OpenLocal(t.TempDir())
		lab.Check(t, err)
		return plantInterrupted(t, store, 1000)
	}
	for attempt := range 60 {
		site, old := plant()
		process := sh.Start("stateguard", faultRepair(site.store.URL())...)
		// The kill falls somewhere after our own lock appears.
		for process.Running() && len(site.list(".pulumi/locks/")) < 2 {
			time.Sleep(100 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		process.Kill()
		site.recovers(sh, fmt.Sprint("kill ", attempt), old)
	}
	// A limit on the size of files makes a write fail part of the way through, as a full disk does.
	for _, blocks := range []string{"0", "1", "100", "2000"} {
		site, old := plant()
		result := sh.Run("/bin/sh", append([]string{"-c", `ulimit -f "$0" && exec "$@" >/dev/null 2>&1`, blocks, lab.Binary(t)},
			faultRepair(site.store.URL())...)...)
		expect(t, "the exit status with room for "+blocks+" blocks", result.Code, 1)
		site.recovers(sh, blocks+" blocks", old)
	}
}

func TestLimitsHoldUnderAMemoryCap(t *testing.T) {
	dir := t.TempDir()
	lab.Fleet{Stacks: 2, Resources: 5}.Write(t, dir)
	stacks := filepath.Join(dir, ".pulumi/stacks/over")
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	_, err := writer.Write(bytes.Repeat([]byte(" "), 16<<20))
	lab.Check(t, err)
	lab.Check(t, writer.Close())
	lab.WriteFile(t, filepath.Join(stacks, "bomb.json.gz"), strings.Repeat(member.String(), 256))
	lab.WriteFile(t, filepath.Join(stacks, "deep.json"), `{"x":`+strings.Repeat("[", 10<<20))
	for _, path := range []string{filepath.Join(stacks, "huge.json"), filepath.Join(dir, ".pulumi/locks/organization/service0/test/huge.json")} {
		lab.WriteFile(t, path, "")
		lab.Check(t, os.Truncate(path, 8<<30))
	}

	result := lab.NewShell(t).Run("/bin/sh", "-c", `ulimit -d 400000 && exec "$0" scan "$1"`, lab.Binary(t), dir)
	expect(t, "the exit status", result.Code, 1)
	for _, part := range []string{"512 MiB of JSON", "more than 1000 deep", "the limit is 536870912", "limit of 64 KiB", "5 stacks: 3 error, 2 attention"} {
		expectMention(t, "the report", result.Output(), part)
	}
}
