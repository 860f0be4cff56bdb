package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"github.com/xrash/smetrics"
)

const envPrefix = "STATEGUARD_"

// flagsFirst moves a command's flags in front of its arguments, since the parser stops at the first argument.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") || args[0] == "help" {
		return args, nil
	}
	command := app.Command(args[0])
	if command == nil {
		var names []string
		for _, c := range app.VisibleCommands() {
			names = append(names, c.Name)
		}
		return nil, fmt.Errorf("unknown command %q%s\n`stateguard --help` lists the commands", args[0], didYouMean(args[0], names, ""))
	}
	if command.Name == "run" {
		return args, nil // What follows its flags is another program's.
	}

	flags, arguments := []string{args[0]}, []string{"--"}
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return slices.Concat(flags, arguments, args[i+1:]), nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			arguments = append(arguments, arg)
		case !takesValue(command, strings.TrimLeft(arg, "-")):
			flags = append(flags, arg)
		case i+1 == len(args):
			return nil, fmt.Errorf("%s needs a value; see `stateguard %s --help`", arg, command.Name)
		default:
			flags = append(flags, arg, args[i+1])
			i++
		}
	}
	return append(flags, arguments...), nil
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		documented, ok := flag.(cli.DocGenerationFlag)
		return ok && documented.TakesValue() && slices.Contains(flag.Names(), name)
	})
}

func usageError(c *cli.Context, err error, _ bool) error {
	help := "`" + strings.Join(slices.Compact([]string{c.App.Name, c.Command.Name}), " ") + " --help`"
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return fmt.Errorf("%w; see %s", err, help)
	}
	if c.Command.Name == c.App.Name {
		return fmt.Errorf("unknown flag --%s; flags go after the command, and %s lists the commands", name, help)
	}
	var names []string
	for _, flag := range c.Command.Flags {
		names = append(names, flag.Names()[0])
	}
	return fmt.Errorf("%s has no flag --%s%s\n%s lists its flags", c.Command.Name, name, didYouMean(name, names, "--"), help)
}

func didYouMean(word string, known []string, prefix string) string {
	best, suggestion := 0.75, ""
	for _, candidate := range known {
		if score := smetrics.JaroWinkler(word, candidate, 0.7, 4); score > best {
			best, suggestion = score, "; did you mean "+prefix+candidate+"?"
		}
	}
	return suggestion
}

// forgetEmptyVariables makes STATEGUARD_X="" mean unset, as CI systems pass an input that was left out.
func forgetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, envPrefix) && value == "" {
			_ = os.Unsetenv(name)
		}
	}
}
