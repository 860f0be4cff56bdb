package supervise

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"stateguard/backends/terraform"
)

const (
	pulumiTool    = "pulumi"
	terraformTool = terraform.Tool
)

// An invocation is what a deploy tool was asked to do. Its environment may hold secrets.
type invocation struct {
	tool, verb string
	// args follow the program's name.
	args []string
	env  []string
	// dir is where it was started, and chdir where its arguments send it from there.
	dir, chdir string
	// stack is the value of Pulumi's --stack.
	stack string
	// waits is set if it waits for a lock that is taken, and lockless if it takes none although its verb would.
	waits, lockless bool
}

// Version managers install the engines under names such as terraform_1.9.8.
var engineName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(pulumi|terraform|tofu|opentofu)([-_.]?v?\d[\w.-]*|[-.]bin)?(\.exe)?$`)
})

// toolOf returns the tool that a program of this name is the engine of, or "".
func toolOf(name string) string {
	switch match := engineName().FindStringSubmatch(strings.ToLower(name)); {
	case match == nil:
		return ""
	case match[1] == pulumiTool:
		return pulumiTool
	}
	return terraformTool
}

func isProvider(name string) bool {
	// Linux keeps 15 bytes of a name.
	return strings.HasPrefix(name, "pulumi-resource") || strings.HasPrefix(name, "terraform-provi")
}

func isPlugin(name string) bool {
	return isProvider(name) || strings.HasPrefix(name, "pulumi-language") || strings.HasPrefix(name, "pulumi-analyzer")
}

// parseInvocation reads a command line, which for a script starts with its interpreter.
func parseInvocation(tool string, commandLine []string, dir string, env []string) *invocation {
	program := max(slices.IndexFunc(commandLine[:min(3, len(commandLine))], func(arg string) bool {
		return toolOf(filepath.Base(arg)) == tool
	}), 0)
	call := &invocation{tool: tool, args: commandLine[min(program+1, len(commandLine)):], dir: dir, env: env}
	if tool == pulumiTool {
		call.readPulumi()
	} else {
		call.readTerraform()
	}
	return call
}

func (call *invocation) readPulumi() {
	// These are the flags with a value that can come before the verb, and those whose value could pass for one of ours.
	valued := []string{
		"-C", "--cwd", "-s", "--stack", "--color", "-v", "--verbose", "--tracing", "--otel-traces", "--profiling",
		"--memprofilerate", "-m", "--message", "-c", "--config",
	}
	for i := 0; i < len(call.args) && call.args[i] != "--"; i++ {
		arg := call.args[i]
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !strings.HasPrefix(arg, "-"):
			if call.verb == "" {
				call.verb = arg
			}
			continue
		case !strings.HasPrefix(arg, "--"):
			// Short flags run together, as in -yfs prod or -sprod.
			rest := strings.TrimLeft(arg[1:], "yfrjeQ")
			if rest == "" {
				continue
			}
			name, value, joined = "-"+rest[:1], strings.TrimPrefix(rest[1:], "="), len(rest) > 1
		}
		if !joined && slices.Contains(valued, name) && i+1 < len(call.args) {
			i++
			value = call.args[i]
		}
		switch name {
		case "-C", "--cwd":
			call.chdir = value
		case "-s", "--stack":
			call.stack = value
		case "--preview-only", "-h", "--help":
			call.lockless = value != "false"
		}
	}
}

func (call *invocation) readTerraform() {
	if i := slices.IndexFunc(call.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		call.verb = call.args[i]
	}
	// Terraform puts the arguments from its environment before the given ones.
	args := slices.Concat(strings.Fields(call.getenv("TF_CLI_ARGS")+" "+call.getenv("TF_CLI_ARGS_"+call.verb)), call.args)
	for i, arg := range args {
		if i > 0 && args[i-1] == "-var" {
			continue
		}
		name, value, _ := strings.Cut(strings.NewReplacer(`"`, "", "'", "").Replace(arg), "=")
		switch strings.Replace(name, "--", "-", 1) {
		case "-chdir":
			_, call.chdir, _ = strings.Cut(arg, "=")
		case "-lock":
			call.lockless = value == "false" || value == "0"
		case "-lock-timeout":
			timeout, err := time.ParseDuration(value)
			call.waits = err != nil || timeout > 0
		case "-help", "-h":
			call.lockless = true
		}
	}
}

func (call *invocation) getenv(name string) string {
	for _, pair := range slices.Backward(call.env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

// locks reports whether it takes its stack's lock for more than a moment.
func (call *invocation) locks() bool {
	verbs := []string{"apply", "destroy", "plan", "refresh", "import", "taint", "untaint", "state", "console"}
	if call.tool == pulumiTool {
		verbs = []string{"up", "update", "watch", "destroy", "down", "dn", "refresh", "import"}
	}
	return !call.lockless && slices.Contains(verbs, call.verb)
}

// creates reports whether it would repeat a pending create.
func (call *invocation) creates() bool {
	return call.tool == pulumiTool && call.locks() && slices.Contains([]string{"up", "update", "watch"}, call.verb)
}

// workDir is the directory that it works in, given that it has not changed directory yet.
func (call *invocation) workDir() string {
	if filepath.IsAbs(call.chdir) {
		return call.chdir
	}
	return filepath.Join(call.dir, call.chdir)
}

// settleDir allows for a running engine having obeyed its chdir already. It was probably started in one of origins.
func (call *invocation) settleDir(origins ...string) {
	here, _ := os.Stat(call.dir)
	arrived := slices.ContainsFunc(origins, func(origin string) bool {
		there, _ := os.Stat(filepath.Join(origin, call.chdir))
		return origin != "" && os.SameFile(here, there)
	})
	if _, err := os.Stat(call.workDir()); !filepath.IsAbs(call.chdir) && (arrived || err != nil) {
		call.chdir = ""
	}
}
