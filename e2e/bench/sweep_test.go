package bench

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"stateguard/backends"
	"stateguard/e2e/lab"
)

var fleet = lab.Fleet{Stacks: 2000, Resources: 60, Seed: 1}

const listAll = "`pulumi stack ls --all`"

func listing() step { return pulumi("stack", "ls", "--all", "--json") }

func BenchmarkLocalSweep(b *testing.B) {
	k := newFleet(b, fleet, "")
	jq := step{0, []string{"/bin/sh", "-c", `find "$0" -name '*.json' -print0 | xargs -0 -n 250 -P 2 "$1" -c '.checkpoint.latest.pending_operations'`,
		filepath.Join(k.dir, ".pulumi/stacks"), onPath(b, "jq")}}
	costs := compare(
		steps(k.Shell, nil, stateguard(2, "scan", k.dir)), steps(k.Shell, nil, listing()), steps(k.Shell, nil, jq),
		steps(k.Shell, nil, stateguard(2, "scan", k.dir, "--json", "--html", "report.html", "--metrics", "sweep.prom")),
	)
	work := fmt.Sprintf("`scan`, 2,000 stacks (%s), local", size(k))
	record(work, costs[0], listAll, costs[1])
	record("The same", costs[0], "`jq`, two processes", costs[2])
	record("The same with `--json`, `--html` and `--metrics`", costs[3], listAll, costs[1])
}

func size(k backend) string {
	var bytes int64
	_, err := fmt.Sscan(k.Must("/usr/bin/du", "-sb", filepath.Join(k.dir, ".pulumi/stacks")), &bytes)
	lab.Check(k.T, err)
	return fmt.Sprintf("%d MB", bytes/1e6)
}

func BenchmarkOtherShapes(b *testing.B) {
	for _, form := range []string{"indented", "gzip", "zstd"} {
		k := newFleet(b, lab.Fleet{Stacks: 700, Resources: 170, Seed: 2}, form)
		costs := compare(steps(k.Shell, nil, stateguard(2, "scan", k.dir)), steps(k.Shell, nil, listing()))
		record(fmt.Sprintf("`scan`, 700 stacks, %s (%s)", form, size(k)), costs[0], listAll, costs[1])
	}
}

func BenchmarkLongHistory(b *testing.B) {
	small := lab.Fleet{Stacks: 200, Resources: 20, Seed: 3}
	with, without := newFleet(b, small, ""), newFleet(b, small, "")
	for i := range 100_000 {
		lab.WriteFile(b, filepath.Join(with.dir, fmt.Sprintf(".pulumi/history/service%d/dev/dev-%d.history.json", i%50, i)), "{}")
	}
	costs := compare(steps(with.Shell, nil, stateguard(2, "scan", with.dir)), steps(without.Shell, nil, stateguard(2, "scan", without.dir)))
	record("`scan`, 200 stacks and 100,000 history files", costs[0], "stateguard with no history", costs[1])
}

func BenchmarkSmallStack(b *testing.B) {
	k := newFleet(b, lab.Fleet{Stacks: 2, Resources: 20}, "indented")
	lab.WriteFile(b, filepath.Join(k.Dir, "Pulumi.yaml"), "name: service0\nruntime: yaml\n")
	sh := k.With("PULUMI_STACK=" + clean)
	costs := compareOver(8**rounds, steps(sh, nil, stateguard(0, "scan")), steps(sh, nil, pulumi("stack", "export")))
	record("`scan`, one clean stack of 20 resources", costs[0], "`pulumi stack export`", costs[1])
}

// slowBucket returns a bucket on MinIO behind a proxy that adds 20 ms to each request.
func slowBucket(b *testing.B, fill func(lab.Bucket)) (lab.Bucket, *lab.Proxy, *lab.Shell) {
	b.Helper()
	direct := lab.MinIO(b)
	fill(direct)
	bucket, proxy := direct.Proxied(b)
	proxy.Delay(20 * time.Millisecond)
	return bucket, proxy, lab.NewShell(b, bucket.Env).With("PULUMI_BACKEND_URL=" + bucket.URL)
}

func BenchmarkBucketSweep(b *testing.B) {
	bucket, proxy, sh := slowBucket(b, func(direct lab.Bucket) { fleet.Upload(b, direct) })
	first := steps(sh, nil, stateguard(2, "scan", bucket.URL, "--no-cache"))
	repeat := steps(sh, nil, stateguard(2, "scan", bucket.URL))
	repeat()
	costs := compare(first, steps(sh, nil, listing()), download(b, bucket, ".pulumi/stacks/"), repeat)
	record("`scan`, 2,000 stacks on S3, 20 ms a request", costs[0], listAll, costs[1])
	record("The same", costs[0], "only listing and downloading, 64 at once", costs[2])

	isCheckpoint := lab.Path(http.MethodGet, bucket.Name+"/.pulumi/stacks/")
	before := proxy.Count(isCheckpoint)
	repeat()
	record(fmt.Sprintf("The same again, unchanged (%d checkpoints downloaded)", proxy.Count(isCheckpoint)-before), costs[3], "the first sweep", costs[0])
}

// download is the floor for a first sweep: the same client, reading and discarding.
func download(b *testing.B, bucket lab.Bucket, folder string) trial {
	b.Helper()
	lab.Loopback(b).With(bucket.Env...).Apply(b)
	return func() cost {
		began := time.Now()
		store, err := backends.Open(b.Context(), bucket.URL)
		lab.Check(b, err)
		objects, err := store.List(b.Context(), folder)
		lab.Check(b, err)
		var group errgroup.Group
		group.SetLimit(64)
		for _, object := range objects {
			group.Go(func() error {
				body, _, err := store.Open(b.Context(), object.Key, "")
				if err == nil {
					_, err = io.Copy(io.Discard, body)
					_ = body.Close()
				}
				return err
			})
		}
		lab.Check(b, group.Wait())
		lab.Check(b, store.Close())
		return cost{wall: time.Since(began)}
	}
}

func BenchmarkTerraformBucket(b *testing.B) {
	state := `{"version":4,"terraform_version":"1.15.5","serial":7,"lineage":"l","outputs":{},"resources":[` +
		strings.Repeat(`{"mode":"managed","type":"terraform_data","name":"n","instances":[{"attributes":{"id":"x"}}]},`, 500) + `{}]}`
	bucket, _, sh := slowBucket(b, func(direct lab.Bucket) {
		lab.Loopback(b).With(direct.Env...).Apply(b)
		store, err := backends.Open(b.Context(), direct.URL)
		lab.Check(b, err)
		for i := range 1000 {
			_, err = store.Create(b.Context(), fmt.Sprintf("team%d/unit%d/terraform.tfstate", i/20, i), []byte(state), "")
			lab.Check(b, err)
		}
	})
	costs := compare(steps(sh, nil, stateguard(0, "scan", bucket.URL)), download(b, bucket, ""))
	record("`scan`, 1,000 Terraform states on S3, 20 ms a request", costs[0], "only listing and downloading, 64 at once", costs[1])
}

func BenchmarkMoreStacks(b *testing.B) {
	one := newFleet(b, lab.Fleet{Stacks: 2000, Resources: 10, Seed: 4}, "")
	ten := newFleet(b, lab.Fleet{Stacks: 20_000, Resources: 10, Seed: 4}, "")
	costs := compare(steps(one.Shell, nil, stateguard(2, "scan", one.dir)), steps(ten.Shell, nil, stateguard(2, "scan", ten.dir)))
	record("`scan`, 2,000 small stacks", costs[0], "stateguard on 20,000", costs[1])
}
