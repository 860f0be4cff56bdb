package repair_test

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stateguard/backends"
	"stateguard/internal/repair"
	"stateguard/internal/report"
)

// A pretendBucket makes a folder count as remote, and counts the downloads of the state.
type pretendBucket struct {
	backends.Store
	downloads *int
}

func (pretendBucket) URL() string { return "s3://state" }

func (b pretendBucket) Open(ctx context.Context, key, revision string) (io.ReadCloser, backends.Object, error) {
	if key == stateKey {
		*b.downloads++
	}
	return b.Store.Open(ctx, key, revision)
}

func TestTheCacheSparesDownloadsAndDecidesNoWrite(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	stack := crashed(rand.New(rand.NewPCG(1, 4)))
	stack.PendingOperations[0].Resource.Inputs = map[string]any{"comment": "planted-value"}
	w.store(stateKey, stack)
	sweep := func(command func(*repair.Engine, context.Context, []repair.Job) report.Report, wantDownloads int) report.Stack {
		t.Helper()
		downloads := 0
		row := w.command(func(s backends.Store) backends.Store { return pretendBucket{s, &downloads} },
			func(e *repair.Engine, ctx context.Context, job repair.Job) report.Report {
				e.Cache, job.Named = &repair.Cache{Dir: dir}, false
				return command(e, ctx, []repair.Job{job})
			})
		if downloads != wantDownloads {
			t.Fatalf("%d downloads, want %d: %+v", downloads, wantDownloads, row)
		}
		return row
	}
	scan := (*repair.Engine).Scan
	first := sweep(scan, 1)
	if diff := cmp.Diff(first, sweep(scan, 0)); diff != "" || first.Status != report.Attention {
		t.Errorf("%s; from the cache (-want +got):\n%s", first.Status, diff)
	}

	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	cached, err := os.ReadFile(files[0])
	if w.check(err); strings.Contains(string(cached), "planted-value") {
		t.Errorf("the cache holds a property value: %s", cached)
	}
	for _, corrupt := range []string{"", string(cached[:len(cached)/2]), strings.Replace(string(cached), `"pending"`, `"pendinG_"`, 1)} {
		w.check(os.WriteFile(files[0], []byte(corrupt), 0o600))
		if diff := cmp.Diff(first, sweep(scan, 1)); diff != "" {
			t.Errorf("with a corrupt cache (-want +got):\n%s", diff)
		}
	}

	statuses := []report.Status{sweep((*repair.Engine).Repair, 1).Status, sweep(scan, 1).Status, sweep((*repair.Engine).Repair, 0).Status}
	if diff := cmp.Diff([]report.Status{report.Repaired, report.Clean, report.Clean}, statuses); diff != "" {
		t.Error(diff)
	}
}
