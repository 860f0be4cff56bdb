// Package heartbeat lets other commands tell whether a supervised run is alive.
//
// A run renews a [Beacon] in the backend, which any machine can read, and holds a [Record] on its own disk,
// which needs no waiting. A [Witness] reads both.
package heartbeat

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stateguard/backends"
	"stateguard/internal/text"
	"stateguard/locks"
)

const (
	format = 1
	// maxSize is the most that is read of a heartbeat. Real ones hold about 500 bytes.
	maxSize = 64 << 10
	// keepFor is how long the proof of a run's death is kept, if nothing shows that its locks are gone.
	keepFor = 30 * 24 * time.Hour
	// clockGrain allows for storage that tells the time in whole seconds, twice over.
	clockGrain = 2 * time.Second
)

// A Timeout is how long after its last renewal a heartbeat has lapsed. All other timing follows from it.
type Timeout time.Duration

// The default timeout and its limits.
const (
	DefaultTimeout = Timeout(2 * time.Minute)
	MinTimeout     = Timeout(6 * time.Second)
	MaxTimeout     = Timeout(24 * time.Hour)
)

// Renewal is the time between renewals.
func (t Timeout) Renewal() time.Duration { return time.Duration(t) / 12 }

// Interrupt is how long after the last renewal a deployment is asked to stop.
func (t Timeout) Interrupt() time.Duration { return time.Duration(t) * 2 / 3 }

// Kill is how long after the last renewal a deployment is ended. The rest is margin for writes in flight.
func (t Timeout) Kill() time.Duration { return time.Duration(t) * 5 / 6 }

// A Run says who supervises a deployment.
type Run struct {
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// Job is the address of the CI job.
	Job string `json:"job,omitempty"`
}

func (r Run) String() string {
	return fmt.Sprintf("`stateguard run` (process %d on %s)", r.PID, r.Host)
}

// A Claim names one lock that a run holds. It has no stack, since a Terraform state has a name for each way to find it.
type Claim struct {
	ID    string    `json:"id"`
	Host  string    `json:"host"`
	PID   int       `json:"pid,omitempty"`
	Since time.Time `json:"since"`
}

// ClaimOf returns the claim to a lock. Claims to the same lock are equal.
func ClaimOf(lock locks.Lock) Claim {
	return Claim{ID: lock.ID, Host: lock.Host, PID: lock.PID, Since: lock.Since.UTC().Round(0)}
}

// A beat is a stored heartbeat.
type beat struct {
	Format int     `json:"format"`
	Run    Run     `json:"run"`
	Stack  string  `json:"stack"`
	Locks  []Claim `json:"locks"`
	// Seconds is the timeout.
	Seconds int `json:"timeoutSeconds"`
	// Ended is set by a run that saw its deployment end, and could not remove these locks.
	Ended bool `json:"ended,omitempty"`
	// Renewal makes each write differ from the last.
	Renewal int `json:"renewal"`
}

func parseBeat(data []byte) (beat, error) {
	var b beat
	data, err := text.Decode(data)
	switch {
	case err != nil || json.Unmarshal(data, &b) != nil || b.Format == 0:
		return b, errors.New("it is not the JSON of a heartbeat")
	case b.Format != format:
		return b, fmt.Errorf("it has format %d, which needs a newer stateguard", b.Format)
	case b.Seconds <= 0 || b.Seconds > int(time.Duration(MaxTimeout)/time.Second):
		return b, errors.New("it has no valid timeout")
	}
	return b, nil
}

func (b beat) timeout() time.Duration { return time.Duration(b.Seconds) * time.Second }

func (b beat) over(silence time.Duration) bool { return b.Ended || silence >= b.timeout()+clockGrain }

func (b beat) claims(lock locks.Lock) bool { return slices.Contains(b.Locks, ClaimOf(lock)) }

// judge says what the heartbeat proves of its locks, after so much silence on the storage's clock.
func (b beat) judge(silence time.Duration) locks.Judgement {
	verdict := locks.Judgement{Verdict: locks.Dead, Job: b.Run.Job}
	switch {
	case b.Ended:
		verdict.Reason = b.Run.String() + " saw its holder end"
	case b.over(silence):
		verdict.Reason = fmt.Sprintf("the heartbeat of %s has lapsed: it has been silent for %s, and a run stops its deployment before %s",
			b.Run, text.Age(silence), text.Age(b.timeout()))
	default:
		verdict.Verdict = locks.Live
		verdict.Reason = fmt.Sprintf("the heartbeat of %s was renewed %s ago, and lapses after %s",
			b.Run, text.Age(silence), text.Age(b.timeout()))
	}
	return verdict
}

// A place is a folder of heartbeats.
type place struct {
	store  backends.Store
	folder string
}

// placeOf finds where a stack's heartbeats are. A local Terraform state has none, since the kernel holds its lock.
func placeOf(stack backends.Stack) (place, bool) {
	switch s := stack.(type) {
	case backends.CheckpointStack:
		return place{s.Store(), backends.RecordsFolder + "runs/"}, true
	case interface{ Records() backends.Store }:
		return place{s.Records(), "runs/"}, s.Records() != nil
	}
	return place{}, false
}

func isBeat(object backends.Object) bool { return strings.HasSuffix(object.Key, ".json") }
