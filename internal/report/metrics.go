package report

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"stateguard/internal/text"
	"stateguard/locks"
	"stateguard/pending"
)

// Metrics renders the report in Prometheus's text format. Clean stacks have no series of their own.
// The shard, if not empty, labels every series, so that the files of several shards do not collide.
func Metrics(r Report, shard string, now time.Time) []byte {
	var out bytes.Buffer
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	gauge := func(name, help string) func(value int64, labels ...string) {
		fmt.Fprintf(&out, "# HELP stateguard_%s %s\n# TYPE stateguard_%[1]s gauge\n", name, help)
		return func(value int64, labels ...string) {
			if shard != "" {
				labels = append(labels, "shard", shard)
			}
			var pairs []string
			for i := 0; i < len(labels); i += 2 {
				pairs = append(pairs, labels[i]+`="`+escape.Replace(text.Printable(labels[i+1]))+`"`)
			}
			fmt.Fprintf(&out, "stateguard_%s%s %d\n", name, strings.TrimSuffix("{"+strings.Join(pairs, ",")+"}", "{}"), value)
		}
	}

	gauge("last_run_timestamp_seconds", "When the command ended.")(now.Unix())
	gauge("exit_code", "The command's exit status.")(int64(r.ExitCode()))
	stacks := gauge("stacks", "Stacks by status.")
	for _, status := range Statuses {
		stacks(int64(r.Count(status)), "status", string(status))
	}

	status := gauge("stack_status", "1 for the status of each stack that is not clean.")
	for _, s := range r.Stacks {
		if s.Status != Clean {
			status(1, "stack", s.Name, "backend", s.Backend, "status", string(s.Status))
		}
	}
	age := gauge("lock_age_seconds", "The age of a stack's oldest remaining lock with each verdict.")
	for _, s := range r.Stacks {
		for _, verdict := range []locks.Verdict{locks.Live, locks.Unproven, locks.Dead} {
			oldest := int64(-1)
			for _, lock := range s.Locks {
				if lock.Verdict == verdict && (!s.Applied || lock.Action == Keep) {
					oldest = max(oldest, lock.AgeSeconds)
				}
			}
			if oldest >= 0 {
				age(oldest, "stack", s.Name, "backend", s.Backend, "verdict", string(verdict))
			}
		}
	}
	operations := gauge("pending_operations", "A stack's remaining pending operations.")
	for _, s := range r.Stacks {
		var remaining int64
		for _, p := range s.Pending {
			if !s.Applied || p.Action == pending.Keep {
				remaining++
			}
		}
		if remaining > 0 {
			operations(remaining, "stack", s.Name, "backend", s.Backend)
		}
	}
	return out.Bytes()
}
