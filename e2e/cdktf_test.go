package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"stateguard/e2e/lab"
)

// cdktfProgram has four stacks. "failing" fails once "first" and "second" are at work, and those go on until "finish" exists.
const cdktfProgram = `
const { App, S3Backend, TerraformResource, TerraformStack } = require("cdktf");
const here = process.cwd();
const slow = (name) => "touch " + here + "/" + name + ".started; until [ -e " + here + "/finish ]; do sleep 0.1; done; echo last words of " + name;
const commands = {
  failing: "cd " + here + "; until [ -e first.started -a -e second.started -a -e fail ]; do sleep 0.1; done; exit 1",
  first: slow("first"),
  second: slow("second"),
  waiting: "touch " + here + "/waiting.started",
};
const app = new App();
for (const [name, command] of Object.entries(commands)) {
  const stack = new TerraformStack(app, name);
  new S3Backend(stack, {
    bucket: %q, key: name + ".tfstate", region: "us-east-1", endpoints: { s3: "http://%s" }, usePathStyle: true,
    skipCredentialsValidation: true, skipRequestingAccountId: true, skipMetadataApiCheck: true,
  }).addOverride("use_lockfile", true);
  new TerraformResource(stack, "work", { terraformResourceType: "terraform_data", provisioners: [{ type: "local-exec", command }] });
}
app.synth();
`

type cdktfApp struct {
	*lab.Shell
	bucket lab.Bucket
}

func newCDKTFApp(t *testing.T) cdktfApp {
	t.Helper()
	app := cdktfApp{bucket: lab.MinIO(t)}
	app.Shell = lab.NewShell(t, app.bucket.Env).With("CI=true")
	launcher, err := os.Readlink(lab.Tool(t, "cdktf"))
	lab.Check(t, err)
	lab.Check(t, os.Symlink(filepath.Dir(filepath.Dir(launcher)), filepath.Join(app.Dir, "node_modules")))
	lab.WriteFile(t, filepath.Join(app.Dir, "main.js"), fmt.Sprintf(cdktfProgram, app.bucket.Name, app.bucket.Address))
	lab.WriteFile(t, filepath.Join(app.Dir, "cdktf.json"),
		`{"language": "typescript", "app": "node main.js", "projectId": "shop", "sendCrashReports": "false"}`)
	return app
}

func (a cdktfApp) touch(name string) { lab.WriteFile(a.T, filepath.Join(a.Dir, name), "") }

func cdktfDeploy() []string {
	return []string{"cdktf", "deploy", "*", "--auto-approve", "--parallelism", "3", "--skip-provider-lock", "--no-color"}
}

func TestCDKTFAloneStrandsLocks(t *testing.T) {
	t.Parallel()
	app := newCDKTFApp(t)
	app.touch("fail")
	expectFailure(t, app.Run("cdktf", cdktfDeploy()[1:]...))
	app.touch("finish")
	expect(t, "locks", keysEndingIn(t, app.bucket, ".tflock"), []string{"first.tfstate.tflock", "second.tfstate.tflock"})
	expect(t, "states", keysEndingIn(t, app.bucket, ".tfstate"), []string{"failing.tfstate"})

	report := app.Report(0, "repair", "--yes", "--exclusive", "--stack", "first", "--stack", "second")
	expect(t, "stacks by status", stacksWithStatus(report), map[string][]string{"repaired": {"first", "second"}})
	expect(t, "locks after the repair", keysEndingIn(t, app.bucket, ".tflock"), nil)
}

func TestCDKTFStacksInFlightFinishUnderRun(t *testing.T) {
	t.Parallel()
	app := newCDKTFApp(t)
	app.touch("fail")
	run := startRun(t, app.Shell, nil, cdktfDeploy()...)
	awaitOutput(run.Process, "still in flight")
	app.touch("finish")
	report := run.finish()

	expect(t, "exit code", report.Code, 1)
	expect(t, "stacks by status", stacksWithStatus(report)["repaired"], nil)
	expect(t, "objects", app.bucket.Keys(t, ""), []string{"failing.tfstate", "first.tfstate", "second.tfstate"})
	expect(t, "whether the queued stack started", fileExists(app.Dir, "waiting.started"), false)
	for _, stack := range []string{"first", "second"} {
		expectMention(t, "the remaining output", report.Stdout, "(local-exec): last words of "+stack)
		state := app.In(filepath.Join(app.Dir, "cdktf.out", "stacks", stack)).Must("terraform", "state", "pull")
		expectMention(t, "the state of "+stack, state, `"name": "work"`)
		expect(t, "whether its create was cut short", strings.Contains(state, "tainted"), false)
	}
}

func TestCDKTFIsCancelledCleanlyUnderRun(t *testing.T) {
	t.Parallel()
	app := newCDKTFApp(t)
	run := startRun(t, app.Shell, nil, cdktfDeploy()...)
	awaitFile(run.Process, app.Dir, "first.started")
	awaitFile(run.Process, app.Dir, "second.started")
	signalGroup(t, run.Process, syscall.SIGINT)
	report := run.finish()

	expectFailure(t, report.Result)
	expect(t, "a second interrupt", strings.Contains(report.Output(), "Two interrupts"), false)
	expect(t, "locks", keysEndingIn(t, app.bucket, ".tflock"), nil)
	expect(t, "states of first and second", len(app.bucket.Keys(t, "first.tfstate"))+len(app.bucket.Keys(t, "second.tfstate")), 2)
	expect(t, "whether the queued stack started", fileExists(app.Dir, "waiting.started"), false)
}
