package receipt

import (
	"slices"
	"strings"

	"stateguard/internal/report"
	"stateguard/internal/text"
)

// A History is a stack's receipts, newest first.
type History struct {
	Version  int       `json:"version"`
	Stack    string    `json:"stack"`
	Receipts []Receipt `json:"receipts"`
}

// Text renders each receipt as the report of its command was.
func (h History) Text(view report.Text) string {
	if len(h.Receipts) == 0 {
		return text.Printable(h.Stack) + " has no recorded repairs\n"
	}
	var blocks []string
	for _, r := range h.Receipts {
		row := report.Stack{
			Name: r.Time.Format("2006-01-02 15:04:05 MST"), Status: report.Status(r.Command + " by " + r.By), Backend: "receipt " + r.ID,
			Applied: true, Locks: r.Locks, Pending: r.Pending, Damage: r.Damage, Notes: slices.Clone(r.Notes),
		}
		if r.Write != nil && r.Write.File != "" {
			row.Notes = append(row.Notes, "the state before it is in "+r.Write.File)
		}
		blocks = append(blocks, view.Stack(row))
	}
	return strings.Join(blocks, "\n")
}
