package e2e

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"stateguard/e2e/lab"
)

const accessDenied = `<ErrorResponse><Error><Type>Sender</Type><Code>AccessDenied</Code><Message>not authorized</Message></Error></ErrorResponse>`

// filesUnder returns the content of every file below dir.
func filesUnder(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	lab.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all.WriteString(lab.ReadFile(t, path))
		}
		return err
	}))
	return all.String()
}

func TestSecretsSurviveAndFailuresLoseNothing(t *testing.T) {
	t.Parallel()
	const secretInput, secretConfig = "hunter2-description", "hunter2-provider-config"
	const provider = `provider: "${account}", `
	project, cloud := newAWSProject(t, resources(
		declare("account", "pulumi:providers:aws", `region: eu-west-1, userAgents: [{"fn::secret": `+secretConfig+"}]", ""),
		role("anchor", "", provider),
		role("worker", `description: {"fn::secret": `+secretInput+"}", provider+afterAnchor+", additionalSecretOutputs: [uniqueId]"),
		topic("alerts", "", provider+afterAnchor)))
	project.Crash(cloud.HoldAfter(lab.Action("CreateRole", "worker")), cloud.HoldBefore(lab.Action("CreateTopic")))
	crashed := lab.ReadFile(t, project.CheckpointPath())
	worker := roleOtherThan(t, cloud, "worker", "")
	secretOutput := lab.Elements(cloud.Query("iam", "GetRole", "RoleName", worker), "RoleId")[0]

	var shown strings.Builder
	expectUnknown := func(fault string, shell *lab.Shell, args []string, causes ...string) {
		t.Helper()
		report := shell.Report(2, "repair", append([]string{"--yes", "--settle", "0s"}, args...)...)
		shown.WriteString(report.Output())
		expect(t, fault, report.Stacks[0].Verdicts(), verdicts{"worker": "creating unknown keep", "alerts": "creating unknown keep"})
		for _, entry := range report.Stacks[0].Pending {
			expectMention(t, "the reason after "+fault, entry.Reason, causes...)
		}
		expect(t, "checkpoint after "+fault, lab.ReadFile(t, project.CheckpointPath()), crashed)
		expect(t, "locks after "+fault, project.Locks(), nil)
	}
	reads := func(r lab.Request) bool { return r.Action() != "GetCallerIdentity" }

	expectUnknown("a wrong passphrase", project.With("PULUMI_CONFIG_PASSPHRASE=wrong"), nil, "passphrase")
	expectUnknown("another account's credentials", project.With(lab.OtherAccount), nil, "account")
	allow := cloud.Refuse(reads, http.StatusForbidden, accessDenied)
	expectUnknown("denied credentials", project.Shell, nil, "AccessDenied")
	allow()
	answer := cloud.Hang(reads)
	expectUnknown("a hanging provider", project.Shell, []string{"--call-timeout", "15s"}, "15s", "timed out", "no answer")
	answer()

	shown.WriteString(project.Stateguard(0, "repair", "--yes", "--settle", "0s").Output())
	if !strings.Contains(cloud.Requests(lab.Any)[cloud.Count(lab.Any)-1].Header.Get("User-Agent"), secretConfig) {
		t.Error("the provider was not configured with the secret from the state")
	}
	stored := filesUnder(t, project.Backend.Name)
	for _, secret := range []string{secretInput, secretConfig, secretOutput, lab.Passphrase} {
		if strings.Contains(shown.String(), secret) {
			t.Errorf("%q appears in stateguard's output", secret)
		}
		if strings.Contains(stored, secret) {
			t.Errorf("%q is stored in plain text", secret)
		}
	}
	adopted := gjson.Get(project.Pulumi("stack", "export", "--show-secrets"), `deployment.resources.#(id=="`+worker+`")`)
	for path, want := range map[string]string{"inputs.description": secretInput, "outputs.description": secretInput, "outputs.uniqueId": secretOutput} {
		expect(t, "decrypted "+path, adopted.Get(path+".plaintext").String(), `"`+want+`"`)
	}
	expect(t, "the next up", withoutUpdates(project.Up()), []string{"create alerts"})
}

func TestASecretIsAdoptedUnderAKMSKey(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-description"
	project, cloud := newAWSProject(t, resources(role("worker", `description: {"fn::secret": `+secret+"}", "")))
	key := gjson.Get(cloud.JSON("kms", "TrentService.CreateKey", "{}"), "KeyMetadata.KeyId").Str
	project.Pulumi("stack", "change-secrets-provider", "awskms://"+key)
	project.Crash(cloud.HoldAfter(lab.Action("CreateRole")))

	stack := project.StackReport(0, "repair", "--yes")
	expect(t, "verdicts", stack.Verdicts(), verdicts{"worker": "creating found adopt"})
	state := lab.ReadFile(t, project.CheckpointPath())
	expect(t, "secrets manager", gjson.Get(state, "checkpoint.latest.secrets_providers.type").Str, "cloud")
	expect(t, "the secret in plain text", strings.Contains(state, secret), false)
	output := gjson.Get(project.Pulumi("stack", "export", "--show-secrets"), `deployment.resources.#(urn%"*::worker").outputs.description.plaintext`)
	expect(t, "the output as Pulumi decrypts it", output.Str, `"`+secret+`"`)
}
