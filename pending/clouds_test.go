package pending_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"stateguard/checkpoint"
	"stateguard/fixtures"
	"stateguard/pending"
)

const (
	role    = "aws:iam/role:Role"
	topic   = "aws:sns/topic:Topic"
	service = "kubernetes:core/v1:Service"
)

func TestARecordedCrashOfTheBridgedAWSProvider(t *testing.T) {
	w := newWorld(t, "terraform-provider")
	const queue = "https://sqs.us-east-1.amazonaws.com/111111111111/orders-3004510"
	for _, o := range []fixtures.Object{
		{Type: "aws:index/vpc:Vpc", ID: "vpc-1", Outputs: inputs{"cidrBlock": "10.1.0.0/16", "tags": inputs{"Project": "shop", "Stack": "dev"}}},
		{Type: "aws:index/vpc:Vpc", ID: "vpc-2", Outputs: inputs{"cidrBlock": "10.1.0.0/16", "tags": inputs{"Project": "shop", "Stack": "prod"}}},
		{Type: "aws:index/iamRole:IamRole", ID: "worker-eba98b9", Outputs: inputs{"name": "worker-eba98b9"}},
		{Type: "aws:index/sqsQueue:SqsQueue", ID: queue, Outputs: inputs{"name": "orders-3004510"}},
	} {
		w.must(w.cloud.Put(o))
	}
	raw, err := fixtures.AWSCrash()
	w.must(err)
	doc, err := checkpoint.Parse(raw)
	w.must(err)
	var got []string
	for _, f := range pending.Resolve(t.Context(), doc, w.options) {
		got = append(got, string(f.Action)+" "+f.ID)
	}
	equal(t, "findings", []string{"adopt vpc-1", "adopt worker-eba98b9", "adopt " + queue, "drop "}, got)
	equal(t, "package", "aws", gjson.GetBytes(w.calls("Parameterize")[0].Request, "value.name").Str)
	equal(t, "configuration", `{"version":"0.0.0"}`, gjson.GetBytes(w.calls("Configure")[0].Request, "args|@ugly").Raw)
}

func TestTheAWSAccountAndRegionAreChecked(t *testing.T) {
	for name, c := range map[string]struct {
		config       inputs
		arn          string
		want, reason string
	}{
		"both as recorded":        {nil, "arn:aws:sns:us-east-1:111111111111:old", "absent drop", "account is the one in the state"},
		"another account":         {nil, "arn:aws:sns:us-east-1:999999999999:old", "unknown keep", "account 111111111111"},
		"another region":          {nil, "arn:aws:sns:eu-west-1:111111111111:old", "unknown keep", "region us-east-1"},
		"only global resources":   {nil, "arn:aws:iam::111111111111:role/old", "unknown keep", "confirms the region"},
		"the region is in config": {inputs{"region": "eu-west-1"}, "arn:aws:iam::111111111111:role/old", "absent drop", "account"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "aws")
			w.options.ProjectDir = ""
			w.Provider("aws", "default", c.config)
			w.Record(w.Declare(role, "old", nil), fixtures.Object{ID: "old", Outputs: inputs{"arn": c.arn}})
			w.creating(topic, "alerts", fixtures.Generated("alerts-1a2b3c4"))
			w.expect(c.want)
			w.expectReason(0, c.reason)
		})
	}
}

func TestAResourceInARegionOfItsOwn(t *testing.T) {
	w := newWorld(t, "aws")
	w.Provider("aws", "default", inputs{"version": "7.1.0", "region": "us-east-1"})
	const arn = "arn:aws:sns:eu-west-1:111111111111:alerts-1a2b3c4"
	w.must(w.cloud.Put(fixtures.Object{Type: topic, ID: arn, ImportID: arn + "@eu-west-1", Outputs: inputs{"arn": arn}}))
	w.creating(topic, "alerts", with(fixtures.Generated("alerts-1a2b3c4"), "region", "eu-west-1"))
	w.expect("found adopt " + arn)
	equal(t, "ID read", arn+"@eu-west-1", gjson.GetBytes(w.calls("Read")[0].Request, "id").Str)
}

func manifest(metadata inputs) inputs {
	return inputs{"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": inputs{"type": "ClusterIP"}}
}

func (w *world) inCluster(id, manager string, metadata inputs) {
	metadata["uid"], metadata["managedFields"] = "uid-"+id, []any{inputs{"manager": manager, "operation": "Apply"}}
	w.must(w.cloud.Put(fixtures.Object{Type: service, ID: id, Outputs: manifest(metadata)}))
}

func TestKubernetesObjects(t *testing.T) {
	w := newWorld(t, "kubernetes")
	w.setenv("PULUMI_K8S_DELETE_UNREACHABLE=true")
	w.Provider("kubernetes", "default", inputs{"deleteUnreachable": "true"})
	namespace := fixtures.Object{Type: "kubernetes:core/v1:Namespace", ID: "team", Outputs: inputs{"metadata": inputs{"uid": "n"}}}
	w.must(w.cloud.Put(namespace))
	w.Record(w.Declare(namespace.Type, "team", nil), namespace)
	const pulumi = "pulumi-kubernetes-5e1f00aa"

	w.creating(service, "auto", manifest(inputs{"name": "auto-1a2b3c4d", "namespace": "a", "annotations": inputs{"pulumi.com/autonamed": "true"}}))
	w.inCluster("a/auto-1a2b3c4d", pulumi, inputs{"name": "auto-1a2b3c4d", "namespace": "a"})
	w.creating(service, "inside", manifest(inputs{"name": "inside", "namespace": "team"}))
	w.inCluster("team/inside", pulumi, inputs{"name": "inside", "namespace": "team"})
	w.creating(service, "helm", manifest(inputs{"name": "helm", "namespace": "team"}))
	w.inCluster("team/helm", "helm", inputs{"name": "helm", "namespace": "team"})
	w.creating(service, "prefixed", manifest(inputs{"generateName": "job-", "namespace": "a"}))
	w.inCluster("a/job-x7k2p", pulumi, inputs{"name": "job-x7k2p", "generateName": "job-", "namespace": "a", "creationTimestamp": w.ago(time.Minute)})
	w.creating(service, "unmade", manifest(inputs{"generateName": "other-", "namespace": "a"}))
	w.creating(service, "absent", manifest(inputs{"name": "absent", "namespace": "a"}))

	w.expect("found adopt a/auto-1a2b3c4d", "found adopt team/inside", "foreign keep team/helm", "found adopt a/job-x7k2p", "unknown keep", "absent drop")
	equal(t, "field manager", pulumi, w.recorded("auto").Get("outputs.__fieldManager").Str)
	variables := gjson.GetBytes(w.calls("Configure")[0].Request, "variables").Map()
	equal(t, "deleteUnreachable", "false", variables["kubernetes:config:deleteUnreachable"].Str)
}

func TestRenderedYAMLCannotBeJudged(t *testing.T) {
	w := newWorld(t, "kubernetes")
	w.Provider("kubernetes", "default", inputs{"renderYamlToDirectory": "out"})
	w.creating(service, "web", manifest(inputs{"name": "web"}))
	w.expect("unknown keep")
	equal(t, "calls", 0, len(w.calls()))
}

func TestAProviderGetsItsMappedVariables(t *testing.T) {
	w := newWorld(t)
	w.Provider(fixtures.Package, "default", inputs{"__internal": inputs{"envVarMappings": inputs{"SECOND": fixtures.AccountVariable}}})
	w.setenv("SECOND=222222222222")
	w.cloud.Account = "222222222222"
	w.live(fixtures.Bucket, fixtures.Generated("new-1a2b3c4"))
	w.creatingAbsent()
	w.expect("found adopt buckets/new-1a2b3c4")
	equal(t, "account", true, strings.Contains(pending.Fingerprint(w.recorded("new")), "222222222222"))
}
