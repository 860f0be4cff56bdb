package recipes

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stateguard/e2e/lab"
)

type actionStep struct {
	ID, If, Run, Uses string
	Dir               string `yaml:"working-directory"`
	Env, With         map[string]string
}

// A runner does for action.yml what GitHub's would, with a cache that always misses.
type runner struct {
	*lab.Shell
	temp string
	// values holds what expressions can name, such as "inputs.stack".
	values map[string]string
}

func newRunner(sh *lab.Shell) *runner {
	temp := sh.T.TempDir()
	return &runner{temp: temp, Shell: sh.With("GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH="+lab.RepoDir(), "RUNNER_TEMP="+temp,
		"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "GITHUB_STEP_SUMMARY="+filepath.Join(temp, "summary"))}
}

func (r *runner) expand(text string) string {
	return regexp.MustCompile(`\$\{\{ \S+ }}`).ReplaceAllStringFunc(text, func(match string) string { return r.values[strings.Fields(match)[1]] })
}

func (r *runner) holds(condition string) bool {
	for _, test := range regexp.MustCompile(`(\S+) ([=!])= '(\w*)'`).FindAllStringSubmatch(condition, -1) {
		if (r.values[test[1]] == test[3]) != (test[2] == "=") {
			return false
		}
	}
	return true
}

// use runs the action's steps, and gives the last one's process to finish. It returns the action's outputs.
func (r *runner) use(t *testing.T, inputs map[string]string, finish func(*lab.Process)) map[string]string {
	t.Helper()
	var action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct{ Steps []actionStep }
	}
	readYAML(t, "action.yml", &action)
	r.values = map[string]string{}
	for name, input := range action.Inputs {
		r.values["inputs."+name] = input.Default
	}
	for name, value := range inputs {
		r.values["inputs."+name] = value
	}
	for i, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("step %s puts an expression into shell text", step.ID)
		}
		if step.Run == "" || !r.holds(step.If) {
			continue
		}
		outputs := filepath.Join(t.TempDir(), "outputs")
		lab.WriteFile(t, outputs, "")
		sh := r.With("GITHUB_OUTPUT=" + outputs).In(filepath.Join(r.Dir, r.expand(step.Dir)))
		for name, value := range step.Env {
			sh = sh.With(name + "=" + r.expand(value))
		}
		if process := sh.Start("/bin/bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run); i == len(action.Runs.Steps)-1 {
			finish(process)
		} else {
			exits(t, process.Wait(), 0)
		}
		for line := range strings.Lines(lab.ReadFile(t, outputs)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			r.values["steps."+step.ID+".outputs."+name] = value
		}
	}
	outputs := map[string]string{}
	for name, output := range action.Outputs {
		outputs[name] = r.expand(output.Value)
	}
	return outputs
}

// goCaches lets a build in the lab use the modules and objects that this machine already has.
func goCaches(t *testing.T) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output()
	lab.Check(t, err)
	paths := strings.Split(strings.TrimSpace(string(out)), "\n")
	return []string{"GOCACHE=" + paths[0], "GOMODCACHE=" + paths[1], "GOPROXY=off"}
}

func TestTheGitHubWorkflowRecoversAKilledStep(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct{ Steps []actionStep }
	}
	readYAML(t, "deploy/github/deploy.yml", &workflow)
	deploy, cleanUp := workflow.Jobs["deploy"].Steps[1].With, workflow.Jobs["deploy"].Steps[2].With
	s := newShop(t, lab.MinIO(t))
	r := newRunner(s.With(goCaches(t)...))

	r.use(t, deploy, s.crash)
	outputs := r.use(t, cleanUp, func(step *lab.Process) {
		result := step.Wait()
		exits(t, result, 0)
		mentions(t, result.Stderr, "::notice title=shop/dev%3A repaired::")
	})
	mentions(t, outputs["status"]+" "+outputs["repaired"]+" "+outputs["attention"], "repaired 1 0")
	mentions(t, lab.ReadFile(t, outputs["report"]), `"action": "adopt"`)
	mentions(t, lab.ReadFile(t, filepath.Join(r.temp, "summary")), "#### Repaired", "-> adopted")

	outputs = r.use(t, deploy, func(step *lab.Process) { exits(t, step.Wait(), 0) })
	mentions(t, outputs["status"], "clean")
	s.requireRecovered()
}

func TestTheActionsInputsAreData(t *testing.T) {
	t.Parallel()
	r := newRunner(newShop(t, lab.Folder(t)).Shell)
	use := func(code int, inputs map[string]string) (result lab.Result) {
		inputs["binary"] = lab.Binary(t)
		r.use(t, inputs, func(step *lab.Process) { result = step.Wait() })
		exits(t, result, code)
		return result
	}
	printed := use(0, map[string]string{"command": "printf [%s] 'a b' \"$HOME\" * ;touch hit\n`touch hit`"})
	mentions(t, printed.Stdout, "[a b][$HOME][*][;touch][hit][`touch][hit`]")
	use(7, map[string]string{"command": `sh -c "exit 7"`, "flags": "--grace 1s"})
	mentions(t, use(1, map[string]string{"stack": "$(touch hit)"}).Stderr, "no stack matches")
	mentions(t, use(1, map[string]string{"target": "--force; touch hit"}).Output(), "no such file")
	mentions(t, use(1, map[string]string{"command": "echo 'open"}).Stdout, "not closed")
	if _, err := os.Stat(filepath.Join(r.Dir, "hit")); err == nil {
		t.Error("an input was run as shell text")
	}
}

func TestActionlintAcceptsTheWorkflowAndTheAction(t *testing.T) {
	t.Parallel()
	sh := lab.NewShell(t)
	workflow := lab.ReadFile(t, repoFile("deploy/github/deploy.yml"))
	lab.WriteFile(t, filepath.Join(sh.Dir, ".git/HEAD"), "")
	lab.WriteFile(t, filepath.Join(sh.Dir, ".github/actions/stateguard/action.yml"), lab.ReadFile(t, repoFile("action.yml")))
	lab.WriteFile(t, filepath.Join(sh.Dir, ".github/workflows/deploy.yml"), workflow)
	exits(t, sh.Run("actionlint"), 0)

	// This shows that it read the action's inputs.
	lab.WriteFile(t, filepath.Join(sh.Dir, ".github/workflows/deploy.yml"), strings.Replace(workflow, "exclusive: true", "alone: true", 1))
	mentions(t, sh.Run("actionlint").Output(), `input "alone" is not defined`)
}

func TestTheGitLabJobRecoversAKilledScript(t *testing.T) {
	t.Parallel()
	var pipeline map[string]struct {
		Variables map[string]string
		Script    []string
		After     []string `yaml:"after_script"`
		Artifacts struct{ Paths []string }
	}
	readYAML(t, "deploy/gitlab/gitlab-ci.yml", &pipeline)
	job, s := pipeline["deploy"], newShop(t, lab.GCS(t))
	sh := s.Shell
	for name, value := range job.Variables {
		sh = sh.With(name + "=" + value)
	}
	s.crash(sh.Start("/bin/bash", "-ec", strings.Join(job.Script, "\n")))
	exits(t, sh.Run("/bin/bash", "-ec", strings.Join(job.After, "\n")), 0)
	mentions(t, lab.ReadFile(t, filepath.Join(sh.Dir, job.Artifacts.Paths[0])), "adopted")
	s.requireRecovered()
}

func TestGoReleaserAcceptsItsConfig(t *testing.T) {
	t.Parallel()
	sh := lab.NewShell(t)
	sh.Must("/bin/sh", "-c", "git init -q . && git remote add origin git@localhost:owner/stateguard.git")
	exits(t, sh.Run("goreleaser", "check", repoFile(".goreleaser.yaml")), 0)
}
