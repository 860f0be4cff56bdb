package bench

import (
	"fmt"
	"testing"
	"time"

	"stateguard/e2e/lab"
)

const cancelExportImport = "`pulumi cancel`, `stack export`, `stack import`"

func repairing(k backend) step {
	return stateguard(0, "repair", k.dir, "--stack", interrupted, "--exclusive", "--yes")
}

func byHand() []step {
	return []step{
		pulumi("cancel", "--yes", "--stack", interrupted),
		pulumi("stack", "export", "--stack", interrupted, "--file", "export.json"),
		pulumi("stack", "import", "--stack", interrupted, "--file", "export.json"),
	}
}

func BenchmarkLargeStack(b *testing.B) {
	k := newFleet(b, lab.Fleet{Stacks: 1, Resources: 30_000, Padding: 2, Seed: 5}, "")
	tenth := newFleet(b, lab.Fleet{Stacks: 1, Resources: 3000, Padding: 2, Seed: 5}, "")
	work, reset := fmt.Sprintf("`repair`, one stack of 30,000 resources (%s)", size(k)), k.resettable()
	costs := compare(
		steps(k.Shell, reset, repairing(k)),
		steps(k.Shell, nil, stateguard(0, "undo", k.dir, "--yes")),
		steps(k.Shell, reset, byHand()...),
		steps(tenth.Shell, tenth.resettable(), repairing(tenth)),
	)
	record(work, costs[0], cancelExportImport, costs[2])
	record("`undo` of that", costs[1], cancelExportImport, costs[2])
	record("`repair`, 3,000 resources", costs[3], "stateguard on 30,000", costs[0])
}

func BenchmarkLargeStackInOtherShapes(b *testing.B) {
	variables := map[string]string{"indented": "X", "gzip": "PULUMI_DIY_BACKEND_GZIP", "zstd": "PULUMI_DIY_BACKEND_ZSTD"}
	for _, form := range []string{"indented", "gzip", "zstd"} {
		k := newFleet(b, lab.Fleet{Stacks: 1, Resources: 17_000, Seed: 6}, form)
		work, reset := fmt.Sprintf("`repair`, 17,000 resources, %s (%s)", form, size(k)), k.resettable()
		costs := compare(steps(k.Shell, reset, repairing(k)), steps(k.With(variables[form]+"=true"), reset, byHand()...))
		record(work, costs[0], cancelExportImport, costs[1])
	}
}

// The provider's types have no rule, so each lookup goes through its schema.
func BenchmarkPendingCreates(b *testing.B) {
	const latency = 50 * time.Millisecond
	ours := func(k backend) trial {
		return steps(k.Shell, k.resettable(), stateguard(0, "repair", "--exclusive", "--yes"))
	}
	k := newCrash(b, 500, 5, latency)
	reset := k.resettable()
	costs := compare(
		ours(k),
		steps(k.Shell, reset, pulumi("cancel", "--yes"), pulumi("refresh", "--clear-pending-creates", "--yes", "--skip-preview")),
		pluginStart(k),
		ours(newCrash(b, 500, 50, latency)), ours(newCrash(b, 500, 500, latency)),
	)
	record("`repair`, 5 pending creates among 500 resources, 50 ms a cloud call, net of the plugin's start",
		costs[0].less(costs[2]), "`pulumi cancel`, `refresh --clear-pending-creates`", costs[1].less(costs[2]))
	record("The same with 50 pending creates", costs[3], "stateguard with 500", costs[4])
}

// pluginStart is the time from starting the plugin until it names its port.
func pluginStart(k backend) trial {
	return func() cost {
		began := time.Now()
		plugin := k.Start("/bin/sh", "-c", "exec pulumi-resource-folder")
		defer plugin.Kill()
		for plugin.Output() == "" && plugin.Running() {
			time.Sleep(time.Millisecond)
		}
		return cost{wall: time.Since(began)}
	}
}

func BenchmarkRun(b *testing.B) {
	project := lab.NewProject(b, lab.Folder(b))
	project.Program("resources: {note: {type: pulumi:index:Stash, properties: {input: x}}}")
	project.Up()
	up := append([]string{lab.Tool(b, "pulumi")}, lab.UpArgs()...)
	costs := compareOver(8**rounds,
		steps(project.Shell, nil, stateguard(0, append([]string{"run", "--"}, up...)...)), steps(project.Shell, nil, step{0, up}))
	work := fmt.Sprintf("A clean `pulumi up` under `run`, which adds %d ms", costs[0].less(costs[1]).wall.Milliseconds())
	record(work, cost{wall: costs[0].wall}, "the bare command", cost{wall: costs[1].wall})
}
