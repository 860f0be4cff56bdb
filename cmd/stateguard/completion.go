package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a completion script for bash, zsh or fish",
		ArgsUsage: "SHELL",
		Description: `Examples:
  source <(stateguard completion bash)
  stateguard completion fish > ~/.config/fish/completions/stateguard.fish`,
		Action: func(c *cli.Context) (err error) {
			var script string
			switch c.Args().First() {
			case "bash":
				script = bashCompletion(c.App)
			case "zsh":
				script = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion(c.App)
			case "fish":
				script, err = c.App.ToFishCompletion()
			default:
				err = errors.New("name a shell: stateguard completion bash, zsh or fish")
			}
			if err == nil {
				_, err = fmt.Fprint(c.App.Writer, script)
			}
			return err
		},
	}
}

// bashCompletion lists every word in the script itself, so that pressing tab never runs a half-typed repair.
func bashCompletion(app *cli.App) string {
	var commands []string
	var cases strings.Builder
	for _, command := range app.VisibleCommands() {
		commands = append(commands, command.Name)
		flags := []string{"--help"}
		for _, flag := range command.VisibleFlags() {
			if name := flag.Names()[0]; name != "help" {
				flags = append(flags, "--"+name)
			}
		}
		fmt.Fprintf(&cases, "      %s) words='%s' ;;\n", command.Name, strings.Join(flags, " "))
	}
	return fmt.Sprintf(`_stateguard() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  if ((COMP_CWORD == 1)); then
    words='%s'
  elif [[ $word == -* ]]; then
    case ${COMP_WORDS[1]} in
%s    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _stateguard stateguard
`, strings.Join(commands, " "), cases.String())
}
