// Package report holds the one result of a command, and renders its views.
package report

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"stateguard/locks"
	"stateguard/pending"
)

// A Report has a row for every stack that a command looked at.
type Report struct {
	Version int     `json:"version"`
	Stacks  []Stack `json:"stacks"`
	// Error is why the command as a whole could not start.
	Error string `json:"error,omitempty"`
}

// A Status sums up a stack.
type Status string

// The statuses.
const (
	Clean     Status = "clean"
	Busy      Status = "busy"
	Attention Status = "attention"
	Repaired  Status = "repaired"
	Failed    Status = "error"
)

// Statuses lists them from worst to best.
var Statuses = []Status{Failed, Attention, Busy, Repaired, Clean}

// A Stack is what was found in one stack, and what was or would be done.
type Stack struct {
	Name    string `json:"name"`
	Tool    string `json:"tool"`
	Backend string `json:"backend"`
	Status  Status `json:"status"`
	Error   string `json:"error,omitempty"`
	// Applied is set if the actions were carried out, and clear if they are a plan.
	Applied bool `json:"applied"`
	// Receipt is the key of the record of what was done.
	Receipt string `json:"receipt,omitempty"`

	Locks   []Lock    `json:"locks"`
	Pending []Pending `json:"pending"`
	Damage  []Damage  `json:"damage"`
	Notes   []string  `json:"notes,omitempty"`
	Next    []Step    `json:"next"`

	// Named is set if the stack was asked for by name or by its directory.
	Named bool `json:"-"`
}

// An Action is what is done about a lock or damage.
type Action string

// The actions.
const (
	Keep    Action = "keep"
	Remove  Action = "remove"
	Mend    Action = "mend"
	Restore Action = "restore"
)

// A Lock is a lock and its verdict.
type Lock struct {
	ID        string    `json:"id"`
	Holder    string    `json:"holder"`
	PID       int       `json:"pid,omitempty"`
	Operation string    `json:"operation,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	// AgeSeconds is measured on the storage's clock.
	AgeSeconds int64         `json:"ageSeconds"`
	Job        string        `json:"job,omitempty"`
	Verdict    locks.Verdict `json:"verdict"`
	Reason     string        `json:"reason"`
	Action     Action        `json:"action"`
}

// Age is how long the lock has been held.
func (l Lock) Age() time.Duration { return time.Duration(l.AgeSeconds) * time.Second }

// A Pending is a pending operation and its verdict.
type Pending struct {
	Key        string          `json:"key"`
	URN        string          `json:"urn"`
	Operation  string          `json:"operation"`
	Verdict    pending.Verdict `json:"verdict"`
	ID         string          `json:"id,omitempty"`
	Candidates []string        `json:"candidates,omitempty"`
	Reason     string          `json:"reason"`
	Hint       string          `json:"hint,omitempty"`
	Action     pending.Action  `json:"action"`
}

// Resource is the short form of the URN: its own type and its name.
func (p Pending) Resource() string { return shortURN(p.URN) }

func shortURN(urn string) string {
	parts := strings.SplitN(urn, "::", 4)
	if len(parts) < 4 {
		return urn
	}
	return parts[2][strings.LastIndexByte(parts[2], '$')+1:] + " " + parts[3]
}

// Damage is something that keeps the deploy tool from reading the state.
type Damage struct {
	Kind   string `json:"kind"`
	URN    string `json:"urn,omitempty"`
	Reason string `json:"reason"`
	// Remedy says what the action does, or else what a person can do.
	Remedy string `json:"remedy,omitempty"`
	Action Action `json:"action"`
}

// A Step is a command to paste. In JSON it is the command alone.
type Step struct {
	// When says in which case to run it.
	When    string
	Command string
}

// MarshalText implements [encoding.TextMarshaler].
func (s Step) MarshalText() ([]byte, error) { return []byte(s.Command), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Step) UnmarshalText(command []byte) error {
	s.Command = string(command)
	return nil
}

// New sorts rows into a report.
func New(stacks []Stack) Report {
	stacks = orEmpty(stacks)
	for i := range stacks {
		s := &stacks[i]
		s.Locks, s.Pending, s.Damage, s.Next = orEmpty(s.Locks), orEmpty(s.Pending), orEmpty(s.Damage), orEmpty(s.Next)
	}
	slices.SortStableFunc(stacks, func(a, b Stack) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Backend, b.Backend))
	})
	return Report{Version: 1, Stacks: stacks}
}

// orEmpty makes JSON show [] and not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Count returns how many stacks have the status.
func (r Report) Count(status Status) int {
	count := 0
	for _, stack := range r.Stacks {
		if stack.Status == status {
			count++
		}
	}
	return count
}

// The exit codes.
const (
	ExitOK        = 0
	ExitError     = 1
	ExitAttention = 2
	ExitBusy      = 3
)

// ExitCode is the code of the worst stack. A busy one counts only if it was asked for by name.
func (r Report) ExitCode() int {
	switch {
	case r.Error != "" || r.Count(Failed) > 0:
		return ExitError
	case r.Count(Attention) > 0:
		return ExitAttention
	case slices.ContainsFunc(r.Stacks, func(s Stack) bool { return s.Named && s.Status == Busy }):
		return ExitBusy
	}
	return ExitOK
}

// WriteJSON writes one indented JSON document.
func WriteJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
