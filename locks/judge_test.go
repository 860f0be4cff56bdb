package locks

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

func TestJudge(t *testing.T) {
	const age = 3 * time.Hour
	held := Lock{Host: "build-7", PID: 42, Since: ago(age), Stored: ago(age)}
	gone := &Process{Gone: true}
	older := func(name string, by time.Duration) *Process { return &Process{Name: name, Started: ago(age + by)} }
	says := func(verdicts ...Verdict) (testimony []Judgement) {
		for _, verdict := range verdicts {
			testimony = append(testimony, Judgement{Verdict: verdict, Reason: "a witness"})
		}
		return testimony
	}
	exclusive, unique := Policy{Exclusive: true}, Policy{UniqueHostname: true}

	for name, test := range map[string]struct {
		lock     Lock
		evidence Evidence
		policy   Policy
		want     Verdict
	}{
		"age proves nothing":                 {held, Evidence{}, Policy{}, Unproven},
		"gone, on a local disk":              {held, Evidence{Process: gone, LocalDisk: true}, Policy{}, Dead},
		"gone, on a bucket":                  {held, Evidence{Process: gone}, Policy{}, Unproven},
		"gone, with a unique hostname":       {held, Evidence{Process: gone}, unique, Dead},
		"another host, on a local disk":      {held, Evidence{LocalDisk: true}, unique, Unproven},
		"running, under exclusive":           {held, Evidence{Process: older("pulumi", time.Hour)}, exclusive, Live},
		"running under another name":         {held, Evidence{Process: older("deploy", time.Second)}, exclusive, Live},
		"a daemon on a namesake host":        {held, Evidence{Process: older("cron", time.Hour)}, exclusive, Dead},
		"a process that cannot be read":      {held, Evidence{Process: &Process{}, LocalDisk: true}, exclusive, Live},
		"PID reused":                         {held, Evidence{Process: older("vim", -time.Minute), LocalDisk: true}, Policy{}, Dead},
		"PID reused within the slack":        {held, Evidence{Process: older("vim", -clockSlack), LocalDisk: true}, Policy{}, Live},
		"a pulumi that seems younger":        {held, Evidence{Process: older("pulumi", -time.Hour), LocalDisk: true}, exclusive, Unproven},
		"a write outweighs a missing PID":    {held, Evidence{StateChanged: true, Process: gone, LocalDisk: true}, exclusive, Live},
		"an earlier write, under exclusive":  {held, Evidence{WroteEarlier: true}, exclusive, Live},
		"it wrote, and then died":            {held, Evidence{WroteEarlier: true, Process: gone, LocalDisk: true}, Policy{}, Dead},
		"exclusive":                          {held, Evidence{}, exclusive, Dead},
		"stale":                              {held, Evidence{LastWrite: ago(age)}, Policy{StaleAfter: age}, Dead},
		"an old lock with a recent write":    {held, Evidence{LastWrite: ago(time.Minute)}, Policy{StaleAfter: time.Hour}, Unproven},
		"the holder's clock is behind":       {Lock{Since: ago(99 * age), Stored: now}, Evidence{}, Policy{StaleAfter: age}, Unproven},
		"a lock with no time":                {Lock{}, Evidence{}, Policy{StaleAfter: time.Second}, Unproven},
		"a witness of death":                 {held, Evidence{Testimony: says("", Dead)}, Policy{}, Dead},
		"witnesses who disagree":             {held, Evidence{Testimony: says(Dead, Live)}, exclusive, Live},
		"a heartbeat outranks a missing PID": {held, Evidence{Testimony: says(Live), Process: gone, LocalDisk: true}, Policy{}, Live},
		"a witness that failed":              {held, Evidence{Testimony: says(Unproven)}, Policy{Exclusive: true, StaleAfter: 1}, Unproven},
		"our own fresh lease":                {Lock{Stored: ago(time.Second), Lease: time.Minute}, Evidence{}, exclusive, Live},
		"our own lapsed lease":               {Lock{Stored: ago(time.Minute), Lease: time.Minute}, Evidence{}, Policy{}, Dead},
		"the kernel's word":                  {Lock{Known: Judgement{Verdict: Live, Reason: "held"}}, Evidence{}, exclusive, Live},
	} {
		t.Run(name, func(t *testing.T) {
			test.evidence.Now = now
			if got := Judge(test.lock, test.evidence, test.policy); got.Verdict != test.want || got.Reason == "" {
				t.Errorf("got %+v, want %s", got, test.want)
			}
		})
	}
}

func TestRecentFollowsTheLaterOfLockAndState(t *testing.T) {
	for _, test := range []struct {
		lock, write time.Duration
		want        bool
	}{{time.Hour, 9 * time.Hour, true}, {9 * time.Hour, time.Hour, true}, {3 * time.Hour, 3 * time.Hour, false}} {
		if got := Judge(Lock{Stored: ago(test.lock)}, Evidence{Now: now, LastWrite: ago(test.write)}, Policy{}); got.Recent != test.want {
			t.Errorf("%+v: Recent is %v", test, got.Recent)
		}
	}
}

func TestNoPolicyKillsARunningHolder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	span := func() time.Duration { return time.Duration(random.Int64N(int64(100 * time.Hour))) }
	coin := func() bool { return random.IntN(2) == 0 }
	for range 5000 {
		lock := Lock{PID: 42, Since: ago(span()), Stored: ago(span())}
		evidence := Evidence{Now: now, LastWrite: ago(span()), LocalDisk: coin(), Process: &Process{Name: "pulumi", Started: ago(span())}}
		policy := Policy{Exclusive: coin(), UniqueHostname: coin(), StaleAfter: span()}
		if got := Judge(lock, evidence, policy); got.Verdict == Dead {
			t.Fatalf("%+v under %+v: %+v", lock, policy, got)
		}
	}
}

func TestMachineSeesRealProcesses(t *testing.T) {
	host, _ := os.Hostname()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$")
	if err := child.Run(); err != nil {
		t.Fatal(err)
	}
	if got := Machine(t.Context(), Lock{Host: host, PID: child.Process.Pid}); got == nil || !got.Gone {
		t.Errorf("an ended process: %+v", got)
	}
	if got := Machine(t.Context(), Lock{Host: host, PID: os.Getppid()}); got == nil || got.Gone || got.Name == "" || got.Started.IsZero() {
		t.Errorf("our parent: %+v", got)
	}
	for _, lock := range []Lock{{Host: host + "-2", PID: 1}, {Host: host}, {Host: host, PID: -1}, {PID: 1}} {
		if got := Machine(t.Context(), lock); got != nil {
			t.Errorf("%+v says nothing about this machine, but got %+v", lock, got)
		}
	}
}

func TestStartTimesDecideForPods(t *testing.T) {
	running := func(started time.Time, restarts int) string {
		return fmt.Sprintf(`{"state":{"running":{"startedAt":%q}},"restartCount":%d}`, started.Format(time.RFC3339), restarts)
	}
	before, after := ago(2*time.Hour), ago(time.Minute)
	for name, test := range map[string]struct {
		created time.Time
		status  string
		want    Verdict
	}{
		"still running":              {before, `{"containerStatuses":[` + running(before, 3) + `]}`, ""},
		"no status yet":              {before, `{}`, ""},
		"a new pod of that name":     {after, `{}`, Dead},
		"ended":                      {before, `{"phase":"Failed"}`, Dead},
		"restarted":                  {before, `{"containerStatuses":[` + running(after, 1) + `]}`, Dead},
		"only its sidecar restarted": {before, `{"containerStatuses":[` + running(before, 0) + `,` + running(after, 1) + `]}`, ""},
	} {
		var p pod
		if err := json.Unmarshal([]byte(`{"status":`+test.status+`}`), &p); err != nil {
			t.Fatal(err)
		}
		p.Metadata.Created = test.created
		if got := judgePod(Lock{Since: ago(time.Hour)}, "ops", p); got.Verdict != test.want {
			t.Errorf("%s: got %+v, want %q", name, got, test.want)
		}
	}
}
