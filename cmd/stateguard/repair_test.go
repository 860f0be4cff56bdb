package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stateguard/fixtures"
	"stateguard/internal/receipt"
)

const week = 7 * 24 * time.Hour

// vouched are the flags of a CI step that has shop/dev to itself.
var vouched = []string{"--stack", "shop/dev", "--exclusive", "--yes"}

func TestRepairThenUndo(t *testing.T) {
	l := newLab(t)
	state, lock := l.storeLocked(l.crashed("shop/dev"), time.Minute)
	l.check(os.Chmod(state, 0o600))
	before := l.files()

	l.expect(3, l.on("repair", "--stack", "shop/dev", "--yes"), "shop/dev busy lock:unproven/keep unknown/keep unknown/keep")
	l.expect(2, l.on("scan", "--stack", "dev", "--exclusive"), "shop/dev attention lock:dead/remove unknown/keep unknown/keep")
	calls, _ := l.cloud.Calls()
	l.equal(0, len(calls))
	l.expect(2, l.on("repair", "--stack", "shop/dev", "--exclusive"), "shop/dev attention lock:dead/remove found/adopt absent/drop")
	l.equal(before, l.files())

	done := l.expect(0, l.on("repair", vouched...), "shop/dev repaired lock:dead/remove found/adopt absent/drop").Stacks[0]
	doc := l.parse(l.read(state))
	l.equal(done.Pending[0].ID, doc.Resources[len(doc.Resources)-1].ID)
	l.equal(0, len(doc.Pending)+len(l.files()[lock]))
	for path := range l.files() {
		if info, _ := os.Stat(path); filepath.Base(path) != "meta.yaml" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has the mode %v, and the state 0600", path, info.Mode())
		}
	}
	repaired := l.files()
	l.expect(0, l.on("repair", vouched...), "shop/dev clean")
	l.expect(2, l.on("undo"), "shop/dev attention")
	l.equal(repaired, l.files())

	l.expect(0, l.on("undo", "--yes"), "shop/dev repaired")
	l.expect(0, l.on("undo", "--yes"), "shop/dev clean")
	l.equal(before[state], l.read(state))
	history, _ := l.stateguard(0, l.on("history")...)
	l.mentions(history, "undo by", "repair by", "--exclusive vouches", "adopted")

	l.expect(0, l.on("repair", "--yes"), "shop/dev repaired found/adopt absent/drop")
	l.store(l.healthy("shop/dev"))
	l.mentions(l.expect(1, l.on("undo", "--yes"), "shop/dev error").Stacks[0].Error, "written since")
}

func TestAnUnknownCreateStaysAndTheDeadLockGoes(t *testing.T) {
	l := newLab(t)
	stack := l.healthy("shop/dev")
	network := fixtures.Properties{"cidr": "10.0.0.0/16"}
	object := l.cloud.Make(fixtures.Network, network)
	object.ID = "net=1,a"
	l.check(l.cloud.Put(object))
	entry := stack.Declare(fixtures.Network, "a=b,c", network)
	stack.Interrupt("creating", entry)
	state, _ := l.storeLocked(stack, time.Minute)
	before := l.read(state)

	l.expect(2, l.on("repair", vouched...), "shop/dev attention lock:dead/remove unknown/keep")
	l.equal(before, l.read(state))
	for _, wrong := range [][]string{{"--adopt", "urn:other=x"}, {"--adopt", string(entry.URN)}, {"--drop", "nothing"}} {
		l.report(1, l.on("repair", append(wrong, "--yes")...)...)
	}
	l.expect(2, l.on("repair", "--yes", "--adopt", string(entry.URN)+"=net-typo"), "shop/dev attention unknown/keep")
	done := l.expect(0, l.on("repair", "--yes", "--adopt", string(entry.URN)+"=net=1,a"), "shop/dev repaired found/adopt")
	l.equal("net=1,a", done.Stacks[0].Pending[0].ID)
}

func TestEntriesThatShareAURNAreNamedByKey(t *testing.T) {
	l := newLab(t)
	stack := l.healthy("shop/dev")
	entry := stack.Declare(fixtures.Network, "net", nil)
	stack.Interrupt("creating", entry)
	stack.Interrupt("creating", entry)
	l.store(stack)
	second := l.report(2, l.on("scan")...).Stacks[0].Pending[1].Key
	l.mentions(l.report(1, l.on("repair", "--drop", string(entry.URN))...).Stacks[0].Error, second)
	l.expect(2, l.on("repair", "--yes", "--drop", second), "shop/dev attention unknown/keep unknown/drop")
}

func TestALaterRepairStillKnowsWhenTheRunBegan(t *testing.T) {
	l := newLab(t)
	stack := l.healthy("shop/dev")
	inputs := fixtures.Properties{"name": "orders"}
	object := l.cloud.Make(fixtures.Database, inputs)
	object.Outputs["createdAt"] = time.Now().Add(-week).Format(time.RFC3339)
	l.check(l.cloud.Put(object))
	stack.Interrupt("creating", stack.Declare(fixtures.Database, "orders", inputs))
	l.storeLocked(stack, time.Hour)

	l.report(0, l.on("unlock", "--lock", "held")...)
	l.expect(2, l.on("repair", "--yes", "--adopt-likely"), "shop/dev attention foreign/keep")
}

func TestAResourceOfAnotherStackIsForeign(t *testing.T) {
	l := newLab(t)
	inputs := fixtures.Properties{"name": "shared"}
	object := l.cloud.Make(fixtures.Database, inputs)
	l.check(l.cloud.Put(object))
	owner, stack := l.healthy("billing/prod"), l.healthy("shop/dev")
	owner.Record(owner.Declare(fixtures.Database, "db", inputs), object)
	stack.Interrupt("creating", stack.Declare(fixtures.Database, "db", inputs))
	l.store(owner)
	l.store(stack)
	l.write(l.store(l.healthy("broken/prod")), "{")

	result := l.expect(2, l.on("repair", append(vouched, "--adopt-likely")...), "shop/dev attention foreign/keep")
	l.mentions(result.Stacks[0].Pending[0].Reason, "billing/prod")
}

func TestTwoStacksNeverAdoptOneResource(t *testing.T) {
	l := newLab(t)
	inputs := fixtures.Properties{"name": "shared"}
	l.check(l.cloud.Put(l.cloud.Make(fixtures.Database, inputs)))
	for _, name := range []string{"shop/a", "shop/b", "shop/c"} {
		stack := l.healthy(name)
		stack.Interrupt("creating", stack.Declare(fixtures.Database, "db", inputs))
		l.store(stack)
	}
	all := strings.Join(rows(l.report(2, l.on("repair", "--yes", "--adopt-likely")...)), "\n")
	l.equal(1, strings.Count(all, "/adopt"))
}

func TestNoSecretReachesAnyOutput(t *testing.T) {
	l := newLab(t)
	stack := l.healthy("shop/dev")
	plain := fixtures.Generated("orders-1a2b3c4")
	plain["password"], plain["comment"] = "planted-secret", "planted-value"
	object := l.cloud.Make(fixtures.Database, plain)
	object.Outputs["token"], object.Secret = "planted-token", []string{"token"}
	l.check(l.cloud.Put(object))
	inputs := fixtures.Generated("orders-1a2b3c4")
	inputs["password"], inputs["comment"] = fixtures.Secret("planted-secret"), "planted-value"
	stack.Interrupt("creating", stack.Declare(fixtures.Database, "orders", inputs))
	state, _ := l.storeLocked(stack, time.Minute)

	var said strings.Builder
	record := func(code int, args []string) {
		stdout, stderr := l.stateguard(code, append(args, "--verbose")...)
		said.WriteString(stdout + stderr)
	}
	views := []string{"--html", "r.html", "--metrics", "r.prom", "--json-file", "r.json"}
	l.check(l.cloud.Break(fixtures.Faults{Deny: "no access with planted-secret or planted-value"}))
	record(2, l.on("repair", slices.Concat(vouched, views)...))
	said.WriteString(l.read("r.html") + l.read("r.prom") + l.read("r.json"))
	l.check(l.cloud.Break(fixtures.Faults{}))
	record(0, l.on("repair", vouched...))
	record(0, l.on("history", "--json"))
	for path, content := range l.files() {
		if strings.HasSuffix(path, ".receipt.json") {
			said.WriteString(content)
		}
	}
	said.WriteString(strings.ReplaceAll(l.read(state), "planted-value", ""))
	if l.mentions(said.String(), "no access", "adopted"); strings.Contains(said.String(), "planted-") {
		t.Errorf("a planted value is in:\n%s", &said)
	}
}

func TestRecordsArePruned(t *testing.T) {
	l := newLab(t)
	stack := l.healthy("shop/dev")
	stack.Interrupt("reading", stack.Resources[2])
	for i := range receipt.Kept + 3 {
		stack.Manifest.Time = time.Unix(int64(i), 0)
		l.store(stack)
		l.report(0, l.on("repair", "--yes")...)
	}
	l.equal(2+2*receipt.Kept, len(l.files()))
	var history receipt.History
	stdout, _ := l.stateguard(0, l.on("history", "--json")...)
	l.check(json.Unmarshal([]byte(stdout), &history))
	l.equal(fmt.Sprintf("%06d", receipt.Kept+3), history.Receipts[0].ID[:6])
}

// The files in testdata/format-1 are what the first release stored. They must open in every later one.
func TestRecordsOfEveryFormatStillOpen(t *testing.T) {
	l := newLab(t)
	l.check(os.CopyFS(filepath.Join(l.backend, ".pulumi"), os.DirFS(filepath.Join(repository, "cmd/stateguard/testdata/format-1"))))
	history, _ := l.stateguard(0, l.on("history")...)
	l.mentions(history, "repair by ci@build-7", "removed", "dropped the entry")
	l.expect(0, l.on("undo", "--yes"), "shop/dev repaired")
	l.expect(2, l.on("scan"), "shop/dev attention unknown/keep")
}
