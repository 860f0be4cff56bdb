package report

import (
	"fmt"
	"strings"

	"stateguard/internal/text"
)

// GitHub shows ten annotations of each level for a step, and refuses a summary over 1 MiB.
const (
	annotationsPerLevel = 10
	summaryLimit        = 900 << 10
)

// Annotations renders the workflow commands that put the worst stacks on a GitHub Actions run's page.
func Annotations(r Report) string {
	message := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var out strings.Builder
	if r.Error != "" {
		fmt.Fprintf(&out, "::error title=stateguard::%s\n", message.Replace(text.Printable(r.Error)))
	}
	written := map[string]int{}
	for _, s := range r.WorstFirst() {
		level := map[Status]string{Failed: "error", Attention: "error", Busy: "warning", Repaired: "notice"}[s.Status]
		if written[level]++; written[level] > annotationsPerLevel {
			continue
		}
		body := text.Printable(s.Headline())
		if len(s.Next) > 0 {
			body += "\n" + text.Printable(s.Next[0].When+": "+s.Next[0].Command)
		}
		fmt.Fprintf(&out, "::%s title=%s::%s\n", level, property.Replace(text.Printable(s.Name)+": "+string(s.Status)), message.Replace(body))
	}
	return out.String()
}

// Outputs renders a step's outputs. None holds text from a backend.
func Outputs(r Report) string {
	out := fmt.Sprintf("status=%s\nstacks=%d\n", r.Worst(), len(r.Stacks))
	for _, status := range Statuses {
		out += fmt.Sprintf("%s=%d\n", status, r.Count(status))
	}
	return out
}

// Markdown renders a job summary. Text from a backend appears only in indented code, where nothing is markup.
func Markdown(r Report) string {
	var out strings.Builder
	code := func(block string) string {
		return "    " + strings.ReplaceAll(strings.TrimSuffix(block, "\n"), "\n", "\n    ") + "\n\n"
	}
	if r.Error != "" {
		return "### stateguard could not run\n\n" + code(text.Printable(r.Error))
	}
	fmt.Fprintf(&out, "### stateguard: %s\n\n", r.Totals())
	var heading Status
	stacks := r.WorstFirst()
	for i, s := range stacks {
		block := code(Text{}.Stack(s))
		if out.Len()+len(block) > summaryLimit {
			fmt.Fprintf(&out, "The log has the other %s.\n", text.Count(len(stacks)-i, "stack"))
			break
		}
		if s.Status != heading {
			heading = s.Status
			fmt.Fprintf(&out, "#### %s\n\n", captions[heading])
		}
		out.WriteString(block)
	}
	return out.String()
}

var captions = map[Status]string{
	Failed: "Could not be checked", Attention: "Need attention", Busy: "Busy", Repaired: "Repaired", Clean: "Clean",
}
