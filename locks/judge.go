package locks

import (
	"cmp"
	"fmt"
	"time"

	"stateguard/internal/text"
)

// RecentFor is how long after its last write an unproven lock counts as a running deployment.
// Real creates have held a lock in silence for 75 minutes.
const RecentFor = 2 * time.Hour

// A Policy is what the operator vouches for.
type Policy struct {
	// Exclusive vouches that no other deployment of the stack is running.
	Exclusive bool
	// UniqueHostname vouches that no other machine or container has this one's hostname.
	UniqueHostname bool
	// StaleAfter, if not zero, counts a lock as dead once it and the state have been silent for that long.
	StaleAfter time.Duration
}

// Evidence is what is known about a lock's holder. Times are on the storage's clock.
type Evidence struct {
	Now time.Time
	// LastWrite is when a deployment last wrote the state, or zero if there is none.
	LastWrite time.Time
	// StateChanged is set if a deployment wrote the state while we watched.
	StateChanged bool
	// WroteEarlier is set if it did so earlier in a long watch. Only proof of death outweighs that.
	WroteEarlier bool
	// LocalDisk is set if the storage is a disk that no other machine writes.
	LocalDisk bool
	// Process is what has the lock's PID here. It is nil unless the lock bears this machine's hostname.
	Process *Process
	// Testimony comes from other witnesses, such as a supervisor's heartbeat or a cluster.
	Testimony []Judgement
}

// Judge decides whether the holder of lock is alive. Any sign of life comes first, then any proof
// of death, and the operator's word only where nothing raises a doubt.
func Judge(lock Lock, evidence Evidence, policy Policy) Judgement {
	silence := evidence.silence(lock)
	result := judge(lock, evidence, policy, silence)
	result.Recent = result.Verdict == Unproven && silence < RecentFor
	for _, testimony := range evidence.Testimony {
		result.Job = cmp.Or(result.Job, testimony.Job)
	}
	return result
}

// silence is zero if the lock has no time at all.
func (e Evidence) silence(lock Lock) time.Duration {
	last := lock.written()
	if last.IsZero() {
		return 0
	}
	if e.LastWrite.After(last) {
		last = e.LastWrite
	}
	return max(e.Now.Sub(last), 0)
}

func judge(lock Lock, evidence Evidence, policy Policy, silence time.Duration) Judgement {
	writing := Judgement{Verdict: Live, Reason: "the state was written while we watched"}
	if evidence.StateChanged && lock.Lease == 0 {
		return writing
	}
	if lock.Known.Verdict == Live || lock.Known.Verdict == Dead {
		return lock.Known
	}
	process := judgeProcess(lock, evidence.Process, evidence.LocalDisk || policy.UniqueHostname)
	if lock.Lease > 0 && process.Verdict != Live && process.Verdict != Dead {
		return judgeLease(lock, evidence.Now)
	}
	// Life outranks death: two containers with one hostname and one volume each see the other's PID as gone.
	testimony := append([]Judgement{lock.Known, process}, evidence.Testimony...)
	for _, strongest := range []Verdict{Live, Dead, Unproven} {
		for _, t := range testimony {
			if t.Verdict == strongest {
				return t
			}
		}
	}

	quiet := "lock and state have been silent for " + text.Age(silence)
	switch {
	case evidence.WroteEarlier && (policy.StaleAfter == 0 || silence < policy.StaleAfter):
		return writing
	case policy.Exclusive:
		return Judgement{Verdict: Dead, Reason: "--exclusive vouches that no other deployment is running, and nothing shows life"}
	case policy.StaleAfter > 0 && silence >= policy.StaleAfter:
		return Judgement{Verdict: Dead, Reason: quiet + ", which is past --stale-after " + text.Age(policy.StaleAfter)}
	}
	return Judgement{Verdict: Unproven, Reason: whyUnproven(lock, evidence) + "; " + quiet}
}

func judgeLease(lock Lock, now time.Time) Judgement {
	age := now.Sub(lock.written())
	if age >= lock.Lease {
		return Judgement{Verdict: Dead, Reason: fmt.Sprintf("an earlier stateguard left it, and its lease of %s ran out %s ago",
			text.Age(lock.Lease), text.Age(age-lock.Lease))}
	}
	return Judgement{Verdict: Live, Reason: "another stateguard is working on the stack", Lapses: min(lock.Lease-age, lock.Lease)}
}

func whyUnproven(lock Lock, evidence Evidence) string {
	for _, remark := range evidence.Testimony {
		if remark.Reason != "" {
			return remark.Reason
		}
	}
	switch {
	case lock.Unreadable != "":
		return "its holder is unknown: " + lock.Unreadable
	case lock.PID == 0:
		return "it names no process to check"
	case evidence.Process != nil:
		return "it bears this machine's hostname and its process is not here, but CI runners and clones share hostnames"
	}
	return "it was taken on another machine, where its process cannot be checked"
}
