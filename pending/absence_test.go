package pending_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"stateguard/checkpoint"
	"stateguard/fixtures"
	"stateguard/pending"
	"stateguard/pending/plugin"
)

func (w *world) creatingAbsent() {
	w.creating(fixtures.Bucket, "new", fixtures.Generated("new-1a2b3c4"))
}

func TestAnAbsenceNeedsAControl(t *testing.T) {
	other := fixtures.AccountVariable + "=222222222222"
	for name, c := range map[string]struct {
		arrange func(*world)
		want    []string
	}{
		"nothing to check, elsewhere":   {func(*world) {}, []string{"unknown keep"}},
		"nothing to check, the project": {func(w *world) { w.options.ProjectDir = w.TempDir() }, []string{"absent drop"}},
		"nothing to check, supervised":  {func(w *world) { w.options.Supervised = true }, []string{"absent drop"}},
		"a recorded resource":           {func(w *world) { w.deployed(fixtures.Bucket, "old", inputs{"name": "old"}) }, []string{"absent drop"}},
		"one of several was deleted": {func(w *world) {
			w.deployed(fixtures.Bucket, "a", inputs{"name": "a"})
			w.deployed(fixtures.Bucket, "b", inputs{"name": "b"})
			w.must(w.cloud.Remove(fixtures.Bucket, "buckets/a"))
		}, []string{"absent drop"}},
		"a resource that was only read": {func(w *world) {
			w.deployed(fixtures.Bucket, "public", inputs{"name": "public"})
			w.last().External = true
		}, []string{"unknown keep"}},
		"a resource of a provider elsewhere": {func(w *world) {
			r := w.Declare(fixtures.Bucket, "far", inputs{"name": "far"})
			r.Provider = w.Provider(fixtures.Package, "far", inputs{"region": "far"})
			w.Record(r, w.live(fixtures.Bucket, r.Inputs))
		}, []string{"unknown keep"}},
		"a resource of the provider before an upgrade": {func(w *world) {
			r := w.Declare(fixtures.Bucket, "old", inputs{"name": "old"})
			r.Provider = w.Provider(fixtures.Package, "older", inputs{"version": "0.9.0"})
			w.Record(r, w.live(fixtures.Bucket, r.Inputs))
		}, []string{"absent drop"}},
		"a sibling with a generated name": {func(w *world) {
			w.live(fixtures.Database, fixtures.Generated("db-1a2b3c4"))
			w.creating(fixtures.Database, "db", fixtures.Generated("db-1a2b3c4"))
		}, []string{"absent drop", "found adopt databases/db-1a2b3c4"}},
		"another account": {func(w *world) {
			w.deployed(fixtures.Bucket, "old", inputs{"name": "old"})
			w.options.Supervised = true
			w.setenv(other)
		}, []string{"unknown keep"}},
		"another account with twins": {func(w *world) {
			w.deployed(fixtures.Bucket, "old", inputs{"name": "old"})
			w.creating(fixtures.Database, "db", inputs{"name": "shop-dev"})
			w.cloud.Account = "222222222222"
			w.live(fixtures.Bucket, inputs{"name": "old"})
			w.live(fixtures.Database, inputs{"name": "shop-dev"})
			w.setenv(other)
		}, []string{"unknown keep", "unknown keep"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.options.ProjectDir = ""
			w.creatingAbsent()
			c.arrange(w)
			w.expect(c.want...)
		})
	}
}

func TestAnAbsenceIsReadTwice(t *testing.T) {
	w := newWorld(t)
	late := w.cloud.Make(fixtures.Database, fixtures.Generated("late-1a2b3c4"))
	late.HiddenFor = 1
	w.must(w.cloud.Put(late))
	w.creating(fixtures.Database, "late", fixtures.Generated("late-1a2b3c4"))
	w.creatingAbsent()
	waits := 0
	w.options.Settle = time.Millisecond
	w.options.Progress = func(message string) { waits += strings.Count(message, "waiting") }
	w.expect("found adopt "+late.ID, "absent drop")
	equal(t, "waits", 1, waits)
}

func TestALongSilenceNeedsNoSecondReading(t *testing.T) {
	w := newWorld(t)
	w.creatingAbsent()
	w.options.Settle, w.options.LastWrite = time.Hour, w.options.Now.Add(-time.Hour)
	w.expect("absent drop")
	equal(t, "reads", 1, len(w.calls("Read")))
}

func TestCancellingTheWaitDropsNothing(t *testing.T) {
	w := newWorld(t)
	w.creatingAbsent()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.options.Settle = time.Hour
	w.options.Progress = func(message string) {
		if strings.Contains(message, "waiting") {
			cancel()
		}
	}
	equal(t, "action", pending.Keep, pending.Resolve(ctx, w.document(), w.options)[0].Action)
}

func TestAFailureIsNeverAnAbsence(t *testing.T) {
	for cause, faults := range map[string]fixtures.Faults{
		"AccessDenied":           {Deny: "AccessDenied: no such thing for you"},
		"did not answer":         {Hang: "Read"},
		"configuring the folder": {Hang: "Configure"},
		"asked to crash":         {Crash: "Read"},
		"cluster is unreachable": {Unreachable: true},
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			w.useRules("version: 1\nrules: [{type: 'folder:*', id: 'buckets/{name}', notFound: no such thing}]")
			w.creatingAbsent()
			w.Interrupt(checkpoint.Deleting, w.deployed(fixtures.Bucket, "old", inputs{"name": "old"}))
			w.must(w.cloud.Break(faults))
			if faults.Hang != "" {
				w.options.CallTimeout = 3 * time.Second
			}
			before, _ := w.Checkpoint()
			w.findings = pending.Resolve(t.Context(), w.document(), w.options)
			doc := w.document()
			w.must(pending.Apply(doc, w.findings))
			after, err := doc.Encode()
			w.must(err)
			equal(t, "state", string(before), string(after))
			equal(t, "verdicts", []pending.Verdict{pending.Unknown, pending.Unknown}, []pending.Verdict{w.findings[0].Verdict, w.findings[1].Verdict})
			equal(t, "retry", true, w.findings[0].Retry)
			if faults.Crash == "" { // The plugin's last words may arrive after the call has failed.
				w.expectReason(0, cause)
			}
		})
	}
}

func TestOnlyProofDrops(t *testing.T) {
	const head = "version: 1\nrules:\n- type: 'folder:index:Network'\n  routes:\n"
	for name, c := range map[string]struct{ routes, want string }{
		"a guess":                   {"  - {id: '{cidr}', proof: false}", "unknown keep"},
		"a search":                  {"  - {lookup: 'folder:index:getNetworks'}", "unknown keep"},
		"a complete search":         {"  - {lookup: 'folder:index:getNetworks', proof: true}", "absent drop"},
		"a misspelt result":         {"  - {lookup: 'folder:index:getNetworks', result: idz, proof: true}", "unknown keep"},
		"a function that it lacks":  {"  - {lookup: 'folder:index:getNetwork', proof: true}", "unknown keep"},
		"an input that is not set":  {"  - {id: '{name}'}", "unknown keep"},
		"a route that does not fit": {"  - {id: '{cidr}', unless: 'cidr~^10'}", "unknown keep"},
		"another route that fails":  {"  - {id: '{cidr}'}\n  - {lookup: 'folder:index:getNetworks', result: idz, proof: true}", "unknown keep"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.useRules(head + c.routes)
			w.creating(fixtures.Network, "net", inputs{"cidr": "10.0.0.0/16"})
			w.expect(c.want)
		})
	}
}

func TestAGuessBecomesProofWhenRecordedResourcesBearItOut(t *testing.T) {
	const widget = "folder:index:Widget"
	w := newWorld(t)
	w.creating(widget, "new", inputs{"name": "new"})
	w.expect("unknown keep")
	old := fixtures.Object{Type: widget, ID: "old", Outputs: inputs{"name": "old"}}
	w.must(w.cloud.Put(old))
	w.Record(w.Declare(widget, "old", old.Outputs), old)
	w.expect("absent drop")
}

func TestEntriesThatNeedNoProvider(t *testing.T) {
	w := newWorld(t)
	w.useRules("version: 1\nrules: [{type: 'command:remote:Command', safeToDrop: true}]")
	component := w.Declare("my:index:Site", "site", nil)
	component.Custom, component.Provider = false, ""
	w.Interrupt(checkpoint.Creating, component)
	for _, typ := range []string{
		"pulumi:providers:aws", "random:index/randomPet:RandomPet", "kubernetes:apps/v1:DeploymentPatch",
		"aws:acm/certificateValidation:CertificateValidation", "command:remote:Command", "command:local:Command",
	} {
		w.creating(typ, "x", nil)
	}
	imported := w.Declare(fixtures.Bucket, "imported", nil)
	imported.ID, imported.ImportID = "buckets/a", "buckets/a"
	w.Interrupt(checkpoint.Importing, imported)
	w.Interrupt(checkpoint.Reading, w.Declare(fixtures.Bucket, "read", nil))
	const dropped = "logical drop"
	w.expect(dropped, dropped, dropped, dropped, dropped, dropped, "unknown keep", dropped, dropped)
	equal(t, "calls", 0, len(w.calls()))
}

func TestAMalformedEntryIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.Interrupt("", fixtures.Resource{})
	equal(t, "findings", 0, len(pending.Resolve(t.Context(), w.document(), w.options)))
}

func TestAMissingPlugin(t *testing.T) {
	w := newWorld(t, "other")
	w.creatingAbsent()
	w.creating(fixtures.Bucket, "second", fixtures.Generated("second-1a2b3c4"))
	w.expect("unknown keep", "unknown keep")
	equal(t, "command", []string{"pulumi", "plugin", "install", "resource", "folder", "1.0.0"}, w.findings[0].Command)

	w.options.Install = func(context.Context, plugin.Spec) error { return errors.New("checksum mismatch") }
	w.expect("unknown keep", "unknown keep")
	w.expectReason(1, "checksum mismatch")

	var installed []plugin.Spec
	w.options.Install = func(_ context.Context, spec plugin.Spec) error {
		installed = append(installed, spec)
		_, err := w.cloud.Install()
		return err
	}
	w.expect("absent drop", "absent drop")
	equal(t, "installed", []plugin.Spec{{Name: "folder", Version: "1.0.0"}}, installed)
	equal(t, "starts", 1, len(w.calls("Configure")))
}
