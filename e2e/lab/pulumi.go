package lab

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The names of every [Project] and its stack.
const (
	ProjectName = "shop"
	StackName   = "dev"
)

// A Project is a Pulumi YAML project with one selected stack. Its shell is in the project's folder.
type Project struct {
	*Shell
	Backend Bucket
}

// NewProject makes a project with an empty program, and its stack. The envs are those of its clouds.
func NewProject(t testing.TB, backend Bucket, envs ...Env) *Project {
	t.Helper()
	Tool(t, "pulumi-language-yaml")
	p := &Project{Shell: NewShell(t, envs...).With(backend.Env...).With("PULUMI_BACKEND_URL=" + backend.URL), Backend: backend}
	p.Program("")
	p.Pulumi("stack", "init", StackName)
	return p
}

// Program replaces the program: the resources, variables and outputs sections of Pulumi.yaml.
func (p *Project) Program(yaml string) {
	p.T.Helper()
	WriteFile(p.T, filepath.Join(p.Dir, "Pulumi.yaml"), "name: "+ProjectName+"\nruntime: yaml\n"+yaml)
}

// Pulumi runs a command that has to succeed, and returns its standard output.
func (p *Project) Pulumi(args ...string) string {
	p.T.Helper()
	return p.Must("pulumi", append([]string{"--non-interactive"}, args...)...)
}

// UpArgs returns the arguments of an unattended pulumi up.
func UpArgs() []string {
	// The default parallelism follows the number of cores, and a test may hold many creates at once.
	return []string{"up", "--yes", "--skip-preview", "--non-interactive", "--parallel=32"}
}

// StartUp starts pulumi up in the background. [Process.Kill] crashes it.
func (p *Project) StartUp(args ...string) *Process {
	p.T.Helper()
	return p.Start("pulumi", append(UpArgs(), args...)...)
}

// Crash starts pulumi up, and kills it and its plugins once every hold has caught its request.
func (p *Project) Crash(holds ...*Hold) {
	p.T.Helper()
	up := p.StartUp()
	up.AwaitHolds(holds...)
	up.Kill()
}

// Up runs pulumi up to success. It returns what changed, as sorted "operation name" lines.
func (p *Project) Up() []string {
	p.T.Helper()
	events := filepath.Join(p.logs, unique("events"))
	p.With("PULUMI_DEBUG_COMMANDS=true").Must("pulumi", append(UpArgs(), "--event-log", events)...)
	var steps []string
	for line := range strings.Lines(ReadFile(p.T, events)) {
		var event struct {
			ResOutputsEvent struct {
				Metadata struct{ Op, URN, Type string }
			}
		}
		Check(p.T, json.Unmarshal([]byte(line), &event))
		step := event.ResOutputsEvent.Metadata
		if step.Op != "" && step.Op != "same" && !strings.HasPrefix(step.Type, "pulumi:") {
			steps = append(steps, step.Op+" "+NameOf(step.URN))
		}
	}
	slices.Sort(steps)
	return steps
}

// Export returns the stack's state as pulumi stack export gives it.
func (p *Project) Export() Deployment {
	p.T.Helper()
	var export struct{ Deployment Deployment }
	Check(p.T, json.Unmarshal([]byte(p.Pulumi("stack", "export")), &export))
	return export.Deployment
}

// CheckpointPath returns where a [Folder] backend keeps the stack's checkpoint.
func (p *Project) CheckpointPath() string {
	return filepath.Join(p.Backend.Name, ".pulumi", "stacks", ProjectName, StackName+".json")
}

// State reads the checkpoint from a [Folder] backend, which is quicker than [Project.Export].
func (p *Project) State() Deployment {
	p.T.Helper()
	var file struct{ Checkpoint struct{ Latest Deployment } }
	Check(p.T, json.Unmarshal([]byte(ReadFile(p.T, p.CheckpointPath())), &file))
	return file.Checkpoint.Latest
}

// LockDir returns where a [Folder] backend keeps the stack's locks.
func (p *Project) LockDir() string {
	return filepath.Join(p.Backend.Name, ".pulumi", "locks", "organization", ProjectName, StackName)
}

// Locks returns the paths of the stack's locks in a [Folder] backend.
func (p *Project) Locks() []string {
	p.T.Helper()
	paths, err := filepath.Glob(filepath.Join(p.LockDir(), "*.json"))
	Check(p.T, err)
	return paths
}

var awsPackageMutex sync.Mutex

// AddAWS declares the real AWS provider, run through Pulumi's Terraform bridge, under tokens such as
// aws:SqsQueue. It includes the common types, and the Terraform resources and data sources in more.
func (p *Project) AddAWS(more ...string) {
	p.T.Helper()
	include := append([]string{
		"aws_caller_identity", "aws_iam_access_key", "aws_iam_role", "aws_iam_user", "aws_partition", "aws_region",
		"aws_s3_bucket", "aws_sns_topic", "aws_sqs_queue", "aws_ssm_parameter", "aws_vpc", "aws_vpcs",
	}, more...)
	slices.Sort(include)
	bridge, provider := Tool(p.T, "pulumi-resource-terraform-provider"), Tool(p.T, "terraform-provider-aws")
	args := []string{"package", "add", bridge, provider, "--", "--include", strings.Join(slices.Compact(include), ",")}

	// The declaration takes long to make and depends only on the tools, so it is kept beside them.
	pinned, err := filepath.EvalSymlinks(provider)
	Check(p.T, err)
	key := fmt.Sprint(args, pinned, ReadFile(p.T, filepath.Join(RepoDir(), "e2e", "tools", "bridge", "go.mod")))
	cached := filepath.Join(toolDir(p.T), "..", "packages", fmt.Sprintf("%.8x", sha256.Sum256([]byte(key))))
	awsPackageMutex.Lock()
	defer awsPackageMutex.Unlock()
	if _, err := os.Stat(cached); err != nil {
		p.declare(args, cached)
	}
	Check(p.T, os.CopyFS(filepath.Join(p.Dir, "sdks"), os.DirFS(cached)))
}

func (p *Project) declare(args []string, cached string) {
	p.T.Helper()
	Check(p.T, os.MkdirAll(filepath.Dir(cached), 0o700))
	dir, err := os.MkdirTemp(filepath.Dir(cached), "new-")
	Check(p.T, err)
	defer func() { _ = os.RemoveAll(dir) }()
	scratch := Project{Shell: p.In(dir)}
	scratch.Program("")
	// The YAML host cannot link a package, so the command fails after it has written the declaration.
	result := scratch.Run("pulumi", args...)
	if written, _ := filepath.Glob(filepath.Join(dir, "sdks", "aws", "*.yaml")); len(written) == 0 {
		p.T.Fatalf("pulumi package add wrote nothing:\n%s", result.Output())
	}
	if err := os.Rename(filepath.Join(dir, "sdks"), cached); !os.IsExist(err) {
		Check(p.T, err)
	}
}
