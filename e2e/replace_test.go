package e2e

import (
	"slices"
	"strings"
	"testing"

	"stateguard/e2e/lab"
)

// expectRolesRecorded checks that the state and the cloud hold the same roles, one for each name.
func expectRolesRecorded(t *testing.T, project *lab.Project, cloud *lab.AWS, names ...string) {
	t.Helper()
	state := project.State()
	var recorded []string
	for _, name := range names {
		recorded = append(recorded, recordedIDs(state, name)...)
	}
	expect(t, "number of recorded roles", len(recorded), len(names))
	expect(t, "roles in the cloud", slices.Sorted(slices.Values(roleNames(cloud))), slices.Sorted(slices.Values(recorded)))
	expect(t, "pending operations", state.Operations(), nil)
}

// roleOtherThan returns the cloud's role for a resource name that has not the given ID.
func roleOtherThan(t *testing.T, cloud *lab.AWS, name, id string) string {
	t.Helper()
	others := slices.DeleteFunc(roleNames(cloud), func(role string) bool { return role == id || !strings.HasPrefix(role, name+"-") })
	if len(others) != 1 {
		t.Fatalf("the cloud holds %v beside %s, want one role", others, id)
	}
	return others[0]
}

func TestInterruptedReplacementsAndUpdatesConverge(t *testing.T) {
	t.Parallel()
	// A role's path cannot change in place, and its description can.
	program := func(path, description, revertedDescription string) string {
		const deleteFirst = "deleteBeforeReplace: true"
		return resources(role("anchor", "", ""),
			role("swapped", "path: "+path, ""), role("unswapped", "path: "+path, ""),
			role("razed", "path: "+path, deleteFirst), role("rebuilt", "path: "+path, deleteFirst),
			role("reused", "name: reused-shop-dev, path: "+path, deleteFirst),
			role("unedited", "description: "+description, ""), role("reverted", "description: "+revertedDescription, ""))
	}
	project, cloud := newAWSProject(t, program("/a/", "first", "first"))
	project.Up()
	before := project.State()
	oldID := func(name string) string { return before.Named(name)[0].ID }

	project.Program(program("/b/", "second", "second"))
	project.Crash(
		cloud.HoldAfter(lab.Action("CreateRole", "=swapped")), cloud.HoldBefore(lab.Action("CreateRole", "unswapped")),
		cloud.HoldAfter(lab.Action("DeleteRole", "razed")), cloud.HoldAfter(lab.Action("CreateRole", "rebuilt")),
		cloud.HoldAfter(lab.Action("CreateRole", "reused")),
		cloud.HoldBefore(lab.Action("UpdateRoleDescription", "unedited")), cloud.HoldAfter(lab.Action("UpdateRoleDescription", "reverted")))
	expect(t, "pending after the crash", project.State().Operations(), []string{
		"creating rebuilt", "creating reused", "creating swapped", "creating unswapped", "deleting razed", "updating reverted", "updating unedited",
	})

	repairNow(project.Shell, 0)
	state := project.State()
	expect(t, "created before its old one was deleted", slices.Sorted(slices.Values(recordedIDs(state, "swapped"))),
		slices.Sorted(slices.Values([]string{oldID("swapped") + " (delete)", roleOtherThan(t, cloud, "swapped", oldID("swapped"))})))
	expect(t, "replacement that never reached the cloud", recordedIDs(state, "unswapped"), []string{oldID("unswapped")})
	expect(t, "created after its old one was deleted", recordedIDs(state, "rebuilt"), []string{roleOtherThan(t, cloud, "rebuilt", oldID("rebuilt"))})
	expect(t, "created again under the same name", recordedIDs(state, "reused"), []string{"reused-shop-dev"})
	if slices.Contains(recordedIDs(state, "razed"), oldID("razed")) {
		t.Error("a deleted role is still recorded as live")
	}

	// Going back to the first description only works if the state knows that the update had landed.
	project.Program(program("/b/", "second", "first"))
	project.Up()
	expectRolesRecorded(t, project, cloud, "anchor", "swapped", "unswapped", "razed", "rebuilt", "reused", "unedited", "reverted")
	for name, creates := range map[string]int{"=swapped": 2, "rebuilt": 2, "reused": 2, "razed": 2} {
		expect(t, "creates of "+name, cloud.Count(lab.Action("CreateRole", name)), creates)
	}
	expect(t, "roles on the new path", len(lab.Elements(cloud.Query("iam", "ListRoles", "PathPrefix", "/b/"), "RoleName")), 5)
	for name, want := range map[string]string{"unedited": "second", "reverted": "first"} {
		expect(t, "description of "+name, lab.Elements(cloud.Query("iam", "GetRole", "RoleName", oldID(name)), "Description"), []string{want})
	}
	expect(t, "a further up", project.Up(), nil)

	project.Pulumi("destroy", "--yes", "--skip-preview")
	expect(t, "roles after destroy", roleNames(cloud), nil)
}

func TestInterruptedDeletesConverge(t *testing.T) {
	t.Parallel()
	anchor, restored := role("anchor", "", ""), role("restored", "", "")
	project, cloud := newAWSProject(t, resources(anchor, restored, role("spared", "", ""), role("swapped", "path: /a/", "")))
	project.Up()
	spared, swapped := recordedIDs(project.State(), "spared"), recordedIDs(project.State(), "swapped")

	project.Program(resources(anchor, role("swapped", "path: /b/", "")))
	project.Crash(cloud.HoldAfter(lab.Action("DeleteRole", "restored")), cloud.HoldBefore(lab.Action("DeleteRole", "spared")),
		cloud.HoldAfter(lab.Action("DeleteRole", "swapped")))
	expect(t, "pending after the crash", project.State().Operations(), []string{"deleting restored", "deleting spared", "deleting swapped"})

	repairNow(project.Shell, 0)
	state := project.State()
	expect(t, "deleted role", recordedIDs(state, "restored"), nil)
	expect(t, "role whose delete never reached the cloud", recordedIDs(state, "spared"), spared)
	expect(t, "replaced role", recordedIDs(state, "swapped"), []string{roleOtherThan(t, cloud, "swapped", swapped[0])})

	// The deleted role returns to the program: Pulumi creates it only if the state knows that it is gone.
	project.Program(resources(anchor, restored, role("swapped", "path: /b/", "")))
	expect(t, "the next up", project.Up(), []string{"create restored", "delete spared"})
	expectRolesRecorded(t, project, cloud, "anchor", "restored", "swapped")

	project.Pulumi("destroy", "--yes", "--skip-preview")
	expect(t, "roles after destroy", roleNames(cloud), nil)
}

func TestUpBeforeTheRepairLeavesOrphans(t *testing.T) {
	t.Parallel()
	project, cloud := newAWSProject(t, resources(role("swapped", "path: /a/", "")))
	project.Up()
	project.Program(resources(role("swapped", "path: /b/", ""), role("doubled", "", "")))
	project.Crash(cloud.HoldAfter(lab.Action("CreateRole", "swapped")), cloud.HoldAfter(lab.Action("CreateRole", "doubled")))
	project.Pulumi("cancel", "--yes")
	project.Up()
	live := project.State()
	checkpoint := lab.ReadFile(t, project.CheckpointPath())

	stack := repairNow(project.Shell, 2)
	expect(t, "verdicts", stack.Verdicts(), verdicts{"swapped": "creating orphan keep", "doubled": "creating orphan keep"})
	expect(t, "checkpoint", lab.ReadFile(t, project.CheckpointPath()), checkpoint)
	for _, name := range []string{"swapped", "doubled"} {
		entry, liveID := pendingNamed(t, stack, name), live.Named(name)[0].ID
		expect(t, "orphan of "+name, entry.ID, roleOtherThan(t, cloud, name, liveID))
		expectMention(t, "the reason for "+name, entry.Reason, liveID)
	}

	stack = repairNow(project.Shell, 0, "--delete-orphans")
	expect(t, "verdicts", stack.Verdicts(), verdicts{"swapped": "creating orphan queue-delete", "doubled": "creating orphan queue-delete"})
	expect(t, "roles before the next up", len(roleNames(cloud)), 4)
	project.Up()
	expectRolesRecorded(t, project, cloud, "swapped", "doubled")
	for _, name := range []string{"swapped", "doubled"} {
		expect(t, "surviving "+name, recordedIDs(project.State(), name), recordedIDs(live, name))
	}
}
