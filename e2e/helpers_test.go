package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"stateguard/e2e/lab"
)

// verdicts is the shape of [lab.StackReport.Verdicts].
type verdicts = map[string]string

// expect reports a difference and lets the test go on. Nil and empty are equal.
func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectMention checks that text holds one of the words, in any case.
func expectMention(t *testing.T, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(strings.ToLower(text), strings.ToLower(word)) {
			return
		}
	}
	t.Errorf("%s mentions none of %q:\n%s", what, words, text)
}

// newAWSProject returns a project on a file backend that deploys to a fresh account.
func newAWSProject(t *testing.T, program string) (*lab.Project, *lab.AWS) {
	t.Helper()
	cloud := lab.NewAWS(t)
	project := lab.NewProject(t, lab.Folder(t), cloud.Env)
	project.AddAWS()
	project.Program(program)
	return project, cloud
}

// repairNow applies a repair without waiting for creates to settle: the lab has ended every plugin.
func repairNow(shell *lab.Shell, wantCode int, args ...string) lab.StackReport {
	shell.T.Helper()
	return shell.StackReport(wantCode, "repair", append([]string{"--yes", "--settle", "0s"}, args...)...)
}

// lockVerdicts returns "verdict action" for each lock.
func lockVerdicts(stack lab.StackReport) []string {
	var lines []string
	for _, lock := range stack.Locks {
		lines = append(lines, lock.Verdict+" "+lock.Action)
	}
	return lines
}

// pendingNamed returns the report's entry for a resource.
func pendingNamed(t *testing.T, stack lab.StackReport, name string) lab.PendingReport {
	t.Helper()
	for _, entry := range stack.Pending {
		if lab.NameOf(entry.URN) == name {
			return entry
		}
	}
	t.Fatalf("the report has no entry for %s", name)
	return lab.PendingReport{}
}

// recordedIDs returns the IDs that the state holds for a name, each marked if Pulumi is to delete it.
func recordedIDs(state lab.Deployment, name string) []string {
	var ids []string
	for _, resource := range state.Named(name) {
		switch {
		case resource.Delete:
			ids = append(ids, resource.ID+" (delete)")
		case resource.PendingReplacement:
			ids = append(ids, resource.ID+" (gone)")
		default:
			ids = append(ids, resource.ID)
		}
	}
	return ids
}

func roleNames(cloud *lab.AWS) []string {
	return lab.Elements(cloud.Query("iam", "ListRoles"), "RoleName")
}

func topicARNs(cloud *lab.AWS) []string {
	return lab.Elements(cloud.Query("sns", "ListTopics"), "TopicArn")
}

// withoutUpdates leaves out the in-place updates from the steps of an up.
func withoutUpdates(steps []string) []string {
	return slices.DeleteFunc(steps, func(step string) bool { return strings.HasPrefix(step, "update ") })
}
