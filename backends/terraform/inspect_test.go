package terraform

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stateguard/internal/jsonscan"
	"stateguard/internal/text"
	"stateguard/locks"
)

// stateWith holds one resource for each "name=id".
func stateWith(lineage string, serial int, resources ...string) string {
	for i, each := range resources {
		name, id, _ := strings.Cut(each, "=")
		resources[i] = fmt.Sprintf(`{"mode":"managed","type":"db","name":%q,"instances":[{"attributes":{"id":%q,"password":"SECRET"}}]}`, name, id)
	}
	return fmt.Sprintf(`{"version":4,"terraform_version":"1.9.0","serial":%d,"lineage":%q,"resources":[%s]}`,
		serial, lineage, strings.Join(resources, ","))
}

func TestDamageIsNamed(t *testing.T) {
	const stored, backup = "terraform.tfstate", "terraform.tfstate.backup"
	const encrypted = `{"serial":3,"lineage":"l","meta":{},"encrypted_data":"AAAA","encryption_version":"v0"}`
	healthy := stateWith("l", 3, "a=1")
	for name, test := range map[string]struct {
		tree files
		// want is a part of "kind: reason; remedy; number of commands".
		want string
	}{
		"healthy":             {files{stored: healthy}, ""},
		"encrypted":           {files{stored: encrypted}, ""},
		"never written":       {files{stored: ""}, ""},
		"emptied":             {files{stored: "", backup: healthy}, "empty: "},
		"truncated":           {files{stored: healthy[:40], backup: healthy}, "put back terraform.tfstate.backup (serial 3, 1 resource,"},
		"a merge conflict":    {files{stored: "<<<<<<< HEAD\n" + healthy}, "not-json: "},
		"other JSON":          {files{stored: "[]"}, "not-state: "},
		"a byte order mark":   {files{stored: "\ufeff" + healthy}, "encoding: "},
		"errored and ahead":   {files{stored: healthy, erroredFile: stateWith("l", 4, "a=1", "b=2")}, "records db.b; push it before the next apply, and then delete it; 1"},
		"errored and no more": {files{erroredFile: healthy}, "records db.a; push it before the next apply, and then delete it; 1"},
		"errored and forked":  {files{stored: healthy, erroredFile: stateWith("l", 9, "a=2")}, "else import what it alone records; 0"},
		"errored and passed":  {files{stored: healthy, erroredFile: stateWith("l", 2, "a=1")}, "has every resource in it; 0"},
		"errored elsewhere":   {files{stored: healthy, erroredFile: stateWith("other", 9, "a=1")}, "it belongs to; 0"},
		"errored, encrypted":  {files{stored: encrypted, erroredFile: encrypted}, "only plain text; 0"},
	} {
		test.tree["main.tf"] = ""
		stack := must((&Finder{Env: []string{}}).Workspace(t.Context(), writeTree(t, test.tree)))
		var got string
		for _, damage := range must(stack.Inspect(t.Context(), must(stack.Observe(t.Context())))) {
			got += fmt.Sprintf("%s: %s; %s; %d", damage.Kind, damage.Reason, damage.Remedy, len(damage.Commands))
		}
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") || strings.Contains(got, "SECRET") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestEveryCutOfAStateIsTruncated(t *testing.T) {
	whole := stateWith("l", 12, "a=1", `b=é"\`)
	for cut := 1; cut < len(whole); cut++ {
		if fault := must(parseState([]byte(whole[:cut]))).fault; fault != faultTruncated {
			t.Errorf("%q is %q", whole[:cut], fault)
		}
	}
}

func TestInstancesAreNamedAsTerraformDoes(t *testing.T) {
	parsed := must(parseState([]byte(`{"resources": [
		{"instances": [{"index_key": "a", "attributes": {"tags": {"id": 0}, "id": "1"}}, {"index_key": 2}], "name": "n", "type": "t", "module": "module.m"},
		{"instances": [{"attributes": {"id": "2"}}], "mode": "data", "type": "t", "name": "read"}], "Version": 4}`)))
	same(t, "the fault", parsed.fault, "")
	same(t, "the instances", fmt.Sprint(parsed.instances), `[{module.m.t.n ["a"] "1"} {module.m.t.n [2] }]`)
}

func TestAStateThatNestsTooDeepIsRefused(t *testing.T) {
	_, err := parseState([]byte(`{"outputs":` + strings.Repeat("[", 1<<20)))
	same(t, "the refusal", errors.Is(err, jsonscan.ErrLimit), true)
}

const applyLock = `{"ID":"c0ffee","Operation":"OperationTypeApply","Info":"","Who":"me@corp.example@build-7","Version":"1.9.0",` +
	`"Created":"2025-03-01T10:00:00Z","Path":"b/k"}`

func TestLeftoverLockFileIsDeadAndRemoved(t *testing.T) {
	root := writeTree(t, files{"s.tfstate": stateWith("l", 1), ".s.tfstate.lock.info": "\ufeff" + applyLock + "\r\n"})
	stack := must(InFile(t.Context(), filepath.Join(root, "s.tfstate")))
	lock := must(stack.Observe(t.Context())).Locks[0]
	same(t, "the lock", []string{lock.ID, lock.User, lock.Host, lock.Operation, lock.Since.Format(time.DateOnly), lock.Warning},
		[]string{"c0ffee", "me@corp.example", "build-7", "apply", "2025-03-01", unrecordedWarning})
	if stack.Info().LocalDisk {
		same(t, "the verdict", lock.Known.Verdict, locks.Dead)
	}
	same(t, "the error", stack.Unlock(t.Context(), lock), nil)
	same(t, "locks left", len(must(stack.Observe(t.Context())).Locks), 0)
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(applyLock))
	f.Add([]byte(stateWith("l", 1, "a=1")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if lock := ParseLock(data); (lock.ID == "") == (lock.Unreadable == "") {
			t.Errorf("a lock must have an ID or be unreadable: %+v", lock)
		}
		parsed, err := parseState(data)
		if len(parsed.missingFrom(&parsed)) > 0 {
			t.Error("a state differs from itself")
		}
		broken := slices.Contains([]string{faultEmpty, faultTruncated, "not-json"}, parsed.fault)
		if plain, _ := text.Decode(data); err == nil && broken == json.Valid(plain) {
			t.Errorf("encoding/json disagrees with the fault %q", parsed.fault)
		}
	})
}
