// Command stateguard recovers infrastructure state after a deployment dies.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"stateguard/internal/report"
	"stateguard/internal/startup"
	"stateguard/internal/text"
)

// version is set by the linker in a release.
var version string

func main() {
	startup.Done()
	if code, handled := helperMain(os.Args); handled {
		os.Exit(code)
	}
	os.Exit(execute(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// An exitCode is a command's result, once it has said all that it has to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// execute is the one place where errors become exit codes.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	forgetEmptyVariables()
	app := newApp()
	app.Reader, app.Writer, app.ErrWriter = stdin, stdout, stderr
	args, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	var code exitCode
	if err == nil || errors.As(err, &code) {
		return int(code)
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(stderr, "stateguard:", text.Printable(line))
	}
	return report.ExitError
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "stateguard",
		Usage:   "recover infrastructure state after a deployment dies",
		Version: buildVersion(),
		Description: `stateguard finds stale locks, pending operations and damage in Pulumi, SST, Terraform and
OpenTofu state, and settles them on evidence. Start with ` + "`stateguard scan`" + ` in a project's directory.

Exit status: 0 nothing is wrong, or it was all repaired; 1 stateguard could not do its job;
2 something needs attention; 3 a stack that was asked for by name is busy.`,
		Commands: []*cli.Command{
			scanCommand(), repairCommand(), unlockCommand(), undoCommand(), runCommand(), historyCommand(), rulesCommand(), completionCommand(),
		},
		// URNs and IDs may hold commas.
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	for _, command := range app.Commands {
		command.OnUsageError, command.HideHelpCommand = usageError, true
	}
	return app
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// buildID also tells apart builds that carry no version, whose checks may differ all the same.
func buildID() string {
	path, _ := os.Executable()
	if self, err := os.Stat(path); err == nil {
		return fmt.Sprint(buildVersion(), " ", self.Size())
	}
	return buildVersion()
}
