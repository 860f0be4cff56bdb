package pending_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"stateguard/fixtures"
	"stateguard/pending"
)

func TestWhatTiesAResourceToItsCreate(t *testing.T) {
	const adopted, likely, unknown = "found adopt", "likely keep", "unknown keep"
	tags := func(pairs ...string) inputs {
		all := inputs{}
		for i := 0; i < len(pairs); i += 2 {
			all[pairs[i]] = pairs[i+1]
		}
		return all
	}
	for name, c := range map[string]struct {
		in, live inputs
		age      time.Duration
		want     string
	}{
		"marked generated name":             {in: fixtures.Generated("db-1a2b3c4"), want: adopted},
		"marked name from an earlier run":   {in: fixtures.Generated("db-1a2b3c4"), age: 48 * time.Hour, want: adopted},
		"marked name, other settings":       {in: inputs{"name": "db-1a2b3c4", "size": "s", "__defaults": []any{"name"}}, live: inputs{"size": "l"}, want: adopted},
		"unmarked generated name":           {in: inputs{"name": "db-1a2b3c4"}, want: adopted},
		"unmarked name that predates":       {in: inputs{"name": "db-1a2b3c4"}, age: 48 * time.Hour, want: "foreign keep"},
		"name that only looks generated":    {in: inputs{"name": "db-1a2b3c4", "__defaults": []any{}}, want: likely},
		"name that ends in a date":          {in: inputs{"name": "db-20260102"}, want: likely},
		"verbatim automatic name":           {in: fixtures.Generated("db"), want: likely},
		"explicit name":                     {in: inputs{"name": "orders"}, want: likely},
		"created during the run":            {in: inputs{"name": "orders"}, age: 5 * time.Minute, want: adopted},
		"created a moment before the run":   {in: inputs{"name": "orders"}, age: 10*time.Minute + time.Second/2, want: likely},
		"created before the run":            {in: inputs{"name": "orders"}, age: 11 * time.Minute, want: "foreign keep"},
		"created long after the run":        {in: inputs{"name": "orders"}, age: -time.Hour, want: likely},
		"created in the run, but different": {in: inputs{"name": "orders", "size": "s"}, live: inputs{"size": "l"}, age: time.Minute, want: unknown},
		"project and stack in the name":     {in: inputs{"name": "shop-dev-orders"}, want: adopted},
		"a longer stack name":               {in: inputs{"name": "shop-dev2-orders"}, want: likely},
		"only the stack in the name":        {in: inputs{"name": "dev-orders"}, want: likely},
		"project and stack in tags":         {in: inputs{"name": "orders", "tags": tags("P", "shop", "S", "dev")}, want: adopted},
		"another environment's tags":        {in: inputs{"name": "orders", "tags": tags("P", "shop", "S", "dev")}, live: inputs{"tags": tags("P", "shop", "S", "prod")}, want: unknown},
		"tags that it does not have":        {in: inputs{"name": "orders", "tags": tags("P", "shop", "S", "dev")}, live: inputs{"tags": tags()}, want: unknown},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			outputs := []inputs{c.live}
			if c.age != 0 {
				outputs = append(outputs, inputs{"createdAt": w.ago(c.age)})
			}
			o := w.live(fixtures.Database, c.in, outputs...)
			w.creating(fixtures.Database, "db", c.in)
			if c.want != unknown {
				c.want += " " + o.ID
			}
			w.expect(c.want)
		})
	}
}

func TestAProjectNameDoesNotSupplyTheStackName(t *testing.T) {
	w := newWorld(t)
	w.Stack = fixtures.NewStack("shop-dev", "dev")
	w.live(fixtures.Bucket, inputs{"name": "shop-dev-assets"})
	w.creating(fixtures.Bucket, "assets", inputs{"name": "shop-dev-assets"})
	w.expect("likely keep buckets/shop-dev-assets")
}

func TestLikelyIsAdoptedOnRequest(t *testing.T) {
	w := newWorld(t)
	w.live(fixtures.Bucket, inputs{"name": "assets"})
	w.creating(fixtures.Bucket, "assets", inputs{"name": "assets"})
	w.options.AdoptLikely = true
	w.expect("likely adopt buckets/assets")
	w.expectRecorded("assets buckets/assets")
}

func TestARandomValueOfTheStackTiesAName(t *testing.T) {
	w := newWorld(t)
	suffix := w.Record(w.Declare("random:index/randomId:RandomId", "suffix", nil), fixtures.Object{ID: "x", Outputs: inputs{"hex": "9f3c1d22"}})
	in := inputs{"name": "site.9f3c1d22", "__defaults": []any{}}
	w.live(fixtures.Bucket, in)
	w.creating(fixtures.Bucket, "assets", in, suffix)
	w.expect("found adopt buckets/site.9f3c1d22")
}

const (
	policy     = "folder:index:Policy"
	policyRule = "version: 1\nrules: [{type: 'folder:index:Policy', id: '{bucket}', present: text, strict: true}]"
)

func TestAPlaceInsideTheStacksOwnResource(t *testing.T) {
	for name, c := range map[string]struct {
		parent func(*fixtures.Resource)
		live   inputs
		want   string
	}{
		"made by this stack":     {live: inputs{"text": "allow", "mode": "a"}, want: "found adopt buckets/site-1a2b3c4"},
		"only read":              {parent: func(r *fixtures.Resource) { r.External = true }, live: inputs{"text": "allow", "mode": "a"}, want: "likely keep buckets/site-1a2b3c4"},
		"imported":               {parent: func(r *fixtures.Resource) { r.ImportID = r.ID }, live: inputs{"text": "allow", "mode": "a"}, want: "likely keep buckets/site-1a2b3c4"},
		"only the parent exists": {live: inputs{"text": ""}, want: "absent drop"},
		"a setting is not shown": {live: inputs{"text": "allow"}, want: "unknown keep"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.useRules(policyRule)
			bucket := w.deployed(fixtures.Bucket, "site", inputs{"name": "site-1a2b3c4"})
			if c.parent != nil {
				c.parent(w.last())
			}
			c.live["bucket"] = string(bucket.ID)
			w.must(w.cloud.Put(fixtures.Object{Type: policy, ID: string(bucket.ID), Outputs: c.live}))
			// The child shares its parent's logical name, so the parent's name looks generated for it.
			w.creating(policy, "site", inputs{"bucket": string(bucket.ID), "text": "allow", "mode": "a"}, bucket)
			w.expect(c.want)
		})
	}
}

func TestSearchResultsAreNarrowed(t *testing.T) {
	ours := inputs{"cidr": "10.0.0.0/16", "tags": inputs{"Name": "shop-dev"}}
	twin := inputs{"cidr": "10.0.0.0/16", "tags": inputs{"Name": "shop-prod"}}
	untagged := inputs{"cidr": "10.0.0.0/16"}

	t.Run("by tags", func(t *testing.T) {
		w := newWorld(t)
		w.live(fixtures.Network, twin)
		w.live(fixtures.Network, untagged)
		w.creating(fixtures.Network, "net", ours)
		w.expect("unknown keep") // The untagged one may be ours, with its tags still to come.
		o := w.live(fixtures.Network, ours)
		w.expect("found adopt " + o.ID)
	})
	t.Run("a twin alone is an absence", func(t *testing.T) {
		w := newWorld(t)
		w.live(fixtures.Network, twin)
		w.creating(fixtures.Network, "net", ours)
		w.expect("absent drop")
	})
	t.Run("tags that were not asked for", func(t *testing.T) {
		w := newWorld(t)
		w.live(fixtures.Network, twin)
		w.creating(fixtures.Network, "net", untagged)
		w.options.AdoptLikely = true
		w.expect("unknown keep")
	})
	t.Run("by what the state records", func(t *testing.T) {
		w := newWorld(t)
		w.deployed(fixtures.Network, "other", ours)
		w.creating(fixtures.Network, "net", ours)
		w.expect("absent drop")
	})
	t.Run("by creation time", func(t *testing.T) {
		w := newWorld(t)
		w.live(fixtures.Network, untagged, inputs{"createdAt": w.ago(time.Hour)})
		o := w.live(fixtures.Network, untagged, inputs{"createdAt": w.ago(time.Minute)})
		w.creating(fixtures.Network, "net", untagged)
		w.expect("found adopt " + o.ID)
	})
	t.Run("not at all", func(t *testing.T) {
		w := newWorld(t)
		ids := []string{w.live(fixtures.Network, ours).ID, w.live(fixtures.Network, ours).ID}
		w.creating(fixtures.Network, "net", ours)
		w.options.AdoptLikely = true
		w.expect("unknown keep")
		equal(t, "candidates", []string{min(ids[0], ids[1]), max(ids[0], ids[1])}, w.findings[0].Candidates)
	})
	t.Run("two creates claim one resource", func(t *testing.T) {
		w := newWorld(t)
		o := w.live(fixtures.Network, ours)
		w.creating(fixtures.Network, "a", ours)
		w.creating(fixtures.Network, "b", ours)
		w.expect("unknown keep", "unknown keep")
		w.options.Answers = []pending.Answer{{Target: w.findings[1].URN, ID: o.ID}}
		w.expect("unknown keep", "found adopt "+o.ID)
	})
}

func TestANamesakeOfAnotherOwnerIsNeverAdopted(t *testing.T) {
	in := inputs{"name": "shop-dev-assets"}
	setup := func(t *testing.T) *world {
		t.Helper()
		w := newWorld(t)
		w.options.AdoptLikely = true
		w.creating(fixtures.Bucket, "assets", in)
		return w
	}
	t.Run("this stack", func(t *testing.T) {
		w := setup(t)
		w.deployed(fixtures.Bucket, "older", in)
		w.expect("foreign keep buckets/shop-dev-assets")
		w.expectReason(0, "Bucket older")
		w.options.Answers = []pending.Answer{{Target: w.findings[0].URN, ID: "buckets/shop-dev-assets"}}
		w.expect("foreign keep buckets/shop-dev-assets")
	})
	t.Run("another stack", func(t *testing.T) {
		w := setup(t)
		o := w.live(fixtures.Bucket, in)
		w.options.Owners = func(_ context.Context, asked []pending.Candidate) (map[pending.Candidate]string, error) {
			equal(t, "question", []pending.Candidate{{Type: fixtures.Bucket, ID: o.ID, Fingerprint: "folder://111111111111/" + o.ID}}, asked)
			return map[pending.Candidate]string{asked[0]: "shop/prod"}, nil
		}
		w.expect("foreign keep " + o.ID)
		w.expectReason(0, "shop/prod")
	})
	t.Run("the other stacks cannot be read", func(t *testing.T) {
		w := setup(t)
		w.live(fixtures.Bucket, in)
		w.options.Owners = func(context.Context, []pending.Candidate) (map[pending.Candidate]string, error) {
			return nil, errors.New("listing denied")
		}
		w.live(fixtures.Bucket, fixtures.Generated("own-1a2b3c4"))
		w.creating(fixtures.Bucket, "own", fixtures.Generated("own-1a2b3c4"))
		w.expect("unknown keep", "found adopt buckets/own-1a2b3c4")
		w.expectReason(0, "listing denied")
	})
}

func TestVanishedCreates(t *testing.T) {
	w := newWorld(t)
	w.live(fixtures.Database, fixtures.Generated("made-1a2b3c4"))
	w.live(fixtures.Bucket, inputs{"name": "shop-dev-assets"})
	w.creating(fixtures.Database, "made", fixtures.Generated("made-1a2b3c4"))
	w.creating(fixtures.Database, "failed", fixtures.Generated("failed-1a2b3c4"))
	w.creating(fixtures.Bucket, "clashed", inputs{"name": "shop-dev-assets"})
	w.creating("command:local:Command", "script", nil)
	w.options.Vanished, w.PendingOperations = w.document().Pending, nil
	w.options.AdoptLikely, w.options.Settle = true, time.Hour // An absence drops nothing here, so nothing waits.
	w.expect("found adopt databases/made-1a2b3c4", "likely keep buckets/shop-dev-assets")
	w.expectRecorded("made databases/made-1a2b3c4")
}

func TestASearchInsideAParent(t *testing.T) {
	w := newWorld(t)
	w.useRules(`version: 1
rules:
- type: folder:index:Network
  lookup: folder:index:getNetworks
  excluding: {lookup: 'folder:index:getNetworks', args: {main: true}}
  within: store
  proof: true`)
	parent := w.deployed(fixtures.Bucket, "parent", inputs{"name": "parent"})
	in := inputs{"store": string(parent.ID)}
	w.live(fixtures.Network, in, inputs{"main": true})
	w.creating(fixtures.Network, "net", in, parent)
	w.expect("absent drop")
	o := w.live(fixtures.Network, in)
	w.expect("found adopt " + o.ID)
}

func TestTheListOfDependenciesShowsWhoChoseAName(t *testing.T) {
	type listed = map[resource.PropertyKey][]resource.URN
	for name, c := range map[string]struct {
		listed listed
		age    time.Duration
		want   string
	}{
		"the program, with a commit hash":   {listed{"name": {}, "size": {}}, -time.Hour, "likely keep"},
		"the provider, in an earlier crash": {listed{"size": {}}, 48 * time.Hour, "found adopt"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.Declare(fixtures.Database, "db", inputs{"name": "db-1a2b3c4", "size": "s"})
			r.PropertyDependencies = c.listed
			w.Interrupt("creating", r)
			w.expect(c.want + " " + w.live(fixtures.Database, r.Inputs, inputs{"createdAt": w.ago(c.age)}).ID)
		})
	}
}
