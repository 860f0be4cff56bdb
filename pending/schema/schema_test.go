package schema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stateguard/pending/props"
	"stateguard/pending/rules"
	"stateguard/pending/schema"
)

// routes renders each route as "ID" or "lookup", with a leading ! for proof and a trailing ? if it is strict.
func routes(t testing.TB, token, docs, functions, inputs string) []string {
	t.Helper()
	description, _ := json.Marshal("A thing.\n\n## Import\n\n" + docs)
	published := schema.Parse(fmt.Sprintf(`{"resources": {%q: {"description": %s}}, "functions": {%s}}`, token, description, functions))
	kind, err := new(rules.Set).Kind(token)
	if err != nil {
		t.Fatal(err)
	}
	values, _ := props.FromState(inputs, func(s string) (string, error) { return s, nil })
	source := func(name string) (props.Value, error) {
		if fact, ok := strings.CutPrefix(name, "$"); ok {
			return props.String(strings.ToUpper(fact)), nil
		}
		return values.At(name), nil
	}
	var got []string
	for _, route := range published.Routes(kind, values) {
		text, _ := route.ID.Text(source)
		if route.Searches() {
			text = route.String()
		}
		if route.Proves() {
			text = "!" + text
		}
		if route.Strict {
			text += "?"
		}
		got = append(got, text)
	}
	return got
}

func command(id string) string { return "```sh\n$ pulumi import a:b:C example " + id + "\n```\n" }

func using(fields, example string) string {
	return "Using `pulumi import`, import things using " + fields + ". For example:\n\n" + command(example)
}

const (
	group   = "/subscriptions/0/resourceGroups/g"
	inGroup = "/subscriptions/SUBSCRIPTION/resourceGroups/rg"
	pools   = "* `projects/{{project}}/locations/{{location}}/clusters/{{cluster}}/pools/{{pool_id}}`\n"
	grants  = "* projects/{{project}}/topics/{{name}}\n\n" + `$ terraform import google_x_iam_member.a "projects/{{project}}/topics/{{topic}} roles/viewer user:a"`
)

func TestRoutesFromTheSchema(t *testing.T) {
	identity := func(required, optional string) string {
		return "#### Required\n\n" + required + "\n\n#### Optional\n\n* `region` (String) x\n" + optional + "\n\n"
	}
	for _, c := range []struct {
		name, token, docs, functions, inputs string
		want                                 []string
	}{
		{"a format", "gcp:x/pool:Pool", pools, "", `{"location":"l","cluster":"c","poolId":"p"}`,
			[]string{"!projects/PROJECT/locations/l/clusters/c/pools/p"}},
		{"a parent given by its path", "gcp:x/pool:Pool", pools, "", `{"location":"l","cluster":"projects/a/locations/b/clusters/c","poolId":"p"}`,
			[]string{"!projects/a/locations/b/clusters/c/pools/p"}},
		{"a parent given by its link", "gcp:x/pool:Pool", pools, "", `{"location":"l","cluster":"https://x.test/v1/projects/a/locations/b/clusters/c","poolId":"p"}`,
			[]string{"!projects/a/locations/b/clusters/c/pools/p"}},
		{"a path that stands for an unset location", "gcp:x/pool:Pool", pools, "", `{"cluster":"projects/a/locations/b/clusters/c","poolId":"p"}`,
			[]string{"!projects/a/locations/b/clusters/c/pools/p"}},
		{"a guessed placeholder", "gcp:x/pool:Pool", pools, "", `{"location":"l","cluster":"c","name":"p"}`,
			[]string{"projects/PROJECT/locations/l/clusters/c/pools/p", "p"}},
		{"a name that the server assigns", "gcp:x/policy:Policy", "* `projects/{{project}}/policies/{{name}}`", "", `{"displayName":"d"}`, nil},
		{"a zone that is not the provider's", "gcp:x/set:Set", "* `managedZones/{{zone}}/sets/{{name}}`", "", `{"name":"n"}`,
			[]string{"managedZones/ZONE/sets/n", "n"}},
		{"a grant", "gcp:x/topicIamMember:TopicIamMember", grants, "", `{"topic":"t","role":"roles/r","member":"user:u"}`,
			[]string{"!projects/PROJECT/topics/t roles/r user:u?", "t roles/r user:u?"}},

		{"a path", "azure-native:x:Site", command("/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}/providers/Microsoft.Web/sites/{name} "), "",
			`{"resourceGroupName":"rg","name":"n"}`, []string{"!" + inGroup + "/providers/Microsoft.Web/sites/n"}},
		{"a setting of a parent", "azure-native:x:Settings", command("/{scope}/config/appsettings"), "", `{"scope":"/a/b"}`, []string{"!/a/b/config/appsettings?"}},
		{"a path with an example's names", "azure-native:x:Site", command("/subscriptions/{subscriptionId}/resourceGroups/demo/providers/Microsoft.Web/sites/{name}"), "",
			`{"resourceGroupName":"rg","name":"n"}`, []string{"/subscriptions/SUBSCRIPTION/resourceGroups/demo/providers/Microsoft.Web/sites/n"}},

		{"parents by name", "azure:x/record:Record", command(group + "/providers/Microsoft.Network/dnsZones/z/A/r"), "",
			`{"resourceGroupName":"rg","zoneName":"zz","name":"n"}`, []string{"!" + inGroup + "/providers/Microsoft.Network/dnsZones/zz/A/n"}},
		{"a parent by ID", "azure:x/db:Db", command(group + "/providers/Microsoft.Sql/servers/s/databases/d"), "",
			`{"serverId":"` + inGroup + `/providers/Microsoft.Sql/servers/one","sourceServerId":"` + inGroup + `/providers/Microsoft.Sql/servers/two","name":"n"}`,
			[]string{"!" + inGroup + "/providers/Microsoft.Sql/servers/one/databases/n"}},
		{"an example that ends in a GUID", "azure:x/key:Key", command(group + "/providers/Microsoft.X/keys/00000000-0000-0000-0000-000000000000"), "",
			`{"resourceGroupName":"rg","name":"n"}`, []string{inGroup + "/providers/Microsoft.X/keys/n"}},
		{"a parent that no input names", "azure:x/db:Db", command(group + "/providers/Microsoft.Sql/servers/s/databases/d"), "",
			`{"resourceGroupName":"rg","storageAccountName":"a","name":"n"}`, nil},

		{"one field", "aws:x/job:Job", using("the `name`", "example"), "", `{"name":"n"}`, []string{"!n"}},
		{"a parent's field", "aws:x/policy:Policy", using("the `bucket`", "example"), "", `{"bucket":"b"}`, []string{"!b?"}},
		{"an example that belies the text", "aws:x/job:Job", using("the `name`", "a1b2c3d4-d5f6"), "", `{"name":"n"}`, []string{"n", "n"}},
		{"two fields in either order", "aws:x/job:Job", using("`queue` and `name`", "q,n"), "", `{"name":"n","queue":"q"}`, []string{"!q,n", "!n,q"}},
		{"an optional part that is set", "aws:x/url:Url", identity("* `name` (String) x", "* `qualifier` (String) x") + command("example"), "",
			`{"name":"n","qualifier":"q"}`, []string{"n", "n"}},
		{"an ARN", "aws:x/job:Job", using("the `arn`", "arn:aws:x:us-east-1:123456789012:job/example"), "", `{"name":"n"}`,
			[]string{"arn:PARTITION:x:REGION:ACCOUNT:job/n", "n"}},
		{"a lookup function", "aws:x/job:Job", using("the `id`", "j-123"), `"aws:x/getJob:getJob": {"inputs": {"required": ["name"]}}`, `{"name":"n"}`,
			[]string{"the lookup getJob", "n"}},

		{"a primary identifier", "aws-native:x:Job", "", `"aws-native:x:getJob": {"inputs": {"required": ["jobName"]}}`, `{"jobName":"n"}`, []string{"!n"}},
		{"an identifier that the server assigns", "aws-native:x:Job", "", `"aws-native:x:getJob": {"inputs": {"required": ["arn"]}}`, `{"jobName":"n"}`, []string{"n"}},
	} {
		if diff := cmp.Diff(c.want, routes(t, c.token, c.docs, c.functions, c.inputs)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func FuzzDocumentation(f *testing.F) {
	for _, docs := range []string{pools, grants, using("`a` and `name`", "a/b"), command(group + "/providers/A/b/c"), command("/{name}/x")} {
		f.Add(docs, `{"name":"n","a":"projects/p","role":"r","topic":"t","resourceGroupName":"g"}`)
	}
	f.Fuzz(func(t *testing.T, docs, inputs string) {
		for _, token := range []string{"acme:x/a:A", "acme:x/aIamMember:AIamMember", "azure:x/a:A", "azure-native:x:A"} {
			routes(t, token, docs, "", inputs) // Documentation is free text: none of it may cause a panic.
		}
	})
}
