//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"stateguard/fixtures"
)

// converse runs stateguard on a terminal, and types each answer once its prompt has appeared.
func (l *lab) converse(args []string, promptsAndAnswers ...string) (screen string, code int) {
	l.Helper()
	command := exec.CommandContext(l.Context(), "stateguard", args...)
	command.Env = append(os.Environ(), "TERM=xterm", "CI=")
	terminal, err := pty.Start(command)
	l.check(err)
	defer terminal.Close()
	var seen []byte
	for answered, chunk := 0, make([]byte, 4096); ; {
		n, err := terminal.Read(chunk)
		if seen = append(seen, chunk[:n]...); err != nil {
			break
		}
		if len(promptsAndAnswers) > 0 && bytes.Contains(seen[answered:], []byte(promptsAndAnswers[0])) {
			_, _ = terminal.WriteString(promptsAndAnswers[1])
			answered, promptsAndAnswers = len(seen), promptsAndAnswers[2:]
		} else if bytes.HasSuffix(seen, []byte("]: ")) || bytes.HasSuffix(seen, []byte("] ")) {
			l.Fatalf("an unexpected question:\n%s", seen)
		}
	}
	_ = command.Wait()
	l.equal(0, len(promptsAndAnswers))
	return string(seen), command.ProcessState.ExitCode()
}

func TestRepairWalksThroughWhatItCannotSettle(t *testing.T) {
	l := newLab(t)
	l.putOnPath()
	stack := l.crashed("shop/dev")
	twin := l.cloud.Make(fixtures.Database, fixtures.Properties{"name": "reports"})
	network := l.cloud.Make(fixtures.Network, fixtures.Properties{"cidr": "10.0.0.0/16"})
	l.check(l.cloud.Put(twin))
	l.check(l.cloud.Put(network))
	stack.Interrupt("creating", stack.Declare(fixtures.Database, "reports", fixtures.Properties{"name": "reports"}))
	stack.Interrupt("creating", stack.Declare(fixtures.Network, "main", fixtures.Properties{"cidr": "10.0.0.0/16"}))
	stack.Interrupt("creating", stack.Declare(fixtures.Network, "spare", nil))
	state, _ := l.storeLocked(stack, time.Minute)
	before, args := l.files(), l.on("repair", "--stack", "dev", "--exclusive")

	screen, code := l.converse(args, "choice", "q\n", "Apply", "\n")
	l.equal([]any{2, before}, []any{code, l.files()})
	l.mentions(screen, "(1 of 3)", "likely", "1  adopt databases/reports", "\x1b[")
	_, code = l.converse(args, "choice", "\x03")
	l.equal([]any{1, before}, []any{code, l.files()})

	_, code = l.converse(args, "choice", "1\n", "choice", "a\n", "Its ID", network.ID+"\n", "choice", "?\n", "choice", "d\n", "Apply", "y\n")
	doc := l.parse(l.read(state))
	l.equal([]int{0, 6, 0}, []int{code, len(doc.Resources), len(doc.Pending)})
}

func TestATerminalIsNotQueriedAndNoColorIsHonoured(t *testing.T) {
	l := newLab(t)
	l.putOnPath()
	l.storeLocked(l.crashed("shop/dev"), week)
	t.Setenv("NO_COLOR", "1")
	if screen, code := l.converse(l.on("scan")); code != 2 || strings.Contains(screen, "\x1b") {
		t.Errorf("exit status %d, and %q", code, screen)
	}
}

func TestBashCompletion(t *testing.T) {
	l := newLab(t)
	script, _ := l.stateguard(0, "completion", "bash")
	out, err := exec.CommandContext(t.Context(), "bash", "-c", script+`
		try() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _stateguard; echo "${COMPREPLY[*]}"; }
		try stateguard un; try stateguard repair --yes --ex`).Output()
	l.check(err)
	l.equal("unlock undo\n--exclusive\n", string(out))
}
