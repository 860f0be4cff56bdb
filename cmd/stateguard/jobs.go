package main

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"stateguard/backends"
	"stateguard/internal/config"
	"stateguard/internal/repair"
	"stateguard/internal/target"
	"stateguard/locks"
)

// jobs finds the stacks that the arguments select, each with its policy.
func (s *session) jobs(ctx context.Context) ([]repair.Job, error) {
	inShard, err := parseShard(s.String("shard"))
	if err != nil {
		return nil, err
	}
	addresses := s.Args().Slice()
	if slices.Contains(addresses, "") {
		return nil, errors.New("a TARGET is empty; leave it out to mean the current directory")
	}
	if len(addresses) == 0 && s.config != nil {
		addresses = s.config.Targets
	}
	targets, err := s.finder.Find(ctx, addresses)
	if err != nil {
		return nil, err
	}
	if err := s.checkScope(targets); err != nil {
		return nil, err
	}

	// A target that cannot be searched hides stacks of every shard.
	targets = slices.DeleteFunc(targets, func(t target.Target) bool { return t.Err == nil && !inShard(t.Info()) })
	jobs := make([]repair.Job, 0, len(targets))
	for i, configured := range s.config.ForEach(ctx, targets) {
		t := targets[i]
		// A file has no --stack, so to name it is to give it alone.
		if t.Picked || t.File != "" && s.NArg() == 1 {
			configured.ReportOnly, configured.Ignore = nil, nil
		}
		if t.Err != nil || configured.Ignore == nil || !*configured.Ignore {
			jobs = append(jobs, repair.Job{Target: t, Policy: s.policy(configured)})
		}
	}
	return jobs, nil
}

// checkScope refuses the flags that only make sense for stacks that the operator has picked out.
func (s *session) checkScope(targets []target.Target) error {
	swept := slices.ContainsFunc(targets, func(t target.Target) bool { return !t.Named && t.Err == nil }) ||
		slices.ContainsFunc(s.finder.Stacks, func(name string) bool { return target.Pattern(name).IsGlob() })
	switch {
	case swept && s.Bool("exclusive"):
		return errors.New("--exclusive vouches for particular stacks, not for a whole backend or a glob; " +
			"name each with --stack, or use --stale-after")
	case swept && s.Bool("restore"):
		return errors.New("--restore can forget resources, so it is not for a whole backend or a glob; name each stack with --stack")
	case len(targets) > 1 && len(s.StringSlice("adopt"))+len(s.StringSlice("drop")) > 0:
		return fmt.Errorf("--adopt and --drop answer for one stack, and %d are selected; name it with --stack", len(targets))
	}
	return nil
}

// policy lays the flags over the config file.
func (s *session) policy(configured config.Policy) repair.Policy {
	policy := repair.Policy{
		Policy: locks.Policy{
			Exclusive: s.Bool("exclusive"), UniqueHostname: s.Bool("unique-hostname"), StaleAfter: duration(s.Context, "stale-after"),
		},
		Wait: duration(s.Context, "wait"), Settle: duration(s.Context, "settle"), CallTimeout: duration(s.Context, "call-timeout"),
		AdoptLikely: s.Bool("adopt-likely"), DeleteOrphans: s.Bool("delete-orphans"), Restore: s.Bool("restore"),
		Adopt: s.StringSlice("adopt"), Drop: s.StringSlice("drop"),
	}
	if s.Bool("mend-digest") {
		policy.Requested = append(policy.Requested, "mend-digest")
	}
	if configured.StaleAfter != nil && !s.IsSet("stale-after") {
		policy.StaleAfter = time.Duration(*configured.StaleAfter)
	}
	if configured.AdoptLikely != nil && !s.IsSet("adopt-likely") {
		policy.AdoptLikely = *configured.AdoptLikely
	}
	policy.Env = configured.Environ()
	policy.ReportOnly = configured.ReportOnly != nil && *configured.ReportOnly
	return policy
}

// oneJob is for a command that works on one stack in a backend.
func (s *session) oneJob(ctx context.Context) (repair.Job, error) {
	jobs, err := s.jobs(ctx)
	switch {
	case err != nil:
		return repair.Job{}, err
	case len(jobs) != 1:
		return repair.Job{}, fmt.Errorf("%s works on one stack, and %d are selected; name it with --stack", s.Command.Name, len(jobs))
	case jobs[0].File != "":
		return repair.Job{}, fmt.Errorf("%s works on a stack in a backend; a repaired file's backup lies beside it", s.Command.Name)
	}
	jobs[0].Named = true
	return jobs[0], nil
}

// parseShard reads "I/N". A stack's share follows from its name alone, so it is the same on every machine.
func parseShard(value string) (func(backends.Info) bool, error) {
	if value == "" {
		return func(backends.Info) bool { return true }, nil
	}
	left, right, _ := strings.Cut(value, "/")
	index, indexErr := strconv.ParseUint(left, 10, 32)
	count, countErr := strconv.ParseUint(right, 10, 32)
	if indexErr != nil || countErr != nil || index >= count {
		return nil, fmt.Errorf("--shard %s: write I/N with I from 0 to N-1, such as 0/4", value)
	}
	return func(stack backends.Info) bool {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(stack.Name))
		// The low bits of FNV follow the last letters too closely.
		return (hash.Sum64()*0x9e3779b97f4a7c15>>32)%count == index
	}, nil
}
