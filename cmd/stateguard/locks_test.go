package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stateguard/fixtures"
)

// holder starts a process that stands for a running deployment, and locks the stack in its name.
func (l *lab) holder(stack *fixtures.Stack) (lock string, kill func()) {
	process := exec.CommandContext(l.Context(), "sleep", "600")
	l.check(process.Start())
	kill = func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	l.Cleanup(kill)
	host, _ := os.Hostname()
	lock, err := stack.Lock(l.backend, "mine", fixtures.Holder{PID: process.Process.Pid, Hostname: host, Timestamp: time.Now()})
	l.check(err)
	return lock, kill
}

func TestALiveHolderKeepsItsLock(t *testing.T) {
	l := newLab(t)
	stack := l.crashed("shop/dev")
	l.store(stack)
	_, kill := l.holder(stack)
	before := l.files()

	const busy = "shop/dev busy lock:live/keep unknown/keep unknown/keep"
	l.expect(3, l.on("repair", append(vouched, "--stale-after", "1ns")...), busy)
	l.expect(0, l.on("repair", "--yes"), busy)
	l.expect(3, l.on("unlock", "--lock", "mine"), busy)
	l.expect(3, l.on("undo", "--yes"), "shop/dev busy lock:live/keep")
	l.equal(before, l.files())

	time.AfterFunc(200*time.Millisecond, kill)
	l.expect(0, l.on("repair", "--yes", "--wait", "5m"), "shop/dev repaired lock:dead/remove found/adopt absent/drop")
}

func TestUnlockRemovesOnlyThatLock(t *testing.T) {
	l := newLab(t)
	stack := l.healthy("shop/dev")
	_, other := l.storeLocked(stack, time.Minute)
	mine, _ := l.holder(stack)

	l.mentions(l.report(1, l.on("unlock", "--lock", "min")...).Stacks[0].Error, "no lock min")
	l.expect(0, l.on("unlock", "--lock", "mine", "--force"), "shop/dev busy lock:unproven/keep lock:live/remove")
	if files := l.files(); files[mine] != "" || files[other] == "" {
		t.Errorf("left: %v", files)
	}
	l.expect(0, l.on("unlock", "--lock", "held.json"), "shop/dev repaired lock:unproven/remove")
	l.expect(0, l.on("unlock", "--lock", "held"), "shop/dev clean")
}

func TestADeadLockGoesFromBesideAnother(t *testing.T) {
	l := newLab(t)
	stack := l.crashed("shop/dev")
	state, _ := l.storeLocked(stack, time.Minute)
	_, kill := l.holder(stack)
	kill()
	before := l.read(state)
	l.expect(3, l.on("repair", "--stack", "dev", "--yes"), "shop/dev busy lock:unproven/keep lock:dead/remove unknown/keep unknown/keep")
	l.expect(0, l.on("scan"), "shop/dev busy lock:unproven/keep unknown/keep unknown/keep")
	l.equal(before, l.read(state))
}

func TestStaleAfterCountsLockAndState(t *testing.T) {
	l := newLab(t)
	l.storeLocked(l.healthy("shop/old"), week)
	l.storeLocked(l.healthy("shop/slow"), 3*time.Hour)
	writing, _ := l.storeLocked(l.healthy("shop/writing"), week)
	l.backdate(time.Minute, writing)
	l.expect(2, l.on("repair", "--yes", "--stale-after", "2d"),
		"shop/old repaired lock:dead/remove", "shop/slow attention lock:unproven/keep", "shop/writing busy lock:unproven/keep")
}

func TestLocksAsPeopleSaveThem(t *testing.T) {
	const lock = `{"pid":7,"username":"ci","hostname":"elsewhere","timestamp":"2026-03-01T19:00:00.5+09:00"}`
	for name, content := range map[string]string{
		"a local offset": lock,
		"UTC":            strings.Replace(lock, "19:00:00.5+09:00", "10:00:00.5Z", 1),
		"a mark, CRLF":   "\xef\xbb\xbf" + strings.ReplaceAll(lock, ",", ",\r\n") + "\r\n",
		"UTF-16":         "\xff\xfe" + strings.Join(strings.Split(lock, ""), "\x00") + "\x00",
		"other keys":     `{"Timestamp":"2026-03-01T10:00:00.5Z","extra":1,"PID":7,"Hostname":"elsewhere","Username":"ci"}`,
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			_, path := l.storeLocked(l.healthy("shop/dev"), 0)
			l.write(path, content)
			got := l.expect(0, l.on("scan"), "shop/dev busy lock:unproven/keep").Stacks[0].Locks[0]
			l.equal("ci@elsewhere 7 2026-03-01T10:00:00.5Z", fmt.Sprint(got.Holder, " ", got.PID, " ", got.Since.Format(time.RFC3339Nano)))
		})
	}
}

func TestAnUnreadableLockIsDamageAndNeedsEvidence(t *testing.T) {
	for name, content := range map[string]string{"empty": "", "cut": `{"pid":`, "null": "null", "huge": strings.Repeat(" ", 1<<20) + "{}"} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			_, path := l.storeLocked(l.healthy("shop/dev"), 0)
			l.write(path, content)
			l.expect(2, l.on("repair", "--yes"), "shop/dev attention lock:unproven/keep lock/keep")
			l.expect(0, l.on("repair", vouched...), "shop/dev repaired lock:dead/remove lock/mend")
		})
	}
}

func TestTheLegacyLayoutGivesTheSameResult(t *testing.T) {
	for _, meta := range []string{"", "version: 0\n"} {
		l := newLab(t)
		state, lock := l.storeLocked(l.crashed("shop/dev"), time.Minute)
		stateContent, lockContent := l.read(state), l.read(lock)
		l.check(os.RemoveAll(l.backend))
		l.write(filepath.Join(l.backend, ".pulumi/stacks/dev.json"), stateContent)
		l.write(filepath.Join(l.backend, ".pulumi/locks/dev/held.json"), lockContent)
		if meta != "" {
			l.write(filepath.Join(l.backend, ".pulumi/meta.yaml"), meta)
		}
		l.report(1, l.on("scan", "--stack", "billing/dev")...)
		l.expect(0, l.on("repair", vouched...), "dev repaired lock:dead/remove found/adopt absent/drop")
		l.expect(0, l.on("scan", "--stack", "dev"), "dev clean")
		l.equal(meta, l.files()[filepath.Join(l.backend, ".pulumi/meta.yaml")])
	}
}
