package repair_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"stateguard/backends"
	"stateguard/backends/pulumi"
	"stateguard/checkpoint"
	"stateguard/fixtures"
	"stateguard/internal/repair"
	"stateguard/internal/report"
	"stateguard/internal/target"
	"stateguard/locks"
)

var seeds = flag.Uint64("seeds", 1, "how many times the generated cases are tried, each with other states")

func TestMain(m *testing.M) {
	fixtures.ServeIfPlugin()
	os.Exit(m.Run())
}

const (
	stateKey = ".pulumi/stacks/shop/dev.json"
	lockDir  = ".pulumi/locks/organization/shop/dev"
)

// A world is a file backend that holds the stack shop/dev, last touched a week ago.
type world struct {
	*testing.T
	dir    string
	policy repair.Policy
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, dir: t.TempDir(), policy: repair.Policy{Policy: locks.Policy{StaleAfter: 24 * time.Hour}}}
	w.write(".pulumi/meta.yaml", []byte("version: 1\n"))
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func weekAgo() time.Time { return time.Now().Add(-7 * 24 * time.Hour) }

func (w *world) write(key string, data []byte) {
	w.Helper()
	path := filepath.Join(w.dir, key)
	w.check(os.MkdirAll(filepath.Dir(path), 0o755))
	w.check(os.WriteFile(path, data, 0o600))
	w.check(os.Chtimes(path, weekAgo(), weekAgo()))
}

func (w *world) store(key string, stack *fixtures.Stack) {
	w.Helper()
	data, err := stack.Checkpoint()
	w.check(err)
	var out bytes.Buffer
	var writer io.WriteCloser
	switch checkpoint.CompressionOfName(strings.TrimSuffix(key, ".bak")) {
	case checkpoint.Plain:
		w.write(key, data)
		return
	case checkpoint.Gzip:
		writer = gzip.NewWriter(&out)
	case checkpoint.Zstd:
		writer, _ = zstd.NewWriter(&out)
	}
	_, err = writer.Write(data)
	w.check(err)
	w.check(writer.Close())
	w.write(key, out.Bytes())
}

func (w *world) deadLock() {
	w.write(lockDir+"/dead.json", fmt.Appendf(nil, `{"pid":7,"hostname":"gone","timestamp":%q}`, weekAgo().Format(time.RFC3339)))
}

// files returns the content of each file under a folder of the backend.
func (w *world) files(folder string) map[string]string {
	w.Helper()
	found := map[string]string{}
	root := os.DirFS(w.dir)
	err := fs.WalkDir(root, folder, func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, key)
		found[key] = string(data)
		return err
	})
	if !os.IsNotExist(err) {
		w.check(err)
	}
	return found
}

// command runs work on the stack, through wrap if that is not nil.
func (w *world) command(wrap func(backends.Store) backends.Store, work func(*repair.Engine, context.Context, repair.Job) report.Report) report.Stack {
	w.Helper()
	store, err := backends.OpenLocal(w.dir)
	w.check(err)
	defer func() { w.check(store.Close()) }()
	wrapped := store
	if wrap != nil {
		wrapped = wrap(store)
	}
	backend, err := pulumi.Open(w.Context(), wrapped)
	if err != nil {
		return report.Stack{Status: report.Failed, Error: err.Error()}
	}
	job := repair.Job{Target: target.Target{Stack: backend.Stack("shop/dev"), Named: true}, Policy: w.policy}
	return work(&repair.Engine{Yes: true}, w.Context(), job).Stacks[0]
}

func repairing(e *repair.Engine, ctx context.Context, job repair.Job) report.Report { //nolint:revive // It has a method's shape.
	return e.Repair(ctx, []repair.Job{job})
}

// crashed returns a stack of a random size whose pending entries need no provider.
func crashed(random *rand.Rand) *fixtures.Stack {
	stack := fixtures.NewStack("shop", "dev")
	stack.Manifest.Time = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for i := range 2 + random.IntN(6) {
		r := stack.Declare(fixtures.Bucket, fmt.Sprint("bucket", i), fixtures.Properties{"size": random.Uint64()})
		r.Dependencies = append(r.Dependencies, stack.Resources[random.IntN(len(stack.Resources))].URN)
		stack.Record(r, fixtures.Object{ID: fmt.Sprint("id-", i)})
	}
	for i := range 1 + random.IntN(3) {
		component := stack.Declare(fixtures.Bucket, fmt.Sprint("component", i), nil)
		component.Custom, component.Provider = false, ""
		stack.Interrupt("creating", component)
	}
	return stack
}
