package supervise

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stateguard/checkpoint"
)

// stateOf reads words such as "db=1" for a resource with an ID, and "+db" for a pending create.
func stateOf(t *testing.T, words string) *checkpoint.Document {
	t.Helper()
	var resources, pending []string
	for word := range strings.FieldsSeq(words) {
		name, id, _ := strings.Cut(strings.TrimPrefix(word, "+"), "=")
		resource := fmt.Sprintf(`{"urn":"urn:pulumi:dev::shop::a:b:C::%s","type":"a:b:C","custom":true,"id":%q}`, name, id)
		if word[0] == '+' {
			pending = append(pending, `{"type":"creating","resource":`+resource+`}`)
		} else {
			resources = append(resources, resource)
		}
	}
	doc, err := checkpoint.Parse(fmt.Appendf(nil, `{"version":3,"deployment":{"resources":[%s],"pending_operations":[%s]}}`,
		strings.Join(resources, ","), strings.Join(pending, ",")))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestACreateVanishesIfItLeavesNeitherEntryNorResource(t *testing.T) {
	// A version that starts with "!" was written by another deployment.
	for versions, want := range map[string][]string{
		"+a +b | a=1 +b | a=1": {"b"},
		"+a | a=1 | ":          nil,
		"+a | +a":              nil,
		"a=1 +a | a=1":         {"a"},
		"a=1 +a | a=2":         nil,
		"+a | | +a | a=1":      nil,
		"+a | ! +b | !":        {"a"},
	} {
		var c creates
		for version := range strings.SplitSeq(versions, "|") {
			words, foreign := strings.CutPrefix(strings.TrimSpace(version), "!")
			c.note(stateOf(t, words), !foreign)
		}
		var got []string
		for _, op := range c.take() {
			got = append(got, op.Resource.URN[strings.LastIndex(op.Resource.URN, ":")+1:])
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", versions, diff)
		}
	}
}

func TestEnginesNeverSeeEachOthersVariables(t *testing.T) {
	t.Setenv("ACCOUNT", "own")
	t.Setenv("ONLY_OWN", "set")
	shared := newEnvironment()
	var engines sync.WaitGroup
	for i := range 60 {
		engines.Go(func() {
			account := fmt.Sprint(i % 3)
			shared.with([]string{"ACCOUNT=" + account}, func() {
				for range 100 {
					if got := os.Getenv("ACCOUNT") + os.Getenv("ONLY_OWN"); got != account {
						t.Errorf("the engine of account %s sees %q", account, got)
						return
					}
				}
			})
		})
	}
	engines.Wait()
	if got := os.Getenv("ACCOUNT") + os.Getenv("ONLY_OWN"); got != "ownset" {
		t.Errorf("afterwards the process has %q", got)
	}
}
