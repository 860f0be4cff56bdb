package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stateguard/fixtures"
)

func TestConfigSetsEachStacksPolicy(t *testing.T) {
	l := newLab(t)
	for _, name := range []string{"shop/pr-1", "shop/prod", "shop/staging", "sandbox/x"} {
		l.storeLocked(l.healthy(name), 3*24*time.Hour)
	}
	// This one is in another account, which only its entry's environment reaches.
	l.cloud.Account = "222222222222"
	l.storeLocked(l.crashed("billing/dev"), 3*24*time.Hour)
	config := filepath.Join(filepath.Dir(l.backend), "stateguard.yaml")
	l.write(config, "\xef\xbb\xbf"+strings.ReplaceAll(`version: 1
targets: [state]
defaults: {stale-after: 2d}
stacks:
  - {match: shop/staging, stale-after: never}
  - {match: "*/prod", report-only: true}
  - {match: sandbox/*, ignore: true}
  - match: billing/*
    env: {`+fixtures.AccountVariable+`: 222222222222}
`, "\n", "\r\n"))

	l.expect(2, []string{"scan", "--config", config, "--stale-after", "30d", "--stack", "*/pr*"},
		"shop/pr-1 attention lock:unproven/keep", "shop/prod attention lock:unproven/keep")
	result := l.expect(2, []string{"repair", "--yes", "--config", config},
		"billing/dev repaired lock:dead/remove found/adopt absent/drop", "shop/pr-1 repaired lock:dead/remove",
		"shop/prod attention lock:dead/remove", "shop/staging attention lock:unproven/keep")
	l.equal(false, result.Stacks[2].Applied)
	l.expect(0, []string{"repair", "--yes", "--config", config, "--stack", "shop/prod"}, "shop/prod repaired lock:dead/remove")
}

func TestABadConfigIsRefused(t *testing.T) {
	l := newLab(t)
	for content, want := range map[string]string{
		"version: 1\nstacks:\n  - {match: a, stale_after: 1h}": `line 3: unknown key "stale_after"`,
		"version: 1\ndefaults: {stale-after: 12}":              "not a duration",
		"version: 1\ndefaults: {stale-after: 0s}":              "longer than zero",
		"version: 1\nstacks: [{ignore: true}]":                 "match in entry 1",
		"version: 1\n---\nstacks: []":                          "more than one",
		"version: 1\nstacks:\n  - match: a\n    stale-after:":  "line 4: stale-after has no value",
		"targets: [a]": "version: 1",
	} {
		l.write("bad.yaml", content)
		l.mentions(l.report(1, l.on("repair", "--yes", "--config", "bad.yaml")...).Error, "bad.yaml", want)
	}
}

func TestShardsPartitionAFleet(t *testing.T) {
	l := newLab(t)
	for i := range 60 {
		l.store(fixtures.NewStack("shop", fmt.Sprint("pr-", i)))
	}
	var together []string
	for i := range 4 {
		share := rows(l.report(0, l.on("scan", "--shard", fmt.Sprint(i, "/4"))...))
		if together = append(together, share...); len(share) < 5 {
			t.Errorf("shard %d has %d of 60 stacks", i, len(share))
		}
	}
	l.equal(slices.Sorted(slices.Values(rows(l.report(0, l.on("scan")...)))), slices.Sorted(slices.Values(together)))
	l.report(1, l.on("scan", "--shard", "4/4")...)
}

func TestMetricsAndGitHubViews(t *testing.T) {
	l := newLab(t)
	l.store(l.healthy("shop/dev"))
	l.storeLocked(l.crashed(`shop/a"b%,`), week)
	t.Setenv("GITHUB_OUTPUT", "outputs")
	t.Setenv("GITHUB_STEP_SUMMARY", "summary.md")
	_, stderr := l.stateguard(2, l.on("scan", "--metrics", "sweep.prom", "--github")...)

	labels := `{stack="shop/a\"b%,",backend="file://` + filepath.ToSlash(l.backend) + `"`
	l.mentions(l.read("sweep.prom"), "stateguard_exit_code 2\n", `stateguard_stacks{status="clean"} 1`,
		"stateguard_lock_age_seconds"+labels+`,verdict="unproven"} 6048`, "stateguard_pending_operations"+labels+"} 2\n")
	l.mentions(stderr, `::error title=shop/a"b%25%2C%3A attention::unproven lock of ci@elsewhere, 7d old; creating: unknown, 2 times%0A`)
	l.equal("status=attention\nstacks=2\nerror=0\nattention=1\nbusy=0\nrepaired=0\nclean=1\n", l.read("outputs"))
	l.mentions(l.read("summary.md"), "### stateguard: 2 stacks: 1 attention, 1 clean\n", "\n    shop/a\"b%,  attention")

	// A sweep that cannot start must not leave the last one's figures standing.
	l.stateguard(1, l.on("scan", "--metrics", "sweep.prom", "--stack", "none")...)
	l.mentions(l.read("sweep.prom"), "stateguard_exit_code 1\n")
	entries, _ := os.ReadDir(".")
	l.equal(3, len(entries))
}

func TestTheWebhookHearsOnlyWhatNeedsAPerson(t *testing.T) {
	l := newLab(t)
	messages, statuses := make(chan string, 9), make(chan int, 9)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		_ = json.NewDecoder(r.Body).Decode(&message)
		messages <- message.Text
		w.WriteHeader(<-statuses)
	}))
	defer server.Close()
	t.Setenv("STATEGUARD_WEBHOOK", server.URL+"/planted-token")

	l.storeLocked(l.healthy("shop/busy"), time.Minute)
	l.stateguard(0, l.on("scan")...)
	l.equal(0, len(messages))

	l.storeLocked(l.healthy("shop/<!channel>"), week)
	statuses <- http.StatusTooManyRequests
	statuses <- http.StatusOK
	l.stateguard(2, l.on("scan")...)
	l.equal(2, len(messages))
	l.mentions(<-messages, "shop/&lt;!channel&gt;: unproven lock", "--exclusive")

	server.Close()
	stdout, stderr := l.stateguard(1, l.on("scan")...)
	if l.mentions(stdout+stderr, "attention", "post to the webhook"); strings.Contains(stderr, "planted") {
		t.Errorf("the address is in: %s", stderr)
	}
}
