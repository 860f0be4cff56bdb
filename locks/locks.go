// Package locks decides whether the holder of a state lock is alive.
//
// A [Lock] is what any deploy tool stored. [Evidence] is what is known about its holder, and [Judge]
// turns the two into a verdict. Judging is pure; [Machine] and [Pods] gather the facts.
package locks

import (
	"strconv"
	"time"
)

// MaxSize is the most that is read of a lock. Real ones hold about 200 bytes.
const MaxSize = 64 << 10

// A Lock is one lock on one stack, as it was stored when it was read.
type Lock struct {
	ID         string
	User, Host string
	// PID is zero where the tool records none.
	PID int
	// Operation is what the holder was doing, where the tool records it.
	Operation string
	// Since is when the holder took it, on the holder's clock.
	Since time.Time
	// Stored is its last write, on the storage's clock. It is zero where the storage keeps no time.
	Stored time.Time
	// Version changes whenever the lock is written, so it tells this lock from a later one in its place.
	Version string
	// Lease is set on stateguard's own locks, which are void once unwritten for that long.
	Lease time.Duration

	// Unreadable says why the content could not be read. Such a lock still blocks its tool.
	Unreadable string
	// Known is what the storage itself tells of the holder, such as the kernel's word on a file lock.
	Known Judgement
	// Warning is what the operator should know if the holder died.
	Warning string
	// Handle is whatever the backend needs to remove exactly this lock.
	Handle any
}

// Holder returns "user@host", or as much of it as the lock holds.
func (l Lock) Holder() string {
	switch {
	case l.User == "" && l.Host == "":
		return "unknown"
	case l.User == "" || l.Host == "":
		return l.User + l.Host
	}
	return l.User + "@" + l.Host
}

// Same reports whether other is this very lock, unwritten since.
func (l Lock) Same(other Lock) bool { return l.ID == other.ID && l.Version == other.Version }

// written is the time to measure silence from.
func (l Lock) written() time.Time {
	if l.Stored.IsZero() {
		return l.Since
	}
	return l.Stored
}

func (l Lock) process() string { return "process " + strconv.Itoa(l.PID) }

// A Verdict says whether a lock's holder is alive.
type Verdict string

// The verdicts. Only a dead lock is removed.
const (
	Live     Verdict = "live"
	Dead     Verdict = "dead"
	Unproven Verdict = "unproven"
)

// A Judgement is a verdict and the evidence for it. As testimony, one with no verdict is at most a remark,
// and [Unproven] is a doubt, such as a failed check, which neither age nor [Policy.Exclusive] overrules.
type Judgement struct {
	Verdict Verdict
	Reason  string
	// Job is the address of the CI job that took the lock, if a witness knows it.
	Job string
	// Lapses is how much longer a lease keeps the lock live unless it is renewed. Zero if more than a lease does.
	Lapses time.Duration
	// Recent is set on an unproven lock that may well belong to a running deployment.
	Recent bool
}
