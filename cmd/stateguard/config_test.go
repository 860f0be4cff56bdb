package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

const strictProduction = `version: 1
defaults: {stale-after: 2d}
stacks:
  - {match: shop/prod, report-only: true}
  - {match: sandbox/*, ignore: true}
`

func TestPolicyHoldsHoweverAStackIsReached(t *testing.T) {
	l := newLab(t)
	prod, _ := l.storeLocked(l.healthy("shop/prod"), 3*24*time.Hour)
	l.storeLocked(l.healthy("sandbox/x"), 3*24*time.Hour)
	for _, project := range []string{"shop", "sandbox"} {
		l.write(project+"/Pulumi.yaml", fmt.Sprintf("name: %s\nruntime: yaml\nbackend:\n  url: file://%s\n", project, l.backend))
	}
	l.write("policy.yaml", strictProduction)
	l.write("projects.yaml", strictProduction+"targets: [shop, sandbox]\n")
	before := l.files()
	onlyReports := func(args ...string) {
		t.Helper()
		l.expect(2, append([]string{"repair", "--yes"}, args...), "shop/prod attention lock:dead/remove")
		l.equal(before, l.files())
	}

	onlyReports("--config", "projects.yaml")
	onlyReports("--config", "policy.yaml", "shop", "sandbox")
	onlyReports("--config", "policy.yaml", prod)
	onlyReports("--config", "policy.yaml", "shop", "--stack", "p*")

	// What `pulumi stack select` left on this machine is not the operator's word either.
	l.selectStack("shop", "shop/prod")
	onlyReports("--config", "projects.yaml")

	l.expect(0, []string{"repair", "--yes", "--config", "policy.yaml", "shop", "--stack", "prod"}, "shop/prod repaired lock:dead/remove")
	l.expect(0, []string{"repair", "--yes", "--config", "policy.yaml", "sandbox", "--stack", "x"}, "sandbox/x repaired lock:dead/remove")
}

func TestPolicyKnowsALegacyStackByItsProject(t *testing.T) {
	l := newLab(t)
	legacy := filepath.Join(t.TempDir(), ".pulumi")
	for _, name := range []string{"shop/prod", "shop/dev", "sandbox/x", "sandbox/torn"} {
		state, lock := l.storeLocked(l.healthy(name), 0)
		movedState := filepath.Join(legacy, "stacks", filepath.Base(state))
		movedLock := filepath.Join(legacy, "locks", filepath.Base(name), "held.json")
		l.write(movedState, l.read(state))
		l.write(movedLock, l.read(lock))
		if name == "sandbox/torn" {
			l.write(movedState, l.read(state)[:100])
		}
		l.backdate(3*24*time.Hour, movedState, movedLock)
	}
	l.write("policy.yaml", strictProduction)

	l.expect(2, []string{"repair", "--yes", "--config", "policy.yaml", filepath.Dir(legacy)},
		"dev repaired lock:dead/remove", "prod attention lock:dead/remove", "torn attention lock:dead/remove truncated/keep")
	for _, stack := range []string{"prod", "x", "torn"} {
		_, err := os.Stat(filepath.Join(legacy, "locks", stack, "held.json"))
		l.check(err)
	}
}

func TestReportOnlyCoversAnExportUntilItIsNamedAlone(t *testing.T) {
	l := newLab(t)
	crashed := l.read(l.store(l.crashed("shop/prod")))
	l.write("export.json", crashed)
	l.write("policy.yaml", strictProduction+"targets: [export.json]\n")

	result := l.expect(2, []string{"repair", "--yes", "--config", "policy.yaml"}, "shop/prod attention found/adopt absent/drop")
	l.equal(crashed, l.read("export.json"))
	l.equal("stateguard repair export.json --config policy.yaml --settle 0s --yes", result.Stacks[0].Next[0].Command)
	l.expect(0, []string{"repair", "--yes", "--config", "policy.yaml", "export.json"}, "shop/prod repaired found/adopt absent/drop")
}
