package lab

import (
	"encoding/json"
	"strings"
)

// Report is stateguard's JSON document. It is declared apart from the product's types,
// so that a renamed field fails a test.
type Report struct {
	Result  `json:"-"`
	Version int           `json:"version"`
	Stacks  []StackReport `json:"stacks"`
}

// StackReport is one stack of a [Report].
type StackReport struct {
	Name    string          `json:"name"`
	Tool    string          `json:"tool"`
	Backend string          `json:"backend"`
	Status  string          `json:"status"`
	Error   string          `json:"error"`
	Locks   []LockReport    `json:"locks"`
	Pending []PendingReport `json:"pending"`
	Damage  []DamageReport  `json:"damage"`
	Next    []string        `json:"next"`
}

// LockReport is the verdict on one lock.
type LockReport struct {
	ID      string `json:"id"`
	Holder  string `json:"holder"`
	Since   string `json:"since"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	Action  string `json:"action"`
}

// PendingReport is the verdict on one pending operation.
type PendingReport struct {
	Key       string `json:"key"`
	URN       string `json:"urn"`
	Operation string `json:"operation"`
	Verdict   string `json:"verdict"`
	ID        string `json:"id"`
	Reason    string `json:"reason"`
	Action    string `json:"action"`
}

// DamageReport is one fault in a stored state.
type DamageReport struct {
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// Verdicts maps the name of each pending resource to "operation verdict action".
// Entries that share a name are joined by commas.
func (s StackReport) Verdicts() map[string]string {
	verdicts := map[string]string{}
	for _, entry := range s.Pending {
		name := NameOf(entry.URN)
		if verdicts[name] != "" {
			verdicts[name] += ", "
		}
		verdicts[name] += entry.Operation + " " + entry.Verdict + " " + entry.Action
	}
	return verdicts
}

// NameOf returns the resource name that ends a URN.
func NameOf(urn string) string { return urn[strings.LastIndexByte(urn, ':')+1:] }

// Stateguard runs stateguard, and fails the test on another exit code or if a process outlives it.
func (s *Shell) Stateguard(wantCode int, args ...string) Result {
	s.T.Helper()
	p := s.Start("stateguard", args...)
	result := p.Wait()
	p.ExpectNoSurvivors()
	s.T.Logf("stateguard %s: exit %d\n%.6000s", strings.Join(args, " "), result.Code, result.Output())
	if result.Code != wantCode {
		s.T.Fatalf("stateguard exited with %d, want %d", result.Code, wantCode)
	}
	return result
}

// Report is [Shell.Stateguard] with --json, decoded. The first argument is the command.
func (s *Shell) Report(wantCode int, command string, args ...string) Report {
	s.T.Helper()
	report := Report{Result: s.Stateguard(wantCode, append([]string{command, "--json"}, args...)...)}
	if err := json.Unmarshal([]byte(report.Stdout), &report); err != nil {
		s.T.Fatalf("standard output is not one JSON document: %v", err)
	}
	return report
}

// StackReport is [Shell.Report] for a command that concerns exactly one stack.
func (s *Shell) StackReport(wantCode int, command string, args ...string) StackReport {
	s.T.Helper()
	report := s.Report(wantCode, command, args...)
	if len(report.Stacks) != 1 {
		s.T.Fatalf("the report lists %d stacks, want one", len(report.Stacks))
	}
	return report.Stacks[0]
}
