package e2e

import (
	"slices"
	"testing"
	"time"

	"stateguard/e2e/lab"
)

// BenchmarkRunOverhead times a clean `pulumi up` on a file backend, bare and under run in turn, and reports medians.
func BenchmarkRunOverhead(b *testing.B) {
	project := lab.NewProject(b, lab.Folder(b))
	project.Program(resources(stash("note", "")))
	project.Up()
	lab.Binary(b)
	milliseconds := func(command ...string) float64 {
		began := time.Now()
		project.Must(command[0], command[1:]...)
		return float64(time.Since(began)) / float64(time.Millisecond)
	}
	var bare, added []float64
	for b.Loop() {
		without := milliseconds(pulumiUp()...)
		with := milliseconds(append([]string{"stateguard", "run", "--"}, pulumiUp()...)...)
		bare, added = append(bare, without), append(added, with-without)
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	b.ReportMetric(median(bare), "bare-ms")
	b.ReportMetric(median(added), "added-ms")
}
