package e2e

import (
	"fmt"
	"strings"

	"stateguard/e2e/lab"
)

const trustPolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`

// resources joins resource declarations into a Pulumi YAML program.
func resources(declarations ...string) string { return "resources:\n" + strings.Join(declarations, "") }

// declare writes one resource. Properties and options are the insides of YAML flow maps.
func declare(name, token, properties, options string) string {
	return fmt.Sprintf("  %s: {type: %q, properties: {%s}, options: {%s}}\n", name, token, properties, options)
}

func role(name, properties, options string) string {
	return declare(name, "aws:IamRole", "assumeRolePolicy: '"+trustPolicy+"', "+properties, options)
}

func topic(name, properties, options string) string {
	return declare(name, "aws:SnsTopic", properties, options)
}

// stash is a resource of Pulumi's built-in provider, so it needs no plugin and no cloud.
func stash(name, options string) string {
	return declare(name, "pulumi:index:Stash", "input: "+name, options)
}

const afterAnchor = `dependsOn: ["${anchor}"]`

// crashAfterAnchor records the role anchor, which tells one account from another, and then crashes
// with the role worker created and the topic alerts not.
func crashAfterAnchor(project *lab.Project, cloud *lab.AWS) {
	project.T.Helper()
	project.AddAWS()
	project.Program(resources(role("anchor", "", ""), role("worker", "", afterAnchor), topic("alerts", "", afterAnchor)))
	project.Crash(cloud.HoldAfter(lab.Action("CreateRole", "worker")), cloud.HoldBefore(lab.Action("CreateTopic")))
}
