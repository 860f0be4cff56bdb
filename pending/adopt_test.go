package pending_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/tidwall/gjson"

	"stateguard/checkpoint"
	"stateguard/fixtures"
	"stateguard/pending"
)

func with(in inputs, key string, value any) inputs {
	in[key] = value
	return in
}

func TestAdoptionKeepsTheEntryAndWhatTheCloudCannotShow(t *testing.T) {
	w := newWorld(t)
	w.live(fixtures.Database, fixtures.Generated("db-1a2b3c4"), inputs{"endpoint": "db.internal"})
	r := w.Declare(fixtures.Database, "db", with(with(fixtures.Generated("db-1a2b3c4"), "writeOnly", "x"), "quota", int64(1<<53+1)))
	r.Protect, r.IgnoreChanges = true, []string{"size"}
	w.Interrupt(checkpoint.Creating, r)
	w.expect("found adopt databases/db-1a2b3c4")
	w.expectRecorded("db databases/db-1a2b3c4")
	got := w.recorded("db")
	for path, want := range map[string]string{
		"inputs.quota": "9007199254740993", "protect": "true", "ignoreChanges.0": `"size"`,
		"outputs.endpoint": `"db.internal"`, "outputs.writeOnly": `"x"`,
	} {
		equal(t, path, want, got.Get(path).Raw)
	}
}

func TestTheNextUpFinishesAnUnfinishedCreate(t *testing.T) {
	for name, change := range map[string]func(*fixtures.Object){
		"still provisioning":       func(o *fixtures.Object) { o.Outputs["status"] = "CREATING" },
		"an unbound claim":         func(o *fixtures.Object) { o.Outputs["status"] = inputs{"phase": "Pending"} },
		"tags not set":             func(o *fixtures.Object) { o.Outputs["tags"] = inputs{} },
		"the provider's own error": func(o *fixtures.Object) { o.Unready = []string{"no replica is available"} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			in := with(fixtures.Generated("db-1a2b3c4"), "tags", inputs{"team": "a"})
			o := w.cloud.Make(fixtures.Database, in)
			change(&o)
			w.must(w.cloud.Put(o))
			w.creating(fixtures.Database, "db", in)
			w.expect("found adopt " + o.ID)
			w.expectRecorded("db " + o.ID + " initErrors")
		})
	}
}

func TestUnreadableOutputsMarkItForReplacement(t *testing.T) {
	w := newWorld(t)
	w.useRules("version: 1\nrules: [{type: 'folder:index:Bucket', id: 'buckets/{name}', replace: true}]")
	w.live(fixtures.Bucket, fixtures.Generated("key-1a2b3c4"))
	w.creating(fixtures.Bucket, "key", fixtures.Generated("key-1a2b3c4"))
	w.expect("found adopt buckets/key-1a2b3c4")
	w.expectRecorded("key buckets/key-1a2b3c4 taint")
	equal(t, "features", []string{"taint"}, w.after.Features)

	w.Manifest.Version, w.Manifest.Magic = "", "" // An older Pulumi would refuse the feature.
	w.expect("found adopt buckets/key-1a2b3c4")
	w.expectRecorded("key buckets/key-1a2b3c4 delete")
	equal(t, "version", 3, w.after.Version)
}

func TestLinksThatHaveLeftTheState(t *testing.T) {
	w := newWorld(t)
	kept := w.deployed(fixtures.Bucket, "kept", inputs{"name": "kept"})
	gone := w.Declare(fixtures.Bucket, "gone", nil).URN
	for _, name := range []string{"db", "stranded"} {
		w.live(fixtures.Database, fixtures.Generated(name+"-1a2b3c4"))
	}
	r := w.Declare(fixtures.Database, "db", fixtures.Generated("db-1a2b3c4"))
	r.Parent, r.DeletedWith, r.Dependencies = gone, gone, []resource.URN{gone, kept.URN}
	r.PropertyDependencies = map[resource.PropertyKey][]resource.URN{"size": {gone}}
	w.Interrupt(checkpoint.Creating, r)
	stranded := w.Declare(fixtures.Database, "stranded", fixtures.Generated("stranded-1a2b3c4"))
	stranded.Provider += "-no-more"
	w.Interrupt(checkpoint.Creating, stranded)

	w.expect("found adopt databases/db-1a2b3c4", "unknown keep")
	w.expectReason(1, "provider is no longer in the state")
	equal(t, "dependencies", []string{string(kept.URN)}, w.recorded("db").Dependencies)
	equal(t, "URN", string(r.URN), w.recorded("db").URN)
}

func TestSecretsStayEncryptedAndOutOfFindings(t *testing.T) {
	const password, token, key, credential = "hunter2-password", "marked-token", "additional-key", "provider-credential"
	w := newWorld(t)
	w.Provider(fixtures.Package, "default", inputs{"token": fixtures.Secret(credential)})
	o := w.cloud.Make(fixtures.Database, fixtures.Generated("db-1a2b3c4"))
	o.Outputs["token"], o.Outputs["key"], o.Secret = token, key, []string{"token"}
	o.Outputs["url"], o.Outputs["login"] = "pg://admin:"+password+"@db", inputs{"user": "admin", "pin": "12"}
	o.Unready = []string{"cannot log in with " + password}
	w.must(w.cloud.Put(o))
	in := with(fixtures.Generated("db-1a2b3c4"), "password", fixtures.Secret(password))
	r := w.Declare(fixtures.Database, "db", with(in, "login", inputs{"user": "admin", "pin": fixtures.Secret("12")}))
	r.AdditionalSecretOutputs = []resource.PropertyKey{"key"}
	w.Interrupt(checkpoint.Creating, r)

	w.expect("found adopt " + o.ID)
	for path, want := range map[string]string{"password": password, "token": token, "key": key, "url": "pg://admin:" + password + "@db", "login.pin": "12"} {
		got, err := fixtures.Decrypt(w.recorded("db").Get("outputs." + path + ".ciphertext").Str)
		w.must(err)
		equal(t, path, `"`+want+`"`, got)
	}
	equal(t, "a public output", "admin", w.recorded("db").Get("outputs.login.user").Str)
	shown := w.encoded + w.findings[0].Reason
	if configured := string(w.calls("Configure")[0].Request); !strings.Contains(configured, credential) {
		t.Errorf("the provider did not get its decrypted configuration: %s", configured)
	}

	w.must(w.cloud.Break(fixtures.Faults{Deny: "denied for admin with " + password + " and " + credential + " at https://u:url-password@host/?sig=signature"}))
	w.expect("unknown keep")
	w.expectReason(0, "denied for [value] with [secret]")
	shown += w.findings[0].Reason
	for _, secret := range []string{password, token, key, credential, "url-password", "signature"} {
		if strings.Contains(shown, secret) {
			t.Errorf("%q is in plain text", secret)
		}
	}
}

func TestWithoutTheKeyOnlyWhatNeedsItIsUnknown(t *testing.T) {
	w := newWorld(t)
	w.setenv("PULUMI_CONFIG_PASSPHRASE=wrong")
	w.live(fixtures.Bucket, fixtures.Generated("plain-1a2b3c4"))
	w.creating(fixtures.Bucket, "plain", fixtures.Generated("plain-1a2b3c4"))
	w.live(fixtures.Bucket, fixtures.Generated("input-1a2b3c4"))
	w.creating(fixtures.Bucket, "input", with(fixtures.Generated("input-1a2b3c4"), "password", fixtures.Secret("x")))
	output := w.cloud.Make(fixtures.Bucket, with(fixtures.Generated("output-1a2b3c4"), "token", "t"))
	output.Secret = []string{"token"}
	w.must(w.cloud.Put(output))
	w.creating(fixtures.Bucket, "output", fixtures.Generated("output-1a2b3c4"))
	w.creating(fixtures.Bucket, "name", inputs{"name": fixtures.Secret("hidden")})

	w.expect("found adopt buckets/plain-1a2b3c4", "unknown keep", "unknown keep", "unknown keep")
	for i := 1; i < len(w.findings); i++ {
		w.expectReason(i, "incorrect passphrase")
	}
}

func TestTheOperatorsAnswers(t *testing.T) {
	w := newWorld(t)
	w.useRules("version: 1")
	o := w.live(fixtures.Network, inputs{"cidr": "10.9.0.0/16"})
	for _, name := range []string{"right", "wrong", "dropped", "shared"} {
		w.creating(fixtures.Network, name, inputs{"cidr": "10.0.0.0/16"})
	}
	w.creating(fixtures.Network, "shared", inputs{"cidr": "10.1.0.0/16"})
	entries := w.document().Pending
	w.options.Answers = []pending.Answer{
		{Target: entries[0].Resource.URN, ID: o.ID}, {Target: entries[1].Key, ID: "net-{0}"},
		{Target: entries[2].Resource.URN, Drop: true}, {Target: entries[3].Resource.URN, Drop: true},
	}
	w.expect("found adopt "+o.ID, "unknown keep", "unknown drop", "unknown keep", "unknown keep")
	w.expectReason(3, "by its key")
}

func TestAHalfDoneImportOfAPendingCreate(t *testing.T) {
	w := newWorld(t)
	o := w.live(fixtures.Network, inputs{"cidr": "10.0.0.0/16"})
	r := w.Declare(fixtures.Network, "net", inputs{"cidr": "10.0.0.0/16"})
	r.ID = resource.ID(o.ID)
	w.Interrupt(checkpoint.Importing, r)
	w.expect("found adopt " + o.ID)
}

func TestApplyRefusesAMadeUpAdoption(t *testing.T) {
	w := newWorld(t)
	w.creatingAbsent()
	doc := w.document()
	if err := pending.Apply(doc, []pending.Finding{{Key: doc.Pending[0].Key, Action: pending.Adopt}}); err == nil || len(doc.Pending) != 1 {
		t.Errorf("Apply returned %v and left %d entries", err, len(doc.Pending))
	}
}

func TestWhatTheSecondReadStartsFrom(t *testing.T) {
	w := newWorld(t)
	w.useRules("version: 1\nrules: [{type: 'folder:index:Bucket', id: 'buckets/{name}', resend: body}]")
	w.live(fixtures.Bucket, fixtures.Generated("api-1a2b3c4"), inputs{"role": "arn:aws:iam::1:role/api", "size": "s", "__pulumi_raw_state_delta": inputs{}})
	w.creating(fixtures.Bucket, "api", inputs{"name": "api-1a2b3c4", "__defaults": []any{"name"}, "role": "api", "size": "l", "body": "{}", "forceDestroy": true})
	w.expect("found adopt buckets/api-1a2b3c4")
	seeded := gjson.GetBytes(w.calls("Read")[1].Request, `properties.[role,size,forceDestroy,body,__pulumi_raw_state_delta]`).Raw
	equal(t, "state sent", `["api","s",true]`, seeded)
}
