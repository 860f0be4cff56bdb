// Package bench times stateguard beside its peers, on generated backends:
//
//	go test -C e2e ./bench -bench . -benchtime 1x
package bench

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"stateguard/e2e/lab"
	"stateguard/fixtures"
)

var rounds = flag.Int("rounds", 5, "how often each command runs; the median counts")

var table []string

func TestMain(m *testing.M) {
	fixtures.ServeIfPlugin()
	code := lab.Main(m)
	if len(table) > 0 {
		fmt.Println("\n| Work | stateguard | Compared with | Its figures | Ratio |\n|---|---|---|---|---|")
		fmt.Println(strings.Join(table, "\n"))
	}
	os.Exit(code)
}

// A cost is the wall time and the peak resident memory of some commands.
type cost struct {
	wall   time.Duration
	memory int64
}

func (c cost) String() string {
	if c.memory == 0 {
		return fmt.Sprintf("%.3f s", c.wall.Seconds())
	}
	return fmt.Sprintf("%.3f s, %d MiB", c.wall.Seconds(), c.memory>>20)
}

// less takes a fixed part, such as a plugin's start-up, out of the time.
func (c cost) less(fixed cost) cost { return cost{c.wall - fixed.wall, c.memory} }

func record(work string, ours cost, peer string, theirs cost) {
	table = append(table, fmt.Sprintf("| %s | %s | %s | %s | %.1fx |", work, ours, peer, theirs, theirs.wall.Seconds()/ours.wall.Seconds()))
}

// A step is one command, and the exit status that shows it did its work.
type step struct {
	code int
	args []string
}

func stateguard(code int, args ...string) step {
	return step{code, append([]string{"stateguard"}, args...)}
}

func pulumi(args ...string) step {
	return step{0, append([]string{"pulumi", "--non-interactive"}, args...)}
}

// A trial is what is timed: steps in a shell, after some preparation that is not.
type trial func() cost

func steps(sh *lab.Shell, prepare func(), list ...step) trial {
	return func() (total cost) {
		if prepare != nil {
			prepare()
			syscall.Sync() // Or the command's own flush would pay for the preparation.
		}
		for _, s := range list {
			one := run(sh, s)
			total = cost{total.wall + one.wall, max(total.memory, one.memory)}
		}
		return total
	}
}

// run goes through GNU time, because a child of this large process would inherit its peak memory.
func run(sh *lab.Shell, s step) cost {
	sh.T.Helper()
	program := s.args[0]
	if program == "stateguard" {
		program = lab.Binary(sh.T)
	} else if !filepath.IsAbs(program) {
		program = lab.Tool(sh.T, program)
	}
	peak := filepath.Join(sh.Dir, "peak")
	command := exec.CommandContext(sh.T.Context(), onPath(sh.T, "time"), slices.Concat([]string{"-q", "-f%M", "-o", peak, program}, s.args[1:])...)
	var stderr strings.Builder
	command.Dir, command.Env, command.Stderr = sh.Dir, sh.Env, &stderr
	began := time.Now()
	err := command.Run()
	result := cost{wall: time.Since(began)}
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) || command.ProcessState.ExitCode() != s.code {
		sh.T.Fatalf("%v: want exit status %d, got %v\n%s", s.args, s.code, err, &stderr)
	}
	_, err = fmt.Sscan(lab.ReadFile(sh.T, peak), &result.memory)
	lab.Check(sh.T, err)
	result.memory <<= 10
	return result
}

// compare runs the trials in turn, so that a busy moment hits all alike, and returns each one's median.
func compare(trials ...trial) []cost { return compareOver(*rounds, trials...) }

func compareOver(rounds int, trials ...trial) []cost {
	samples := make([][]cost, len(trials))
	for range rounds {
		for i, try := range trials {
			samples[i] = append(samples[i], try())
		}
	}
	medians := make([]cost, len(trials))
	for i, costs := range samples {
		slices.SortFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
		medians[i] = costs[len(costs)/2]
		for _, c := range costs {
			medians[i].memory = max(medians[i].memory, c.memory)
		}
	}
	return medians
}

func onPath(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("the benchmark needs GNU time and jq: %v", err)
	}
	return path
}
