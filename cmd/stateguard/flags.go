package main

import (
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"stateguard/internal/config"
	"stateguard/pending"
)

// The groups of flags in a command's help.
const (
	selecting = "Which stacks:"
	judging   = "Evidence about locks:"
	planning  = "What to do:"
	reporting = "Output:"
)

func envOf(name string) []string {
	return []string{envPrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))}
}

func boolFlag(group, name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Category: group, Name: name, Aliases: aliases, Usage: usage, EnvVars: envOf(name), DisableDefaultText: true}
}

func stringFlag(group, name, usage string, aliases ...string) cli.Flag {
	return &cli.StringFlag{Category: group, Name: name, Aliases: aliases, Usage: usage, EnvVars: envOf(name)}
}

func listFlag(group, name, usage string, aliases ...string) cli.Flag {
	return &cli.StringSliceFlag{Category: group, Name: name, Aliases: aliases, Usage: usage, EnvVars: envOf(name), KeepSpace: true}
}

func durationFlag(group, name, usage string, value time.Duration) cli.Flag {
	return &cli.GenericFlag{Category: group, Name: name, Usage: usage, EnvVars: envOf(name), Value: new(config.Duration(value))}
}

// duration is zero for a flag that the command does not have.
func duration(c *cli.Context, name string) time.Duration {
	if value, ok := c.Generic(name).(*config.Duration); ok {
		return time.Duration(*value)
	}
	return 0
}

func stackFlags() []cli.Flag {
	return []cli.Flag{
		listFlag(selecting, "stack", "only the stack `PROJECT/STACK`; a glob, or any other spelling of Pulumi's, works too", "s"),
		stringFlag(selecting, "dynamodb-table", "the `TABLE` that holds the Terraform locks of an S3 bucket"),
	}
}

func sweepFlags() []cli.Flag {
	return []cli.Flag{
		stringFlag(selecting, "config", "read targets and per-stack policy from `FILE`"),
		stringFlag(selecting, "shard", "take only share `I/N` of the stacks, counting from 0"),
		&cli.UintFlag{
			Category: selecting, Name: "parallel", Usage: "work on `N` stacks at once", EnvVars: envOf("parallel"), DefaultText: "suits the storage",
		},
		boolFlag(selecting, "no-cache", "download every checkpoint, even one that an earlier sweep saw unchanged"),
	}
}

func evidenceFlags() []cli.Flag {
	return []cli.Flag{
		boolFlag(judging, "unique-hostname", "vouch that no other machine or container has this one's hostname"),
		listFlag(judging, "pods", "a lock whose hostname matches `NAMESPACE/GLOB` was taken by that pod of the current Kubernetes context"),
	}
}

func lockFlags() []cli.Flag {
	return append(evidenceFlags(),
		boolFlag(judging, "exclusive", "vouch that no other deployment of the named stacks is running"),
		durationFlag(judging, "stale-after", "count a lock as dead once it and the state have been silent for `DURATION`, such as 12h or 7d", 0),
		durationFlag(judging, "wait", "wait up to `DURATION` for a lock to clear", 0),
	)
}

// lookupFlags govern how pending operations are looked up.
func lookupFlags() []cli.Flag {
	return []cli.Flag{
		durationFlag(planning, "settle", "read an absence twice, `DURATION` apart, since a plugin can outlive its engine", pending.DefaultSettle),
		durationFlag(planning, "call-timeout", "give each call to a provider `DURATION`", pending.DefaultCallTimeout),
		boolFlag(planning, "adopt-likely", "also adopt a resource that is the only match, but that nothing ties to the create"),
		listFlag(planning, "rules", "add the ID rules in `FILE`"),
		boolFlag(planning, "install-plugins", "install the plugin versions that a state pins, if they are missing"),
		listFlag(planning, "allow-plugin-source", "follow a state's plugin download address if it lies under `URL`"),
	}
}

func yesFlag() cli.Flag { return boolFlag(planning, "yes", "apply the plan without asking", "y") }

func outputFlags() []cli.Flag {
	return []cli.Flag{
		boolFlag(reporting, "json", "write one JSON document to stdout"),
		boolFlag(reporting, "verbose", "log each step to stderr"),
	}
}

// exportFlags write further views of the result.
func exportFlags() []cli.Flag {
	return []cli.Flag{
		stringFlag(reporting, "json-file", "also write the JSON report to `FILE`"),
		stringFlag(reporting, "html", "also write a self-contained HTML report to `FILE`"),
		stringFlag(reporting, "metrics", "also write Prometheus metrics to `FILE`, for a textfile collector"),
		stringFlag(reporting, "webhook", "post what needs a person to the Slack-compatible `URL`"),
		boolFlag(reporting, "github", "also write GitHub Actions annotations, step outputs and a job summary"),
	}
}
