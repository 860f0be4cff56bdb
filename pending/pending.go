// Package pending finds out what became of the operations that a dead Pulumi deployment left pending.
//
// [Resolve] asks the stack's own provider plugins and changes nothing. [Apply] records its findings in a
// document in memory. Neither creates, changes or deletes a cloud resource.
package pending

import (
	"context"
	"time"

	"stateguard/checkpoint"
	"stateguard/pending/plugin"
	"stateguard/pending/rules"
)

// Verdict says what is behind a pending operation.
type Verdict string

// The verdicts.
const (
	Found   Verdict = "found"   // it exists, and something ties it to this operation
	Likely  Verdict = "likely"  // it is the only match, but could be another environment's twin
	Absent  Verdict = "absent"  // a route that must have found it found nothing, in the right account
	Logical Verdict = "logical" // nothing in a cloud is behind it
	Foreign Verdict = "foreign" // it exists, but predates the run or has another owner
	Orphan  Verdict = "orphan"  // it exists, but the state records another one for this URN
	Unknown Verdict = "unknown" // no route, several matches or an error
)

// Action is what [Apply] does about a finding.
type Action string

// The actions. All but Keep remove the pending entry.
const (
	Adopt       Action = "adopt"        // record the resource
	Drop        Action = "drop"         // remove the entry alone
	Keep        Action = "keep"         // change nothing
	Refresh     Action = "refresh"      // bring the target of an interrupted update or delete in line with the cloud
	QueueDelete Action = "queue-delete" // record an orphan so that Pulumi's next run deletes it
)

// Finding is the verdict on one pending operation. It holds no property values but IDs.
type Finding struct {
	Key       string // the entry's checkpoint.Operation.Key
	URN       string
	Type      string
	Operation string // creating, updating, deleting, reading or importing
	Verdict   Verdict
	Action    Action
	ID        string // the cloud's ID, where one resource was singled out
	Reason    string // the evidence

	Candidates []string // IDs that the operator may choose from
	Hint       string   // what to look for, in words
	Command    []string // a command that would help, such as a plugin's installation
	// Retry is set when a fault kept the cloud from answering, so that asking again is the next step.
	Retry bool

	change *change
}

// Answer is the operator's word on one pending operation.
type Answer struct {
	Target string // a URN, or an entry's key
	ID     string // adopt the resource with this ID
	Drop   bool   // or forget the entry
}

// Candidate is a cloud resource that a pending create may have made.
type Candidate struct {
	Type        string
	ID          string
	Fingerprint string // see [Fingerprint]; may be empty
}

// Options are the facts about the dead run, and the operator's choices.
type Options struct {
	// Rules say how to find each type. Nil means the built-in ones.
	Rules *rules.Set
	// Env is the environment of plugins and of the secrets manager. Nil means the process's own.
	Env []string
	// ProjectDir is set when the repair runs from the stack's own project directory.
	ProjectDir string
	// Supervised is set when the repair has the very environment of the dead deployment.
	Supervised bool

	// Started is the start of the dead run, or zero if no lock tells it. LastWrite is the state's last
	// write. Now is the storage's clock.
	Started, LastWrite, Now time.Time
	// Settle is the time between the two readings of an absence.
	Settle time.Duration
	// CallTimeout bounds each call to a plugin. Zero means DefaultCallTimeout.
	CallTimeout time.Duration

	AdoptLikely   bool
	DeleteOrphans bool
	Answers       []Answer
	// Vanished are creates that a supervisor saw, and that left neither a resource nor an entry. Their
	// findings follow those of the document's entries; one that left nothing behind gets none.
	Vanished []checkpoint.Operation

	// Owners names, for each candidate that another stack of the backend records, that stack. It may be nil.
	Owners func(context.Context, []Candidate) (map[Candidate]string, error)
	// Install fetches a missing plugin. It may be nil.
	Install func(context.Context, plugin.Spec) error
	// Progress is told about slow work. It may be nil.
	Progress func(string)
}

// DefaultCallTimeout leaves room for a large provider to start on a small machine.
const DefaultCallTimeout = 2 * time.Minute

// DefaultSettle is a good value for Options.Settle, whose zero value reads an absence only once.
const DefaultSettle = 30 * time.Second
