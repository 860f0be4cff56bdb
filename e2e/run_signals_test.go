package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"stateguard/e2e/lab"
)

// A signalLog is a folder of stand-in engines, which note each signal as real ones cannot, and end when told to.
type signalLog struct {
	*lab.Shell
	t *testing.T
}

func newSignalLog(t *testing.T) signalLog {
	t.Helper()
	log := signalLog{lab.NewShell(t), t}
	lab.WriteFile(t, filepath.Join(log.Dir, "log"), "")
	for _, engine := range []string{"pulumi", "terraform"} {
		// A shell cannot trap SIGINT in a background job, and Perl can.
		path := filepath.Join(log.Dir, engine)
		lab.WriteFile(t, path, "#!"+systemProgram(t, "perl")+`
sub note { open my $log, ">>", "log"; print $log "`+engine+` $_[0]\n" }
$SIG{$_} = \&note for qw(INT TERM HUP);
open my $ready, ">", "`+engine+`.ready";
select undef, undef, undef, 0.02 until -e "finish";
note "ends";
`)
		lab.Check(t, os.Chmod(path, 0o700))
	}
	writeScript(t, filepath.Join(log.Dir, "host"), `
for signal in INT TERM HUP; do trap "echo host $signal >>log; test -n \"\$STUBBORN\" || exit 40" $signal; done
for engine; do ./$engine version & done
while :; do sleep 0.05; done`)
	return log
}

func (l signalLog) lines() []string {
	return strings.FieldsFunc(lab.ReadFile(l.t, filepath.Join(l.Dir, "log")), func(r rune) bool { return r == '\n' })
}

func (l signalLog) of(who string) (signals []string) {
	for _, line := range l.lines() {
		if signal, ok := strings.CutPrefix(line, who+" "); ok {
			signals = append(signals, signal)
		}
	}
	return signals
}

func (l signalLog) start(flags []string, engines ...string) supervised {
	l.t.Helper()
	run := startRun(l.t, l.Shell, append([]string{"--verbose"}, flags...), append([]string{"./host"}, engines...)...)
	for _, engine := range engines {
		awaitFile(run.Process, l.Dir, engine+".ready")
	}
	run.Until("the engines to be seen", func() bool { return strings.Count(run.Output(), "engine started") == len(engines) })
	return run
}

func (l signalLog) await(run supervised, who string, count int) {
	run.Until("signals to "+who, func() bool { return len(l.of(who)) >= count })
}

func (l signalLog) finish() { lab.WriteFile(l.t, filepath.Join(l.Dir, "finish"), "") }

func TestRunInterruptsEachEngineOnceAndThenSignalsTheHost(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log := newSignalLog(t)
			run := log.start(nil, "pulumi", "terraform")
			// As timeout(1) does: to the child, and then to the group.
			run.Signal(signal)
			signalGroup(t, run.Process, signal)
			log.await(run, "pulumi", 1)
			log.await(run, "terraform", 1)
			log.finish()

			expect(t, "exit code", run.finish().Code, 40)
			expect(t, "Pulumi's signals", log.of("pulumi"), []string{"INT", "ends"})
			expect(t, "Terraform's signals", log.of("terraform"), []string{"INT", "ends"})
			expect(t, "what came last", log.lines()[4:], []string{"host " + name})
		})
	}
}

func TestRunInsistsButNeverInterruptsTerraformTwice(t *testing.T) {
	t.Parallel()
	log := newSignalLog(t)
	log.Shell = log.With("STUBBORN=1")
	run := log.start([]string{"--grace", "1s"}, "pulumi", "terraform")
	run.Signal(syscall.SIGTERM)
	expect(t, "exit code", run.finish().Code, 128+int(syscall.SIGKILL))
	expect(t, "Pulumi's signals", log.of("pulumi"), []string{"INT", "INT"})
	expect(t, "Terraform's signals", log.of("terraform"), []string{"INT"})
	expect(t, "the host's signals", log.of("host"), []string{"TERM"})
}

func TestRunInsistsOnAFurtherSignal(t *testing.T) {
	t.Parallel()
	log := newSignalLog(t)
	run := log.start([]string{"--grace", "1h"}, "pulumi")
	run.Until("a second interrupt", func() bool {
		if len(log.of("pulumi")) >= 2 {
			return true
		}
		run.Signal(syscall.SIGINT)
		return false
	})
	log.finish()
	expect(t, "exit code", run.finish().Code, 40)
}

func TestRunCanLeaveCancellingToTheHost(t *testing.T) {
	t.Parallel()
	log := newSignalLog(t)
	run := log.start([]string{"--signal-host"}, "pulumi")
	signalGroup(t, run.Process, syscall.SIGTERM)
	log.await(run, "host", 1)
	log.finish()
	expect(t, "exit code", run.finish().Code, 40)
	expect(t, "signals", log.lines(), []string{"host TERM", "pulumi ends"})
}

func TestRunAddsNoInterruptToASignalForEveryProcess(t *testing.T) {
	t.Parallel()
	log := newSignalLog(t)
	log.Shell = log.With("STUBBORN=1")
	run := log.start([]string{"--grace", "2s"}, "terraform")
	for _, pid := range []int{descendantNamed(t, run.Process, "deploy-keeper"), descendantNamed(t, run.Process, "terraform"), run.PID()} {
		lab.Check(t, syscall.Kill(pid, syscall.SIGTERM))
	}
	awaitOutput(run.Process, "insisting")
	expect(t, "Terraform's signals", log.of("terraform"), []string{"TERM"})
}

func TestRunThatIsKilledTakesItsEnginesAlong(t *testing.T) {
	t.Parallel()
	t.Run("the keeper ends them, and lets Terraform store its state first", func(t *testing.T) {
		t.Parallel()
		log := newSignalLog(t)
		run := log.start(nil, "pulumi", "terraform")
		signalGroup(t, run.Process, syscall.SIGKILL)
		awaitNoSurvivors(t, run.Process)
		expect(t, "signals", log.lines(), []string{"terraform INT"})
	})
	t.Run("the kernel ends them if the keeper is killed too", func(t *testing.T) {
		t.Parallel()
		log := newSignalLog(t)
		run := log.start(nil, "pulumi")
		engine, keeper := descendantNamed(t, run.Process, "pulumi"), descendantNamed(t, run.Process, "deploy-keeper")
		// Its two pipe ends for the engine are the only ones that signal.
		run.Until("the keeper to hold the engine", func() bool {
			infos, _ := filepath.Glob("/proc/" + strconv.Itoa(keeper) + "/fdinfo/*")
			for _, path := range infos {
				if info, _ := os.ReadFile(path); strings.Contains(string(info), "flags:\t02020001") {
					return true
				}
			}
			return false
		})
		run.Signal(syscall.SIGSTOP)
		lab.Check(t, syscall.Kill(keeper, syscall.SIGKILL))
		lab.Eventually(t, "the engine to end", func() bool {
			stat, err := os.ReadFile("/proc/" + strconv.Itoa(engine) + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
		expect(t, "signals", log.lines(), nil)
	})
}

func TestRunWorksAsPID1(t *testing.T) {
	t.Parallel()
	log := newSignalLog(t)
	container := log.Start(systemProgram(t, "unshare"), inContainer(t, "run", "--", "sh", "-c", `
(sleep 0.1 & echo $! >orphan)
while [ -e /proc/$(cat orphan) ]; do sleep 0.05; done
exec ./host pulumi`)...)
	awaitFile(container, log.Dir, "pulumi.ready")
	lab.Check(t, syscall.Kill(descendantNamed(t, container, filepath.Base(lab.Binary(t))), syscall.SIGTERM))
	container.Until("the interrupt", func() bool { return len(log.of("pulumi")) > 0 })
	log.finish()
	expect(t, "exit code", container.Wait().Code, 40)
	expect(t, "signals", log.lines(), []string{"pulumi INT", "pulumi ends", "host TERM"})
}

func TestRunPassesOnWhatTheCommandNeeds(t *testing.T) {
	t.Parallel()
	shell := lab.NewShell(t).With("NOT_UTF8=\xff\xfe", "TERM=xterm-256color")
	shell.Stdin = "typed"
	lab.WriteFile(t, filepath.Join(shell.Dir, "no-interpreter"), "exit 6")
	lab.Check(t, os.Chmod(filepath.Join(shell.Dir, "no-interpreter"), 0o700))
	lab.WriteFile(t, filepath.Join(shell.Dir, "data"), "on three")
	for _, command := range []string{
		`sh -c 'cat; printf "[%s]" "$@"; echo complaint >&2; exit 5' sh '' --json 'a b' "$NOT_UTF8"`,
		`sh -c 'env | grep -av -e ^_= -e ^TERRAFORM_BINARY_NAME= | sort'`,
		`cat /dev/fd/3 3<data`,
		`ls /dev/fd/`,
		`grep -e SigBlk -e SigIgn /proc/self/status`,
		`./no-interpreter`,
	} {
		bare := shell.Run("/bin/sh", "-c", command)
		expect(t, command, shell.Run("/bin/sh", "-c", lab.Binary(t)+" run -- "+command), bare)
	}
	for command, code := range map[string]int{"./missing": 127, "not-on-path": 127, "./data": 126} {
		expectMention(t, "the error", shell.Stateguard(code, "run", command).Stderr, command)
	}
	shell.Stateguard(128+int(syscall.SIGSEGV), "run", "--", "sh", "-c", "kill -SEGV $$")
	expectMention(t, "the error", shell.Stateguard(1, "run").Stderr, "needs a command")
	expectMention(t, "the error", shell.Stateguard(1, "run", "--heartbeat-timeout", "1s", "true").Stderr, "between")

	daemon := shell.Start("stateguard", "run", "--", "sh", "-c", "sleep 600 &")
	daemon.Wait()
	expect(t, "daemons that the command left running", len(daemon.Survivors()), 1)
}
