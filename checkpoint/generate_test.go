package checkpoint_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"stateguard/checkpoint"
)

var seeds = flag.Uint64("seeds", 300, "how many generated cases each property is tried on")

func eachSeed(t *testing.T, property func(t *testing.T, random *rand.Rand)) {
	t.Helper()
	for seed := range *seeds {
		property(t, rand.New(rand.NewPCG(seed, 0)))
		if t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

// generate returns a valid deployment with every kind of link, and values that a careless rewrite would change.
func generate(random *rand.Rand) *apitype.DeploymentV3 {
	const version = "v3.277.0"
	root := resource.NewURN("dev", "shop", "", resource.RootStackType, "shop-dev")
	provider := resource.NewURN("dev", "shop", "", "pulumi:providers:cloud", "default")
	d := &apitype.DeploymentV3{
		Manifest: apitype.ManifestV1{Version: version, Magic: fmt.Sprintf("%x", sha256.Sum256([]byte(version)))},
		Resources: []apitype.ResourceV3{
			{URN: root, Type: resource.RootStackType},
			{URN: provider, Type: "pulumi:providers:cloud", Custom: true, ID: "p1"},
		},
	}
	earlier := func() resource.URN { return d.Resources[random.IntN(len(d.Resources))].URN }
	for i := range 1 + random.IntN(10) {
		r := apitype.ResourceV3{Type: tokens.Type(fmt.Sprintf("cloud:index:Kind%d", i%3)), Parent: earlier()}
		r.URN = resource.NewURN("dev", "shop", r.Parent.QualifiedType(), r.Type, fmt.Sprintf("r%d <\"é\">", i))
		if random.IntN(4) > 0 {
			r.Custom, r.ID, r.Provider = true, resource.ID(fmt.Sprint("id-", i)), string(provider)+"::p1"
			r.Inputs = map[string]any{"big": json.RawMessage("12345678901234567890.10"), "text": "a\"\\\n]}", "list": []any{nil, true}}
		}
		for range random.IntN(3) {
			r.Dependencies = append(r.Dependencies, earlier())
		}
		switch random.IntN(6) {
		case 0:
			r.PropertyDependencies = map[resource.PropertyKey][]resource.URN{"a.b": {earlier(), earlier()}, "c": {earlier()}}
		case 1:
			r.DeletedWith = earlier()
		}
		if d.Resources = append(d.Resources, r); r.Custom && random.IntN(6) == 0 {
			r.Delete, r.ID = true, r.ID+"-old"
			d.Resources = append(d.Resources, r)
		}
	}
	for range random.IntN(3) {
		entry := d.Resources[len(d.Resources)-1]
		entry.URN, entry.ID, entry.Delete = entry.URN+"-new", "", false
		d.PendingOperations = append(d.PendingOperations, apitype.OperationV2{Resource: entry, Type: apitype.OperationTypeCreating})
	}
	return d
}

// mutate does what hand edits and old bugs do. The result may still be valid.
func mutate(random *rand.Rand, d *apitype.DeploymentV3) {
	i, j := random.IntN(len(d.Resources)), random.IntN(len(d.Resources))
	switch r := &d.Resources[i]; random.IntN(14) {
	case 0, 1, 2:
		d.Resources[i], d.Resources[j] = d.Resources[j], d.Resources[i]
	case 3, 4, 5:
		if len(d.Resources) > 1 {
			d.Resources = slices.Delete(d.Resources, i, i+1)
		}
	case 6:
		d.Resources = append(d.Resources, *r)
	case 7:
		r.Dependencies = append(r.Dependencies, d.Resources[j].URN)
	case 8:
		r.Custom = !r.Custom
	case 9:
		r.Provider = []string{"nonsense", "urn:pulumi:a::b::c:d:e::f::id", r.Provider + "x", ""}[random.IntN(4)]
	case 10:
		r.PendingReplacement, r.Provider = true, "urn:pulumi:dev::shop::pulumi:providers:cloud::gone::id"
	case 11:
		d.Manifest.Magic = ""
	case 12:
		r.Delete = !r.Delete
	case 13:
		r.ID = ""
	}
}

func store(t *testing.T, d *apitype.DeploymentV3, indent string) []byte {
	t.Helper()
	envelope := map[string]any{"version": 3, "future": 1e3, "checkpoint": apitype.CheckpointV3{Stack: "organization/shop/dev", Latest: d}}
	data, err := json.Marshal(envelope)
	if indent != "" {
		data, err = json.MarshalIndent(envelope, "", indent)
	}
	check(t, err)
	return data
}

func parse(t *testing.T, data []byte) *checkpoint.Document {
	t.Helper()
	doc, err := checkpoint.Parse(data)
	check(t, err)
	return doc
}

func encode(t *testing.T, doc *checkpoint.Document) []byte {
	t.Helper()
	data, err := doc.Encode()
	check(t, err)
	return data
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
