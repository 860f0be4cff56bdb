package supervise

import (
	"slices"
	"time"

	"stateguard/internal/proc"
)

// stalest returns the watch whose heartbeat has gone longest without renewal while its engine lives, and since when.
// It needs the run's mutex.
func (r *run) stalest() (stalest *watch, since time.Duration) {
	for _, w := range r.watches {
		if w.beacon == nil || !slices.ContainsFunc(w.claims, func(c *claim) bool { return c.recorded && c.holder.seenAlive() }) {
			continue
		}
		if renewed, _ := w.beacon.Renewed(); stalest == nil || renewed < since {
			stalest, since = w, renewed
		}
	}
	return stalest, since
}

// moveDeadline has the keeper end the deployment before any of its heartbeats can lapse. It needs the run's mutex.
func (r *run) moveDeadline() {
	var deadline time.Duration
	if w, since := r.stalest(); w != nil {
		deadline = max(since+r.Heartbeat.Kill(), 1)
	}
	if deadline != r.deadline {
		r.deadline = deadline
		r.keeper.SetDeadline(deadline)
	}
}

// overdue says for how long a heartbeat has not been renewed and why, if it is time to stop the deployment.
func (r *run) overdue() (silence time.Duration, cause error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	w, since := r.stalest()
	if silence = proc.Uptime() - since; w == nil || silence < r.Heartbeat.Interrupt() {
		return 0, nil
	}
	// With no failure, we were suspended and the renewal is under way. The keeper's deadline covers that.
	_, cause = w.beacon.Renewed()
	return silence, cause
}
