package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"math"
	"slices"
	"time"

	"stateguard/internal/text"
	"stateguard/pending"
)

//go:embed report.html
var page string

// openUpTo is the most stacks whose evidence starts unfolded.
const openUpTo = 8

// HTML renders a page that loads nothing from elsewhere.
func HTML(r Report, now time.Time) ([]byte, error) {
	view, err := template.New("report").Funcs(template.FuncMap{
		"show": text.Printable, "age": text.Age, "count": text.Count, "bar": ageBar, "mark": markBar,
		"caption":        func(s Status) string { return captions[s] },
		"outcome":        Outcome[Action],
		"pendingOutcome": Outcome[pending.Action],
	}).Parse(page)
	if err != nil {
		return nil, err
	}
	worst := r.WorstFirst()
	var out bytes.Buffer
	err = view.Execute(&out, struct {
		Report
		Time         string
		Statuses     []Status
		Worst, Clean []Stack
		Open         bool
	}{
		Report: r, Time: now.UTC().Format("2006-01-02 15:04 MST"), Statuses: Statuses, Worst: worst, Open: len(worst) <= openUpTo,
		Clean: slices.DeleteFunc(slices.Clone(r.Stacks), func(s Stack) bool { return s.Status != Clean }),
	})
	return out.Bytes(), err
}

// ageBar is a percentage on a logarithmic scale, from a minute to ninety days.
func ageBar(age time.Duration) int {
	const longest = 90 * 24 * time.Hour
	return int(min(max(100*math.Log1p(age.Minutes())/math.Log1p(longest.Minutes()), 2), 100))
}

func markBar(hours int) int { return ageBar(time.Duration(hours) * time.Hour) }
