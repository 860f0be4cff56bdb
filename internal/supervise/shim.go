package supervise

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"stateguard/internal/keeper"
	"stateguard/internal/text"
)

// CDKTF starts whatever shimVariable names in place of Terraform. The shim is this program under another name,
// in the run's scratch folder, and the two talk through files there.
const (
	shimVariable = "TERRAFORM_BINARY_NAME"
	shimName     = "stateguard-terraform"
	// realFile names the real Terraform.
	realFile = "terraform-binary"
	// An output file, named by PID and stack, takes what CDKTF is no longer there to read. An exit file is named by PID.
	outputPrefix, exitPrefix = "output-", "exit-"
)

// isShim allows for Linux keeping 15 bytes of a name.
func isShim(name string) bool { return strings.HasPrefix(name, shimName[:15]) }

// commandEnv offers the shim to any command that could start CDKTF.
func (r *run) commandEnv() []string {
	env := os.Environ()
	if toolOf(filepath.Base(r.Command[0])) != "" {
		return env
	}
	shim, installed := installShim(r.scratch)
	if !installed {
		return env
	}
	for i, pair := range env {
		if strings.HasPrefix(pair, shimVariable+"=") {
			env[i] = shimVariable + "=" + shim
			return env
		}
	}
	return append(env, shimVariable+"="+shim)
}

// shimmed holds how much of each output file has been shown.
type shimmed map[string]int64

// readShims shows the output of the engines that CDKTF abandoned, and notes how engines under the shim ended.
func (r *run) readShims(last bool) {
	files, _ := os.ReadDir(string(r.scratch))
	for _, file := range files {
		path := r.scratch.Path(file.Name())
		if rest, ok := strings.CutPrefix(file.Name(), outputPrefix); ok {
			_, stack, _ := strings.Cut(rest, "-")
			if r.shimmed == nil {
				r.shimmed = shimmed{}
			}
			r.shimmed[path] += showLines(os.Stdout, path, r.shimmed[path], stack, last)
		} else if rest, ok := strings.CutPrefix(file.Name(), exitPrefix); ok {
			var exit keeper.Exit
			if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &exit) == nil {
				pid, _ := strconv.Atoi(rest)
				r.noteExit(pid, exit)
				_ = os.Remove(path)
			}
		}
	}
}

// showLines copies a file's whole lines from an offset, each after its stack's name, and returns how many bytes that took.
func showLines(to io.Writer, path string, from int64, stack string, last bool) int64 {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.NewSectionReader(file, from, math.MaxInt64-from))
	if !last {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	for line := range bytes.Lines(data) {
		fmt.Fprintf(to, "%s  %s\n", text.Printable(stack), bytes.TrimRight(line, "\r\n"))
	}
	return int64(len(data))
}

// HelperMain does the work of a process that a run started from this same program, if args are those of one.
func HelperMain(args []string) (code int, handled bool) {
	if len(args) > 0 && filepath.Base(args[0]) == shimName {
		return shimMain(keeper.Scratch(filepath.Dir(args[0])), args[1:]), true
	}
	return keeper.Main(args)
}
