package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stateguard/e2e/lab"
	"stateguard/e2e/tools/sdks"
	"stateguard/pending/rules"
)

func TestRulesNameOnlyWhatProvidersPublish(t *testing.T) {
	t.Parallel()
	for _, pkg := range []string{"aws", "aws-native", "azure", "azure-native", "gcp", "kubernetes"} {
		t.Run(pkg, func(t *testing.T) {
			files, err := rules.Builtin(pkg)
			lab.Check(t, err)
			if len(files) == 0 {
				t.Fatal("the package has no rules")
			}
			provider := sdkProvider{pkg: pkg, published: publishedSDKs(t, pkg)}
			if pkg == "aws" {
				provider.bridged = bridgedAWS(t, files)
			}
			for _, fault := range provider.faults(files) {
				t.Error(fault)
			}
		})
	}
}

func TestMisnamedRulesAreNoticed(t *testing.T) {
	t.Parallel()
	file, err := rules.Parse("test", []byte(`
version: 1
rules:
  - {type: 'aws:sqs/queue:Kueue', id: '{name}'}
  - {type: 'aws:sns/topic:Topic', id: '{topicName}', present: polcy, ignore: 'nothing*'}
  - {type: 'aws:eks/cluster:Cluster', id: '{name}', within: vpcConfig.subnets}
  - {type: 'aws:ec2/vpc:Vpc', lookup: 'aws:ec2/getVpcz:getVpcz'}
  - {type: 'aws:efs/accessPoint:AccessPoint', lookup: 'aws:efs/getAccessPoints:getAccessPoints', args: {fileSystem: x}, result: names}
`))
	lab.Check(t, err)
	provider := sdkProvider{pkg: "aws", published: publishedSDKs(t, "aws")}
	expect(t, "faults", provider.faults([]*rules.File{file}), []string{
		"aws:ec2/vpc:Vpc: no function aws:ec2/getVpcz:getVpcz",
		"aws:efs/accessPoint:AccessPoint: aws:efs/getAccessPoints:getAccessPoints has no argument fileSystem",
		"aws:efs/accessPoint:AccessPoint: aws:efs/getAccessPoints:getAccessPoints has no result names",
		"aws:efs/accessPoint:AccessPoint: aws:efs/getAccessPoints:getAccessPoints requires fileSystemId",
		"aws:eks/cluster:Cluster: no input vpcConfig.subnets",
		"aws:eks/cluster:Cluster: no output vpcConfig.subnets",
		"aws:sns/topic:Topic: no input matches nothing*",
		"aws:sns/topic:Topic: no input topicName",
		"aws:sns/topic:Topic: no output polcy",
		"aws:sns/topic:Topic: no route can serve aws:sns/topic:Topic",
		"aws:sqs/queue:Kueue: no type aws:sqs/queue:Kueue",
	})
}

func publishedSDKs(t *testing.T, pkg string) []*sdks.SDK {
	t.Helper()
	cache := filepath.Join(filepath.Dir(lab.Tool(t, "pulumi")), "..", "sdks")
	published, err := sdks.Published(t.Context(), cache, pkg)
	lab.Check(t, err)
	return published
}

// bridgedAWS returns the real Terraform provider's schema, under the names that the bridge gives it.
func bridgedAWS(t *testing.T, files []*rules.File) *sdks.SDK {
	t.Helper()
	var names []string
	for _, file := range files {
		for _, settings := range file.Packages {
			for _, fact := range settings.Scope {
				names = append(names, fact.DataSource)
			}
		}
		for _, rule := range file.Rules {
			names = append(names, terraformNames(rule)...)
		}
	}
	slices.Sort(names)
	shell := lab.NewShell(t)
	schema := shell.Must("pulumi", "package", "get-schema", lab.Tool(t, "pulumi-resource-terraform-provider"),
		lab.Tool(t, "terraform-provider-aws"), "--", "--include", strings.Join(slices.Compact(names), ","))
	sdk, err := sdks.FromSchema("the bridge", []byte(schema))
	lab.Check(t, err)
	return sdk
}

// terraformNames returns the resources and the data sources that a rule names.
func terraformNames(rule *rules.Rule) []string {
	names := slices.Clone(rule.Terraform)
	for _, route := range withExclusions(rule.Routes) {
		if route.DataSource != "" {
			names = append(names, route.DataSource)
		}
	}
	return names
}

func withExclusions(routes []rules.Route) []rules.Route {
	all := slices.Clone(routes)
	for _, route := range routes {
		if route.Excluding != nil {
			all = append(all, *route.Excluding)
		}
	}
	return all
}
