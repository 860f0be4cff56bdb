package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stateguard/checkpoint"
	"stateguard/fixtures"
)

func (l *lab) checkpoint(stack *fixtures.Stack, age time.Duration) string {
	stack.Manifest.Time = time.Now().Add(-age)
	data, err := stack.Checkpoint()
	l.check(err)
	return string(data)
}

func (l *lab) history(name, content string) {
	l.write(filepath.Join(l.backend, ".pulumi/history/shop/dev", name+".checkpoint.json"), content)
}

func TestALostStateIsRestoredOnlyOnRequest(t *testing.T) {
	for kind, damage := range map[string]func(string) string{
		"empty":          func(string) string { return "" },
		"truncated":      func(content string) string { return content[:len(content)-40] },
		"not-json":       func(content string) string { return "<<<<<<< HEAD\n" + content },
		"not-checkpoint": func(string) string { return "{}" },
		"missing":        nil,
	} {
		t.Run(kind, func(t *testing.T) {
			l := newLab(t)
			older := l.healthy("shop/dev")
			older.Record(older.Declare(fixtures.Bucket, "retired", nil), fixtures.Object{ID: "retired-1"})
			l.history("dev-1", l.checkpoint(older, week))
			l.history("dev-2", "{")
			stack := l.crashed("shop/dev")
			state := l.store(stack)
			l.write(state+".bak", l.checkpoint(stack, 3*time.Hour))
			l.backdate(2*week, state+".bak") // The time inside a copy counts, not that of its file.
			stack.Record(stack.Declare(fixtures.Bucket, "newest", nil), fixtures.Object{ID: "newest-1"})
			if damage == nil {
				l.check(os.Remove(state))
			} else {
				l.write(state, damage(l.checkpoint(stack, 0)))
			}
			before := l.files()

			l.expect(2, l.on("scan"), "shop/dev attention "+kind+"/keep")
			offer := l.expect(2, l.on("repair", vouched...), "shop/dev attention "+kind+"/keep").Stacks[0]
			l.equal(before, l.files())
			l.mentions(offer.Damage[0].Remedy, "dev.json.bak", "3h old")
			l.mentions(strings.Join(offer.Notes, "\n"), "::retired;", "retired-1")
			if kind == "truncated" {
				l.mentions(strings.Join(offer.Notes, "\n"), "::newest; the damaged file")
			}
			l.mentions(offer.Next[0].Command, "--restore")
			l.report(1, l.on("repair", "--restore", "--yes")...)

			l.expect(0, l.on("repair", append(vouched, "--restore")...), "shop/dev repaired "+kind+"/restore found/adopt absent/drop")
			l.expect(0, l.on("scan"), "shop/dev clean")
			l.report(0, l.on("undo", "--stack", "dev", "--yes")...)
			l.equal(before[state], l.files()[state])
		})
	}
}

func TestWithNoValidCopyNothingIsWritten(t *testing.T) {
	l := newLab(t)
	state := l.store(l.healthy("shop/dev"))
	l.write(state+".bak", l.checkpoint(l.healthy("shop/renamed"), 0))
	l.write(state, "")
	result := l.expect(2, l.on("repair", append(vouched, "--restore")...), "shop/dev attention empty/keep")
	l.mentions(result.Stacks[0].Damage[0].Remedy, "no valid copy")
	l.equal("", l.read(state))
}

func TestBakFilesAreNeitherStacksNorFindings(t *testing.T) {
	l := newLab(t)
	state := l.store(l.healthy("shop/dev"))
	finished := l.checkpoint(l.crashed("shop/dev"), week)
	for _, name := range []string{"dev.json.bak", "removed.json.bak", "dev.json.1700000000000000000", "dev.json.1f2e.tmp", "dev.pulumi-tags"} {
		l.write(filepath.Join(filepath.Dir(state), name), finished)
	}
	l.expect(0, l.on("repair", "--yes"), "shop/dev clean")
	l.report(1, l.on("scan", "--stack", "shop/removed")...)
}

func TestAnEmptyPendingEntryIsRemovable(t *testing.T) {
	l := newLab(t)
	state := l.store(l.healthy("shop/dev"))
	healthy := l.read(state)
	edit := func(entry string) {
		l.write(state, strings.Replace(healthy, `"resources":`, `"pending_operations": [`+entry+`], "resources":`, 1))
	}
	edit("{}")
	l.expect(2, l.on("scan"), "shop/dev attention malformed-pending/mend")
	l.expect(0, l.on("repair", "--yes"), "shop/dev repaired malformed-pending/mend")
	l.equal(strings.Fields(healthy), strings.Fields(l.read(state)))

	// One that names a resource may stand for something real.
	edit(`{"type":"teleporting","resource":{"urn":"u","type":"t"}}`)
	l.expect(2, l.on("repair", "--yes"), "shop/dev attention malformed-pending/keep")
	l.expect(0, l.on("repair", "--yes", "--drop", "u"), "shop/dev repaired malformed-pending/mend")
}

func TestIntegrityFaultsAreMendedOrExplained(t *testing.T) {
	l := newLab(t)
	mendable := l.healthy("shop/dev")
	bucket := string(mendable.Resources[2].URN)
	mendable.Resources[2].Dependencies = append(mendable.Resources[2].Dependencies, "urn:pulumi:dev::shop::a:b:C::gone")
	mendable.Resources[1], mendable.Resources[2] = mendable.Resources[2], mendable.Resources[1]
	l.store(mendable)
	hopeless := l.crashed("shop/prod")
	hopeless.Resources = append(hopeless.Resources, hopeless.Resources[2])
	state := l.store(hopeless)
	before := l.read(state)

	result := l.expect(2, l.on("repair", "--yes"),
		"shop/dev repaired integrity/mend integrity/mend", "shop/prod attention integrity/keep unknown/keep unknown/keep")
	l.equal(bucket, result.Stacks[0].Damage[0].URN)
	l.mentions(result.Stacks[1].Damage[0].Remedy, "live one")
	l.equal(before, l.read(state))
	l.expect(0, l.on("scan", "--stack", "dev"), "shop/dev clean")
}

func TestAnUnknownSchemaIsNeverWritten(t *testing.T) {
	for _, version := range []string{`"version": 2`, `"version": 5`, `"version": 4, "features": ["teleport"]`} {
		l := newLab(t)
		state, _ := l.storeLocked(l.crashed("shop/dev"), time.Minute)
		content := strings.Replace(l.read(state), `"version": 3`, version, 1)
		l.write(state, content)
		l.mentions(rows(l.report(2, l.on("repair", append(vouched, "--restore")...)...))[0], "lock:dead/remove unsupported/keep")
		l.equal(content, l.read(state))
	}
}

func TestSidecarsAndEncodingsAreMended(t *testing.T) {
	l := newLab(t)
	state := l.store(l.healthy("shop/dev"))
	healthy := l.read(state)
	l.write(state+".attrs", `{"user.cache_control":"","user.con`)
	l.expect(0, l.on("repair", "--yes"), "shop/dev repaired sidecar/mend")
	l.write(state, "\xef\xbb\xbf"+healthy)
	l.expect(0, l.on("repair", "--yes"), "shop/dev repaired encoding/mend")
	l.expect(0, l.on("scan"), "shop/dev clean")
	l.equal(healthy, l.read(state))
}

func zip(content string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(content))
	_ = writer.Close()
	return out.String()
}

func TestConflictingVariants(t *testing.T) {
	l := newLab(t)
	earlier, later := l.checkpoint(l.healthy("shop/dev"), week), l.checkpoint(l.healthy("shop/dev"), time.Hour)
	state := l.store(l.healthy("shop/dev"))
	arrange := func(read, ignored string) {
		l.write(state+".gz", zip(read))
		l.write(state, ignored)
		l.backdate(time.Minute, state)
	}

	arrange(later, earlier)
	l.expect(0, l.on("repair", "--yes"), "shop/dev repaired variants/mend")
	if files := l.files(); files[state] != "" || files[state+".gz"] != zip(later) {
		t.Error("the state that Pulumi reads was not left alone")
	}

	arrange(earlier, later)
	l.expect(2, l.on("repair", "--yes"), "shop/dev attention variants/keep")
	l.expect(0, l.on("repair", append(vouched, "--restore")...), "shop/dev repaired variants/restore")
	doc := l.parse(l.read(state + ".gz"))
	l.equal([]any{checkpoint.Gzip, l.parse(later).Manifest.Time, ""}, []any{doc.Compression, doc.Manifest.Time, l.files()[state]})
}

func TestASweepGoesOnPastTheLimits(t *testing.T) {
	l := newLab(t)
	l.check(os.Truncate(l.store(l.healthy("shop/huge")), checkpoint.MaxSize+1))
	l.write(l.store(l.healthy("shop/nested")), `{"x":`+strings.Repeat("[", 100_000))
	l.store(l.crashed("shop/usual"))
	result := l.expect(1, l.on("repair", "--yes"), "shop/huge error", "shop/nested error", "shop/usual repaired found/adopt absent/drop")
	for _, stack := range result.Stacks[:2] {
		l.mentions(stack.Error, "limit")
	}
}
