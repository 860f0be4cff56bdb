package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"stateguard/e2e/lab"
)

const network = `  network:
    type: aws:Vpc
    properties:
      cidrBlock: 10.1.0.0/16
      enableDnsHostnames: true
      tags: {Project: "${pulumi.project}", Stack: "${pulumi.stack}"}
`

// crashWithFourCreates leaves a VPC, a queue and a role that reached the cloud, and a topic that did not.
func crashWithFourCreates(t *testing.T) (*lab.Project, *lab.AWS) {
	t.Helper()
	project, cloud := newAWSProject(t, resources(network, "  orders: {type: aws:SqsQueue}\n", role("worker", "", ""), topic("alerts", "", "")))
	project.Crash(cloud.HoldAfter(lab.Action("CreateVpc")), cloud.HoldAfter(lab.Action("CreateQueue")),
		cloud.HoldAfter(lab.Action("CreateRole")), cloud.HoldBefore(lab.Action("CreateTopic")))
	expect(t, "pending after the crash", project.State().Operations(),
		[]string{"creating alerts", "creating network", "creating orders", "creating worker"})
	return project, cloud
}

// changesCloud matches the AWS calls that are not reads.
func changesCloud(r lab.Request) bool {
	return !slices.ContainsFunc([]string{"Get", "Describe", "List"}, func(verb string) bool { return strings.HasPrefix(r.Action(), verb) })
}

func TestCrashedAWSDeploymentIsRecovered(t *testing.T) {
	t.Parallel()
	project, cloud := crashWithFourCreates(t)
	crashed := lab.ReadFile(t, project.CheckpointPath())
	calls, changes := cloud.Count(lab.Any), cloud.Count(changesCloud)

	if blocked := project.Run("pulumi", lab.UpArgs()...); !strings.Contains(blocked.Output(), "locked") {
		t.Fatalf("the crash did not leave the stack locked:\n%s", blocked.Output())
	}
	project.Stateguard(2, "scan")
	expect(t, "cloud calls of a scan", cloud.Count(lab.Any)-calls, 0)

	plan := project.Stateguard(2, "repair", "--settle", "0s")
	expectMention(t, "the plan", plan.Stdout, "--yes")
	expect(t, "checkpoint after a plan", lab.ReadFile(t, project.CheckpointPath()), crashed)
	expect(t, "locks after a plan", len(project.Locks()), 1)

	stack := repairNow(project.Shell, 0)
	expect(t, "status", stack.Status, "repaired")
	expect(t, "locks", lockVerdicts(stack), []string{"dead remove"})
	expect(t, "verdicts", stack.Verdicts(), verdicts{
		"network": "creating found adopt", "orders": "creating found adopt",
		"worker": "creating found adopt", "alerts": "creating absent drop",
	})
	expect(t, "locks left", project.Locks(), nil)
	expect(t, "changes that stateguard made to the cloud", cloud.Count(changesCloud)-changes, 0)
	expect(t, "status after the repair", project.StackReport(0, "scan").Status, "clean")

	expect(t, "the next up, but for updates that finish adopted creates", withoutUpdates(project.Up()), []string{"create alerts"})

	state := project.State()
	expect(t, "pending after the next up", state.Operations(), nil)
	vpcs := cloud.Query("ec2", "DescribeVpcs", "Filter.1.Name", "cidr", "Filter.1.Value.1", "10.1.0.0/16")
	expect(t, "VPCs", lab.Elements(vpcs, "vpcId"), recordedIDs(state, "network"))
	// The provider sets this in a second call, which the crash cut off.
	hostnames := cloud.Query("ec2", "DescribeVpcAttribute", "VpcId", state.Named("network")[0].ID, "Attribute", "enableDnsHostnames")
	expect(t, "DNS hostnames of the VPC", lab.Elements(hostnames, "value"), []string{"true"})
	expect(t, "roles", roleNames(cloud), recordedIDs(state, "worker"))
	expect(t, "topics", topicARNs(cloud), recordedIDs(state, "alerts"))
	expect(t, "queues", gjson.Get(cloud.JSON("sqs", "AmazonSQS.ListQueues", "{}"), "QueueUrls.#").Int(), 1)
	expect(t, "recorded queues", len(state.Named("orders")), 1)
}

func TestAdoptedAWSResourcesAreFinishedAndDestroyed(t *testing.T) {
	t.Parallel()
	const password = "hunter2-parameter"
	created := resources(topic("alerts", "displayName: Alerts, tags: {Team: checkout}", ""),
		declare("assets", "aws:S3Bucket", "bucket: assets-shop-dev, forceDestroy: true, tags: {Team: checkout}", ""),
		declare("password", "aws:SsmParameter", `name: /shop/dev/password, type: SecureString, value: {"fn::secret": `+password+"}", ""))
	project, cloud := newAWSProject(t, created+network+
		declare("orders", "aws:SqsQueue", "", "")+declare("logs", "aws:S3Bucket", "bucket: logs-shop-dev", ""))
	project.Crash(cloud.HoldAfter(lab.Action("CreateTopic")), cloud.HoldAfter(lab.Action("PutParameter")),
		cloud.HoldAfter(lab.Path(http.MethodPut, "/assets-shop-dev")), cloud.HoldBefore(lab.Path(http.MethodPut, "/logs-shop-dev")),
		cloud.HoldBefore(lab.Action("CreateVpc")), cloud.HoldBefore(lab.Action("CreateQueue")))

	expect(t, "verdicts", repairNow(project.Shell, 0).Verdicts(), verdicts{
		"alerts": "creating found adopt", "assets": "creating found adopt", "password": "creating found adopt",
		"network": "creating absent drop", "orders": "creating absent drop", "logs": "creating absent drop",
	})
	if strings.Contains(filesUnder(t, project.Backend.Name), password) {
		t.Error("the parameter's value is stored in plain text")
	}

	project.Program(created)
	expect(t, "the next up, but for updates that finish adopted creates", withoutUpdates(project.Up()), nil)
	expect(t, "tags of the bucket", lab.Elements(cloud.S3(http.MethodGet, "/assets-shop-dev?tagging"), "Value"), []string{"checkout"})

	// The cloud never shows forceDestroy, and without it a bucket that holds an object cannot be destroyed.
	cloud.S3(http.MethodPut, "/assets-shop-dev/logo")
	project.Pulumi("destroy", "--yes", "--skip-preview")
	expect(t, "buckets", lab.Elements(cloud.S3(http.MethodGet, "/"), "Name"), nil)
	expect(t, "topics", topicARNs(cloud), nil)
}

func TestCreateThatLandsWhileSettlingIsAdopted(t *testing.T) {
	t.Parallel()
	project, cloud := newAWSProject(t, resources(role("worker", "", "")))
	create := cloud.HoldBefore(lab.Action("CreateRole"))
	project.Crash(create)

	firstRead := cloud.HoldAfter(lab.Action("GetRole"))
	repair := project.Start("stateguard", "repair", "--yes", "--settle", "1s")
	repair.AwaitHolds(firstRead)
	expect(t, "roles at the first read", roleNames(cloud), nil)
	create.Release()
	repair.Await("the late create", create.Served())
	firstRead.Release()

	if result := repair.Wait(); result.Code != 0 {
		t.Fatalf("exit %d:\n%s", result.Code, result.Output())
	}
	expect(t, "roles in the cloud", len(roleNames(cloud)), 1)
	expect(t, "recorded role", recordedIDs(project.State(), "worker"), roleNames(cloud))
}

func TestNamesakesOfOtherOwnersAreNotAdopted(t *testing.T) {
	t.Parallel()
	project, cloud := newAWSProject(t, resources(
		role("old", "name: deployer", ""), role("recent", "name: auditor", ""), topic("alerts", "name: alerts", "")))
	for _, name := range []string{"deployer", "auditor"} {
		cloud.Query("iam", "CreateRole", "RoleName", name, "AssumeRolePolicyDocument", trustPolicy)
	}
	cloud.Query("sns", "CreateTopic", "Name", "alerts")
	// moto cannot backdate a role.
	cloud.Rewrite(lab.Action("GetRole", "deployer"), func(answer string) string {
		return strings.Replace(answer, lab.Elements(answer, "CreateDate")[0], "2021-03-04T05:06:07Z", 1)
	})
	project.Crash(cloud.HoldBefore(lab.Action("CreateRole", "deployer")), cloud.HoldBefore(lab.Action("CreateRole", "auditor")),
		cloud.HoldBefore(lab.Action("CreateTopic")))
	crashed := lab.ReadFile(t, project.CheckpointPath())

	stack := repairNow(project.Shell, 2)
	expect(t, "a role that predates the run by years", stack.Verdicts()["old"], "creating foreign keep")
	expect(t, "a role made just before the run", pendingNamed(t, stack, "recent").Action, "keep")
	expect(t, "a topic, which has no creation time", stack.Verdicts()["alerts"], "creating likely keep")
	expect(t, "checkpoint", lab.ReadFile(t, project.CheckpointPath()), crashed)

	stack = repairNow(project.Shell, 0, "--adopt-likely",
		"--drop", pendingNamed(t, stack, "old").URN, "--adopt", pendingNamed(t, stack, "recent").URN+"=auditor")
	expect(t, "status after the operator's answers", stack.Status, "repaired")
	state := project.State()
	expect(t, "dropped role", recordedIDs(state, "old"), nil)
	expect(t, "adopted role", recordedIDs(state, "recent"), []string{"auditor"})
	expect(t, "adopted topic", recordedIDs(state, "alerts"), topicARNs(cloud))
}

func TestAnotherRegionProvesNoAbsence(t *testing.T) {
	t.Parallel()
	// The default provider takes its region from the environment, so only the recorded topic tells it.
	project, cloud := newAWSProject(t, resources(topic("anchor", "", ""), topic("alerts", "", afterAnchor)))
	project.Crash(cloud.HoldAfter(lab.Action("CreateTopic", "alerts")))

	result := project.With("AWS_REGION=eu-west-1").Run("stateguard", "repair", "--yes", "--settle", "0s")
	if state := project.State(); len(state.Pending)+len(state.Named("alerts")) != 1 {
		t.Fatalf("a topic that exists was forgotten:\n%s", result.Output())
	}
	repairNow(project.Shell, 0)
	expect(t, "the next up", withoutUpdates(project.Up()), nil)
	expect(t, "topics", len(topicARNs(cloud)), 2)
}
