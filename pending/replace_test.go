package pending_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"stateguard/checkpoint"
	"stateguard/fixtures"
	"stateguard/pending"
)

const (
	oldID = "databases/db-0000aaa"
	newID = "databases/db-1111bbb"
)

// replacement is a database with a dependent, and its live replacement.
func replacement(t *testing.T) (*world, fixtures.Resource) {
	t.Helper()
	w := newWorld(t)
	old := w.deployed(fixtures.Database, "db", fixtures.Generated("db-0000aaa"))
	w.deployed(fixtures.Bucket, "user", inputs{"name": "user"})
	w.last().Dependencies = []resource.URN{old.URN}
	w.live(fixtures.Database, fixtures.Generated("db-1111bbb"))
	return w, old
}

func TestCreateBeforeDelete(t *testing.T) {
	w, old := replacement(t)
	later := w.deployed(fixtures.Bucket, "later", inputs{"name": "later"})
	old.Dependencies = []resource.URN{later.URN}
	w.replacing(old, fixtures.Generated("db-1111bbb"))
	w.expect("found adopt " + newID)
	w.expectRecorded("later buckets/later", "db "+newID, "db "+oldID+" delete", "user buckets/user")
}

func TestDeleteBeforeReplace(t *testing.T) {
	w, old := replacement(t)
	w.must(w.cloud.Remove(fixtures.Database, oldID))
	w.Resources[2].PendingReplacement = true
	w.replacing(old, fixtures.Generated("db-1111bbb"))
	w.expect("found adopt " + newID)
	w.expectRecorded("db "+newID, "user buckets/user")
}

func TestDeleteBeforeReplaceUnderTheSameName(t *testing.T) {
	w := newWorld(t)
	old := w.deployed(fixtures.Database, "db", inputs{"name": "orders"})
	w.last().PendingReplacement = true
	w.replacing(old, inputs{"name": "orders"})
	w.expect("found adopt databases/orders")
	w.expectRecorded("db databases/orders")
}

func TestALiveResourceIsNeverMarkedForDeletion(t *testing.T) {
	for name, change := range map[string]func(*fixtures.Resource){
		"a first create that was run again": func(r *fixtures.Resource) { r.Created, r.Modified = nil, nil },
		"a replacement that was run again":  func(r *fixtures.Resource) { r.Created = new(r.Created.Add(-time.Hour)) },
		"updated in place since":            func(r *fixtures.Resource) { r.Modified = new(r.Modified.Add(-time.Hour)) },
	} {
		t.Run(name, func(t *testing.T) {
			w, old := replacement(t)
			change(&old)
			w.replacing(old, fixtures.Generated("db-1111bbb"))
			w.expect("orphan keep " + newID)
			w.expectReason(0, oldID)
			w.expectRecorded("db "+oldID, "user buckets/user")

			w.options.DeleteOrphans = true
			w.expect("orphan queue-delete " + newID)
			w.expectRecorded("db "+oldID, "user buckets/user", "db "+newID+" delete")
		})
	}
}

func TestAnUntiedResourceIsNeverQueuedForDeletion(t *testing.T) {
	w, _ := replacement(t)
	w.live(fixtures.Database, inputs{"name": "orders"})
	w.creating(fixtures.Database, "db", inputs{"name": "orders"})
	w.options.AdoptLikely, w.options.DeleteOrphans = true, true
	w.expect("likely keep databases/orders")
}

func TestARepeatedCreateOfTheSameResourceIsNoOrphan(t *testing.T) {
	w := newWorld(t)
	w.useRules("version: 1\nrules: [{type: 'folder:index:Attachment', id: '{role}/{policy}'}]")
	w.options.DeleteOrphans = true
	w.deployed(fixtures.Bucket, "assets", inputs{"name": "shop-dev"})
	w.creating(fixtures.Bucket, "assets", inputs{"name": "shop-dev"})
	// The provider stored this one under an ID that it made up, and never gives again.
	in := inputs{"role": "shop-dev", "policy": "admin"}
	w.must(w.cloud.Put(fixtures.Object{Type: "folder:index:Attachment", ID: "shop-dev/admin", Outputs: in}))
	w.Record(w.Declare("folder:index:Attachment", "grant", in), fixtures.Object{ID: "shop-dev-20260102"})
	w.creating("folder:index:Attachment", "grant", in)
	w.expect("absent drop buckets/shop-dev", "absent drop shop-dev-20260102")
}

func TestAReplacementThatWouldCloseACycleIsKeptAlone(t *testing.T) {
	w, old := replacement(t)
	old.Dependencies = []resource.URN{w.last().URN}
	w.replacing(old, fixtures.Generated("db-1111bbb"))
	w.live(fixtures.Bucket, fixtures.Generated("other-1a2b3c4"))
	w.creating(fixtures.Bucket, "other", fixtures.Generated("other-1a2b3c4"))
	w.expect("unknown keep "+newID, "found adopt buckets/other-1a2b3c4")
}

func TestManyEntriesForOneURN(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"db-3333ddd", "db-2222ccc", "db-1111bbb", "db-0000aaa"} {
		w.creating(fixtures.Database, "db", fixtures.Generated(name))
	}
	w.live(fixtures.Database, fixtures.Generated("db-2222ccc"))
	w.live(fixtures.Database, fixtures.Generated("db-0000aaa"))
	w.live(fixtures.Bucket, inputs{"name": "shop-dev", "class": "hot"})
	for _, class := range []string{"cold", "hot", "hot"} {
		w.creating(fixtures.Bucket, "assets", inputs{"name": "shop-dev", "class": class})
	}
	w.expect("absent drop", "found adopt databases/db-2222ccc", "absent drop", "orphan keep "+oldID,
		"absent drop buckets/shop-dev", "found adopt buckets/shop-dev", "absent drop buckets/shop-dev")
	w.expectRecorded("db databases/db-2222ccc", "assets buckets/shop-dev")
}

func TestAnInterruptedUpdate(t *testing.T) {
	w := newWorld(t)
	r := w.deployed(fixtures.Database, "db", inputs{"name": "orders", "size": "small", "password": "public"})
	r.ID, r.Outputs, r.Inputs = "", nil, inputs{"name": "orders", "size": "large", "password": fixtures.Secret("now-secret")}
	w.Interrupt(checkpoint.Updating, r)
	w.live(fixtures.Database, inputs{"name": "orders", "size": "large", "password": "now-secret"})
	w.expect("found refresh databases/orders")
	for _, field := range []string{"inputs", "outputs"} {
		equal(t, field, "large", w.recorded("db").Get(field+".size").Str)
		equal(t, field+" hold the password encrypted", true, w.recorded("db").Get(field+".password.ciphertext").Exists())
	}
}

func TestAnInterruptedDelete(t *testing.T) {
	t.Run("that had no effect", func(t *testing.T) {
		w, old := replacement(t)
		w.Interrupt(checkpoint.Deleting, old)
		w.expect("found refresh " + oldID)
		w.expectRecorded("db "+oldID, "user buckets/user")
	})
	t.Run("of a resource that others refer to", func(t *testing.T) {
		w, old := replacement(t)
		w.Interrupt(checkpoint.Deleting, old)
		w.must(w.cloud.Remove(fixtures.Database, oldID))
		w.expect("absent refresh " + oldID)
		w.expectRecorded("db "+oldID+" pendingReplacement", "user buckets/user")
	})
	t.Run("together with its dependent", func(t *testing.T) {
		w, old := replacement(t)
		w.Interrupt(checkpoint.Deleting, old)
		w.Interrupt(checkpoint.Deleting, *w.last())
		w.must(w.cloud.Remove(fixtures.Database, oldID))
		w.must(w.cloud.Remove(fixtures.Bucket, "buckets/user"))
		w.expect("absent refresh "+oldID, "absent refresh buckets/user")
		w.expectRecorded()
	})
	t.Run("of a replaced resource", func(t *testing.T) {
		w := newWorld(t)
		w.deployed(fixtures.Database, "db", fixtures.Generated("db-1111bbb"))
		w.Record(w.Declare(fixtures.Database, "db", nil), fixtures.Object{ID: oldID})
		w.last().Delete = true
		w.Interrupt(checkpoint.Deleting, *w.last())
		w.expect("absent refresh " + oldID)
		w.expectRecorded("db " + newID)
	})
	t.Run("seen from another account", func(t *testing.T) {
		w, old := replacement(t)
		w.Interrupt(checkpoint.Deleting, old)
		w.setenv(fixtures.AccountVariable + "=222222222222")
		w.expect("unknown keep " + oldID)
	})
}

// Whatever mix of entries a crash leaves, the state stays valid, no live resource is forgotten, no recorded
// one is doomed without its replacement, and a second repair has nothing more to do.
func TestRandomCrashes(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
			w.deployed(fixtures.Bucket, "anchor", inputs{"name": "anchor"})
			replaced := map[string]bool{}
			for i := range 12 {
				name := fmt.Sprint("db", i)
				draw := func() inputs { return fixtures.Generated(fmt.Sprintf("%s-%07x", name, random.Uint32()>>4)) }
				r := w.Declare(fixtures.Database, name, draw())
				r.Dependencies = []resource.URN{w.Resources[2+random.IntN(len(w.Resources)-2)].URN}
				if random.IntN(3) > 0 {
					r = w.Record(r, w.live(fixtures.Database, r.Inputs))
				}
				for range random.IntN(3) {
					in := draw()
					if random.IntN(2) == 0 {
						w.live(fixtures.Database, in)
					}
					if random.IntN(2) == 0 {
						w.replacing(r, in)
						replaced[string(r.URN)] = true
					} else {
						w.creating(fixtures.Database, name, in)
					}
				}
			}
			doc := w.document()
			findings := pending.Resolve(t.Context(), doc, w.options)
			w.must(pending.Apply(doc, findings))
			equal(t, "faults", 0, len(doc.Check()))

			known := map[string]bool{}
			for _, r := range doc.Resources {
				if known[r.ID] = true; r.Delete && !replaced[r.URN] {
					t.Errorf("%s is doomed, but nothing was replacing it", r.ID)
				}
			}
			for _, f := range pending.Resolve(t.Context(), doc, w.options) {
				if known[f.ID] = true; f.Verdict != pending.Orphan || f.Action != pending.Keep {
					t.Errorf("a second repair finds %+v", f)
				}
			}
			objects, err := w.cloud.Objects()
			w.must(err)
			for _, o := range objects {
				if !known[o.ID] {
					t.Errorf("%s is forgotten", o.ID)
				}
			}
		})
	}
}
