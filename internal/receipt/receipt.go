// Package receipt keeps the record of each change that stateguard makes to a stack, with a backup of what it replaced.
package receipt

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"stateguard/internal/report"
)

// Format is the version of the stored form. Every later release must open every earlier format.
const Format = 1

// A Receipt says who changed a stack, when and on what evidence. It is stored before the change is made.
type Receipt struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Command is "repair", "unlock" or "undo".
	Command string    `json:"command"`
	Stack   string    `json:"stack"`
	Time    time.Time `json:"time"`
	By      string    `json:"by"`

	// Write is set if the state was written.
	Write *Write `json:"write,omitempty"`
	// SetAside are the other objects that were removed.
	SetAside []Backup `json:"setAside,omitempty"`
	Run      Run      `json:"run"`

	Locks   []report.Lock    `json:"locks,omitempty"`
	Pending []report.Pending `json:"pending,omitempty"`
	Damage  []report.Damage  `json:"damage,omitempty"`
	Notes   []string         `json:"notes,omitempty"`
}

// A Write is one replacement of the state.
type Write struct {
	Backup
	// Before and After are zero where there was, or is, no state.
	Before Content `json:"before,omitzero"`
	After  Content `json:"after,omitzero"`
}

// A Backup is the copy of one version of an object.
type Backup struct {
	Key     string `json:"key"`
	Version string `json:"version,omitempty"`
	// File is the copy's name, in the receipt's folder. It is empty if there was no object.
	File string `json:"backup,omitempty"`
}

// A Content identifies stored bytes.
type Content struct {
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

// Identify hashes data.
func Identify(data []byte) Content {
	sum := sha256.Sum256(data)
	return Content{SHA256: hex.EncodeToString(sum[:]), Size: int64(len(data))}
}

// A Run is when the dead deployment was at work. Its lock and the state's time no longer
// tell that after a repair, and a later repair of the remaining entries needs it.
type Run struct {
	Started   time.Time `json:"started,omitzero"`
	LastWrite time.Time `json:"lastWrite,omitzero"`
}
