package checkpoint_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/pkg/v3/resource/stack/snapshot"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"stateguard/checkpoint"
)

func decode(t *testing.T, data []byte) *apitype.DeploymentV3 {
	t.Helper()
	var envelope struct{ Checkpoint apitype.CheckpointV3 }
	check(t, json.Unmarshal(data, &envelope))
	return envelope.Checkpoint.Latest
}

// load reads a state as the Pulumi CLI does, or returns nil if it cannot.
func load(t *testing.T, data []byte) *deploy.Snapshot {
	t.Helper()
	loaded, err := stack.DeserializeDeploymentV3(t.Context(), *decode(t, data), nil)
	if err != nil {
		return nil
	}
	return loaded
}

func TestCheckAgreesWithPulumi(t *testing.T) {
	invalid := 0
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		t.Helper()
		d := generate(random)
		for range 4 {
			faults, want := parse(t, store(t, d, "")).Check(), snapshot.VerifyIntegrity(d)
			if (len(faults) == 0) != (want == nil) {
				t.Fatalf("we find %v, and Pulumi %v", faults, want)
			}
			if want != nil {
				invalid++
				return
			}
			mutate(random, d)
		}
	})
	if invalid < int(*seeds)/3 {
		t.Errorf("only %d mutated states were invalid", invalid)
	}
}

func TestMendGivesWhatPulumiStateRepairDoes(t *testing.T) {
	mended := 0
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		t.Helper()
		d := generate(random)
		mutate(random, d)
		mutate(random, d)
		data := store(t, d, "  ")
		doc, want := parse(t, data), load(t, data)
		if want == nil || len(doc.Check()) == 0 {
			return
		}
		err := doc.Mend()
		if want.Toposort() != nil {
			if err == nil {
				t.Error("we mended a state that Pulumi cannot sort")
			}
			return
		}
		if want.Prune(); want.VerifyIntegrity() != nil {
			if err == nil && load(t, encode(t, doc)).VerifyIntegrity() != nil {
				t.Error("Pulumi refuses our mended state")
			}
			return
		}
		check(t, err)
		mended++
		serialize := func(s *deploy.Snapshot) []apitype.ResourceV3 {
			result, err := stack.SerializeDeployment(t.Context(), s, false)
			check(t, err)
			return result.Resources
		}
		if diff := cmp.Diff(serialize(want), serialize(load(t, encode(t, doc))), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("(-pulumi +ours):\n%s", diff)
		}
	})
	if mended < int(*seeds)/10 {
		t.Errorf("only %d states were mended", mended)
	}
}

func TestUntouchedBytesStay(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		t.Helper()
		d, indent := generate(random), []string{"", "\t", "    "}[random.IntN(3)]
		save := func() []byte {
			data := append(store(t, d, indent), '\n')
			if indent == "\t" {
				return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
			}
			return data
		}
		data := save()
		doc := parse(t, data)
		if !bytes.Equal(encode(t, doc), data) {
			t.Fatal("a document with no edits changed")
		}
		if len(doc.Pending) == 0 {
			return
		}

		// The same edit, made by Pulumi's types and encoder, gives the same bytes.
		i := random.IntN(len(doc.Pending))
		doc.Resources, doc.Pending = append(doc.Resources, doc.Pending[i].Resource), slices.Delete(doc.Pending, i, i+1)
		d.Resources, d.PendingOperations = append(d.Resources, d.PendingOperations[i].Resource), slices.Delete(d.PendingOperations, i, i+1)
		if diff := cmp.Diff(string(save()), string(encode(t, doc))); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if overwritten, err := doc.Overwrite(); err != nil || !bytes.Equal(overwritten, save()) {
			t.Errorf("Overwrite gives %v and:\n%s", err, overwritten)
		}
	})
}

func TestStringsAreJudgedAsEncodingJSONDoes(t *testing.T) {
	parts := []string{`\"`, `\"`, `\\`, `\n`, `\u00e9`, "a", "abcde", "é", "!#[]", "\xa2\xdc\x7f", `\"`, `\/`, "bc"}
	faults := []string{`"`, `\`, `\x`, `\u12`, "\n", "\x1f"}
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		t.Helper()
		for range 100 {
			var value strings.Builder
			for range random.IntN(20) {
				if value.WriteString(parts[random.IntN(len(parts))]); random.IntN(25) == 0 {
					value.WriteString(faults[random.IntN(len(faults))])
				}
			}
			data := []byte(`{"version":3,"checkpoint":{"stack":"` + value.String() + `"}}`)
			if _, err := checkpoint.Parse(data); (err == nil) != json.Valid(data) {
				t.Fatalf("%q gives %v", data, err)
			}
		}
	})
}

func TestEveryPrefixIsTruncated(t *testing.T) {
	data := store(t, generate(rand.New(rand.NewPCG(1, 2))), " ")
	for size := 1; size < len(data); size++ {
		if _, err := checkpoint.Parse(data[:size]); err == nil || !strings.HasPrefix(err.Error(), checkpoint.ErrTruncated.Error()) {
			t.Fatalf("the first %d bytes give %v", size, err)
		}
	}
}
