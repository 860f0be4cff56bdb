package pending_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"stateguard/checkpoint"
	"stateguard/fixtures"
	"stateguard/pending"
	"stateguard/pending/rules"
)

func TestMain(m *testing.M) {
	fixtures.ServeIfPlugin()
	os.Exit(m.Run())
}

type inputs = fixtures.Properties

// world is a stack, its cloud, and the options of a repair run from its project directory.
type world struct {
	*testing.T
	*fixtures.Stack
	cloud   fixtures.Cloud
	options pending.Options

	findings []pending.Finding
	after    *checkpoint.Document
	encoded  string
}

func newWorld(t *testing.T, packages ...string) *world {
	t.Helper()
	t.Parallel()
	w := &world{T: t, Stack: fixtures.NewStack("shop", "dev"), cloud: fixtures.Cloud{Dir: t.TempDir()}}
	env, err := w.cloud.Install(packages...)
	w.must(err)
	now := w.Manifest.Time
	w.options = pending.Options{Env: env, ProjectDir: t.TempDir(), Started: now.Add(-10 * time.Minute), LastWrite: now.Add(-time.Minute), Now: now}
	w.useRules(fixtures.Rules)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) useRules(content string) {
	w.Helper()
	path := filepath.Join(w.TempDir(), "rules.yaml")
	w.must(os.WriteFile(path, []byte(content), 0o600))
	var err error
	w.options.Rules, err = rules.Load(path)
	w.must(err)
}

func (w *world) setenv(entries ...string) { w.options.Env = append(w.options.Env, entries...) }

// live puts in the cloud what a create with these inputs makes, with any further outputs.
func (w *world) live(typ string, in inputs, outputs ...inputs) fixtures.Object {
	w.Helper()
	o := w.cloud.Make(typ, in)
	for _, more := range outputs {
		for key, value := range more {
			o.Outputs[key] = value
		}
	}
	w.must(w.cloud.Put(o))
	return o
}

// deployed is a resource that is both recorded and live.
func (w *world) deployed(typ, name string, in inputs) fixtures.Resource {
	w.Helper()
	return w.Record(w.Declare(typ, name, in), w.live(typ, in))
}

func (w *world) creating(typ, name string, in inputs, dependencies ...fixtures.Resource) {
	r := w.Declare(typ, name, in)
	for _, on := range dependencies {
		r.Dependencies = append(r.Dependencies, on.URN)
	}
	w.Interrupt(checkpoint.Creating, r)
}

// replacing leaves the entry of a replacement, which carries the old resource's times.
func (w *world) replacing(old fixtures.Resource, in inputs) {
	old.ID, old.Outputs, old.Inputs, old.PendingReplacement = "", nil, in, false
	w.Interrupt(checkpoint.Creating, old)
}

func (w *world) last() *fixtures.Resource { return &w.Resources[len(w.Resources)-1] }

func (w *world) ago(d time.Duration) string { return w.options.Now.Add(-d).Format(time.RFC3339) }

func (w *world) document() *checkpoint.Document {
	w.Helper()
	raw, err := w.Checkpoint()
	w.must(err)
	doc, err := checkpoint.Parse(raw)
	w.must(err)
	return doc
}

// expect resolves and applies, and compares each finding with "verdict action [id]".
func (w *world) expect(want ...string) {
	w.Helper()
	doc := w.document()
	w.findings = pending.Resolve(w.Context(), doc, w.options)
	var got []string
	kept := 0
	for i, f := range w.findings {
		got = append(got, strings.TrimSpace(fmt.Sprint(f.Verdict, " ", f.Action, " ", f.ID)))
		if f.Reason == "" || (f.Action == pending.Keep) != (f.Hint != "") {
			w.Errorf("every finding has a reason, and exactly the kept ones a hint: %+v", f)
		}
		if f.Action == pending.Keep && i < len(doc.Pending) {
			kept++
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.Fatalf("findings (-want +got):\n%s\n%+v", diff, w.findings)
	}
	w.must(pending.Apply(doc, w.findings))
	raw, err := doc.Encode() // It refuses a state that fails Pulumi's integrity rules.
	w.must(err)
	w.encoded = string(raw)
	w.after, err = checkpoint.Parse(raw)
	w.must(err)
	if len(w.after.Pending) != kept {
		w.Errorf("%d entries remain, but %d were to be kept", len(w.after.Pending), kept)
	}
	if changes, _ := w.cloud.Calls("Create", "Update", "Delete"); len(changes) > 0 {
		w.Errorf("the cloud was changed: %v", changes)
	}
}

func (w *world) expectReason(finding int, part string) {
	w.Helper()
	if reason := w.findings[finding].Reason; !strings.Contains(reason, part) {
		w.Errorf("the reason %q does not mention %q", reason, part)
	}
}

// expectRecorded compares the repaired state's cloud resources with "name id [flags]".
func (w *world) expectRecorded(want ...string) {
	w.Helper()
	var got []string
	for _, r := range w.after.Resources {
		if !r.Custom || r.IsProvider() {
			continue
		}
		line := resource.URN(r.URN).Name() + " " + r.ID
		for _, flag := range []string{"delete", "pendingReplacement", "taint", "initErrors"} {
			if r.Get(flag).Exists() {
				line += " " + flag
			}
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.Errorf("resources (-want +got):\n%s", diff)
	}
}

// recorded returns the repaired state's first resource with a logical name.
func (w *world) recorded(name string) checkpoint.Resource {
	w.Helper()
	for _, r := range w.after.Resources {
		if strings.HasSuffix(r.URN, "::"+name) {
			return r
		}
	}
	w.Fatalf("the state has no %s", name)
	return checkpoint.Resource{}
}

func (w *world) calls(methods ...string) []fixtures.Call {
	w.Helper()
	calls, err := w.cloud.Calls(methods...)
	w.must(err)
	return calls
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
