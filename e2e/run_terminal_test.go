package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"stateguard/e2e/lab"
)

// A shellWindow is an interactive bash in a terminal of its own.
type shellWindow struct {
	t      *testing.T
	master *os.File

	mutex  sync.Mutex
	screen string
	// seen is how much of the screen earlier expectations have used up.
	seen int
}

func openShellWindow(t *testing.T, shell *lab.Shell) *shellWindow {
	t.Helper()
	bash := exec.CommandContext(t.Context(), "bash", "--norc", "--noediting", "-i")
	bash.Dir, bash.Env = shell.Dir, shell.Env.With("TERM=xterm-256color", "PS1=ready> ", "SG="+lab.Binary(t))
	master, err := pty.StartWithSize(bash, &pty.Winsize{Rows: 31, Cols: 113})
	lab.Check(t, err)
	t.Cleanup(func() { _, _ = master.Close(), bash.Wait() })
	w := &shellWindow{t: t, master: master}
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := master.Read(buffer)
			if err != nil {
				return
			}
			// Prompts ask where the cursor is.
			_, _ = master.WriteString(strings.Repeat("\x1b[31;113R", strings.Count(string(buffer[:n]), "\x1b[6n")))
			w.mutex.Lock()
			w.screen += string(buffer[:n])
			w.mutex.Unlock()
		}
	}()
	w.await("ready> ")
	return w
}

func (w *shellWindow) press(keys string) {
	w.t.Helper()
	_, err := w.master.WriteString(keys)
	lab.Check(w.t, err)
}

// await returns what was shown up to the text.
func (w *shellWindow) await(text string) string {
	w.t.Helper()
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		w.mutex.Lock()
		screen := w.screen
		w.mutex.Unlock()
		if before, _, found := strings.Cut(screen[w.seen:], text); found {
			w.seen += len(before) + len(text)
			return before
		}
		if time.Since(began) > lab.Patience/5 {
			w.t.Fatalf("gave up waiting for %q after:\n%q", text, screen[w.seen:])
		}
	}
}

func TestRunLetsPulumiPromptInATerminal(t *testing.T) {
	t.Parallel()
	project := lab.NewProject(t, lab.Folder(t))
	project.Program(resources(stash("note", "")))
	window := openShellWindow(t, project.Shell)

	window.press("$SG run -- pulumi up; echo code=$?\n")
	preview := window.await("Do you want to perform this update?")
	expectMention(t, "the preview, which should be coloured", preview, "\x1b[38;5;")
	window.await("details")
	window.press("\x1b[A\r") // From "no" up to "yes".
	window.await("code=0")
	expect(t, "resources named note", len(project.State().Named("note")), 1)

	// Killed at its prompt, Pulumi leaves a lock, and the terminal raw.
	project.Program(resources(stash("note", ""), stash("other", "")))
	window.press("before=$(stty -g); $SG run -- sh -c 'echo $$ >pid; exec pulumi up'; echo code=$?; test $before = $(stty -g); echo same=$?\n")
	window.await("Do you want to perform this update?")
	window.await("details")
	project.Must("/bin/sh", "-c", "kill -9 "+lab.ReadFile(t, filepath.Join(project.Dir, "pid")))
	expectMention(t, "the report", window.await("code=137"), "repaired")
	window.await("same=0")
	expect(t, "locks", project.Locks(), nil)
}

func TestRunKeepsTheTerminalAsItIs(t *testing.T) {
	t.Parallel()
	log := newSignalLog(t)
	window := openShellWindow(t, log.Shell)
	script := func(name, body string) { writeScript(t, filepath.Join(log.Dir, name), body) }

	script("size", `trap 'echo resized $(stty size); exit' WINCH; test -t 0 -a -t 1 -a -t 2 && echo size $(stty size); while :; do sleep 0.05; done`)
	window.press("$SG run ./size\n")
	window.await("size 31 113")
	lab.Check(t, pty.Setsize(window.master, &pty.Winsize{Rows: 40, Cols: 90}))
	window.await("resized 40 90")
	window.await("ready> ")

	script("password", `{ stty -echo; printf 'password: '; read -r secret; } </dev/tty >/dev/tty; echo "length ${#secret}"`)
	window.press("echo piped | $SG run ./password\n")
	window.await("password: ")
	window.press("swordfish\r")
	expect(t, "whether the password was shown", strings.Contains(window.await("length 9"), "swordfish"), false)
	window.await("ready> ")

	script("ask", `echo asking; read -r answer; echo "got $answer"`)
	window.press("$SG run ./ask\n")
	window.await("asking")
	window.press("\x1a")
	window.await("Stopped")
	window.press("fg\n")
	window.await("./ask")
	window.press("yes\n")
	window.await("got yes")
	window.await("ready> ")

	window.press("$SG run ./host pulumi; echo code=$?\n")
	lab.Eventually(t, "the engine to start", func() bool { return fileExists(log.Dir, "pulumi.ready") })
	window.press("\x03")
	lab.Eventually(t, "the interrupt", func() bool { return len(log.lines()) > 0 })
	log.finish()
	window.await("code=40")
	expect(t, "signals after Ctrl-C", log.lines(), []string{"pulumi INT", "pulumi ends", "host INT"})
}
