package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"stateguard/e2e/lab"
)

func keysEndingIn(t *testing.T, bucket lab.Bucket, suffix string) []string {
	t.Helper()
	return slices.DeleteFunc(bucket.Keys(t, ""), func(key string) bool { return !strings.HasSuffix(key, suffix) })
}

// runApply returns once the apply holds its lock and is in the middle of a create.
func runApply(t *testing.T, dir terraformDir, flags []string, command ...string) supervised {
	t.Helper()
	dir.write("hold", "")
	run := startRun(t, dir.Shell, append([]string{"--verbose"}, flags...), command...)
	awaitFile(run.Process, dir.Dir, "started")
	awaitOutput(run.Process, "this run took a lock")
	return run
}

func TestRunFreesTheLockOfAKilledApply(t *testing.T) {
	t.Parallel()
	for name, newBackend := range remoteBackends() {
		for _, tool := range []string{"terraform", "tofu"} {
			t.Run(name+", "+tool, func(t *testing.T) {
				t.Parallel()
				backend := newBackend(t)
				dir := newTerraformDir(t, tool, backend.block, backend.bucket.Env)
				// Under a script, the run learns neither the engine's directory nor its fate from its own command line.
				run := runApply(t, dir, nil, "sh", "-c", "cd / && "+tool+" -chdir="+dir.Dir+" apply -auto-approve -lock-timeout=1m; exit 9")
				killDescendant(t, run.Process, tool)
				report := run.finish()
				expect(t, "exit code", report.Code, 9)
				expect(t, "locks", lockVerdicts(onlyStack(t, report)), []string{"dead remove"})
				dir.expectPlanRuns()
			})
		}
	}
}

func TestRunLetsTerraformStoreItsStateOnAHangup(t *testing.T) {
	t.Parallel()
	bucket := lab.MinIO(t)
	dir := newTerraformDir(t, "terraform", s3BackendBlock(bucket, "use_lockfile = true"))
	run := runApply(t, dir, nil, "terraform", "apply", "-auto-approve")
	signalGroup(t, run.Process, syscall.SIGHUP)
	report := run.Wait()
	expect(t, "exit code", report.Code, 1)
	expect(t, "interrupts", strings.Count(report.Output(), "Interrupt received"), 1)
	expect(t, "objects", bucket.Keys(t, ""), []string{terraformKey})
	expectMention(t, "the stored state", dir.Must("terraform", "state", "list"), "terraform_data.quick")
}

func TestRunLetsTerraformStoreItsStateWhenItsPipelineDies(t *testing.T) {
	t.Parallel()
	bucket := lab.MinIO(t)
	dir := newTerraformDir(t, "terraform", s3BackendBlock(bucket, "use_lockfile = true"))
	dir.write("hold", "")
	pipeline := dir.Start("/bin/sh", "-c", lab.Binary(t)+" run -- terraform apply -auto-approve 2>&1 | tee log")
	awaitFile(pipeline, dir.Dir, "started")
	signalGroup(t, pipeline, syscall.SIGTERM)
	awaitNoSurvivors(t, pipeline)
	expect(t, "objects", bucket.Keys(t, ""), []string{terraformKey})
	expectMention(t, "the stored state", dir.Must("terraform", "state", "list"), "terraform_data.slow")
}

func TestRunTidiesUpAfterAKilledLocalApply(t *testing.T) {
	t.Parallel()
	dir := newTerraformDir(t, "tofu", "")
	run := runApply(t, dir, nil, "tofu", "apply", "-auto-approve")
	killDescendant(t, run.Process, "tofu")
	expect(t, "locks", lockVerdicts(onlyStack(t, run.finish())), []string{"dead remove"})
	dir.expectPlanRuns()
}

func TestRunEndsWhatAProvisionerStartsAsItIsKilled(t *testing.T) {
	t.Parallel()
	dir := newTerraformDir(t, "terraform", "")
	dir.write("main.tf", `resource "terraform_data" "forks" {
  provisioner "local-exec" { command = "`+systemProgram(t, "perl")+` forks.pl" }
}`)
	dir.write("forks.pl", `sub mark { open my $file, ">", shift }
mark "started";
select undef, undef, undef, 0.01 until -e "go";
for my $child (1 .. 1000) {
  fork or sleep 600, exit;
  mark "forking" if $child == 10;
  select undef, undef, undef, 0.0005;
}`)
	run := runApply(t, dir, nil, "terraform", "apply", "-auto-approve")
	engine := descendantNamed(t, run.Process, "terraform")
	dir.write("go", "")
	awaitFile(run.Process, dir.Dir, "forking")
	lab.Check(t, syscall.Kill(engine, syscall.SIGKILL))
	expect(t, "locks", lockVerdicts(onlyStack(t, run.finish())), []string{"dead remove"})
}

func TestRunLeavesTheLockOfARivalTerraform(t *testing.T) {
	t.Parallel()
	bucket := lab.MinIO(t)
	proxied, storage := bucket.Proxied(t)
	// The rival has the same user and host, and locks while the run's own engine is already running.
	for name, timeout := range map[string]string{"fails": "0s", "waits and is killed": "10m"} {
		t.Log("the run's engine", name)
		rival := newTerraformDir(t, "terraform", s3BackendBlock(bucket, "use_lockfile = true"))
		own := newTerraformDir(t, "terraform", s3BackendBlock(proxied, "use_lockfile = true"))
		attempt := storage.HoldBefore(lab.Path("PUT", ".tflock"))
		run := startRun(t, own.Shell, nil, "sh", "-c", "terraform apply -auto-approve -lock-timeout="+timeout+"; exit 9")
		run.AwaitHolds(attempt)
		apply := rival.startApply()
		looks := storage.Count(lab.Path("GET", ".tflock"))
		run.Until("the run to see the rival's lock", func() bool { return storage.Count(lab.Path("GET", ".tflock")) > looks+1 })
		attempt.Release()
		if timeout != "0s" {
			killDescendant(t, run.Process, "terraform")
		}
		expect(t, "exit code", run.finish().Code, 9)
		expect(t, "objects but the state", slices.DeleteFunc(bucket.Keys(t, ""), func(key string) bool { return key == terraformKey }),
			[]string{terraformKey + ".tflock"})

		lab.Check(t, os.Remove(filepath.Join(rival.Dir, "hold")))
		expectSuccess(t, apply)
	}
}

func TestRunHeartbeatCoversTerraform(t *testing.T) {
	t.Parallel()
	bucket := lab.MinIO(t)
	dir := newTerraformDir(t, "tofu", s3BackendBlock(bucket, "use_lockfile = true"))
	run := runApply(t, dir, []string{"--heartbeat-timeout", "20s"}, "tofu", "apply", "-auto-approve")
	run.Until("a heartbeat", func() bool { return len(keysEndingIn(t, bucket, ".json")) > 0 })
	run.Signal(syscall.SIGSTOP)
	killDescendant(t, run.Process, "tofu")
	run.Kill()

	expect(t, "locks while it is fresh", lockVerdicts(sweepFromElsewhere(t, bucket.URL, bucket.Env)), []string{"live keep"})
	lab.NewShell(t, bucket.Env).Stateguard(2, "scan", bucket.URL, "--wait", "5m")
	expect(t, "locks once it has lapsed", lockVerdicts(sweepFromElsewhere(t, bucket.URL, bucket.Env)), []string{"dead remove"})
	dir.expectPlanRuns()
}

func TestRunCoversTerragrunt(t *testing.T) {
	t.Parallel()
	lab.Tool(t, "terragrunt")
	bucket := lab.MinIO(t)
	shell := lab.NewShell(t).With("TG_TF_PATH=tofu", "TG_NON_INTERACTIVE=true", "TG_NO_AUTO_PROVIDER_CACHE_DIR=true")
	for _, unit := range []string{"killed", "cancelled"} {
		backend := strings.Replace(s3BackendBlock(bucket, "use_lockfile = true"), terraformKey, unit+".tfstate", 1)
		lab.WriteFile(t, filepath.Join(shell.Dir, unit, "terragrunt.hcl"), "")
		lab.WriteFile(t, filepath.Join(shell.Dir, unit, "main.tf"), "terraform {\n"+backend+`
}
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "echo $PPID >`+shell.Dir+`/pid.$$; mv `+shell.Dir+`/pid.$$ `+shell.Dir+`/`+unit+`.pid; exec sleep 600" }
}`)
	}
	run := startRun(t, shell, []string{"--verbose"}, "terragrunt", "run", "--all", "--parallelism", "2", "apply")
	awaitFile(run.Process, shell.Dir, "killed.pid")
	awaitFile(run.Process, shell.Dir, "cancelled.pid")
	run.Until("both locks to be seen", func() bool { return strings.Count(run.Output(), "this run took a lock") == 2 })
	shell.Must("/bin/sh", "-c", "kill -9 $(cat killed.pid)")
	signalGroup(t, run.Process, syscall.SIGTERM)

	report := run.finish()
	expectFailure(t, report.Result)
	expect(t, "stacks repaired", stacksWithStatus(report)["repaired"], []string{"killed"})
	expect(t, "a second interrupt", strings.Contains(report.Output(), "Two interrupts"), false)
	expect(t, "objects", bucket.Keys(t, ""), []string{"cancelled.tfstate"})
}
