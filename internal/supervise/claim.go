package supervise

import (
	"slices"
	"time"

	"stateguard/locks"
)

const (
	// birthSlack allows for how roughly a process's start is known.
	birthSlack = 20 * time.Millisecond
	// longestStart is the most that Terraform needs to try for its lock, and to give up if it is taken.
	longestStart = 30 * time.Second
)

// An identity is the user and host that our descendants write into a lock.
type identity struct{ user, host string }

// A claim ties a lock to the descendant that took it.
type claim struct {
	lock   locks.Lock
	holder *member
	made   time.Time
	// stored is set if the last look showed the lock, and recorded while the run's record names it.
	stored, recorded bool
	// contested is set if the lock turned out to be another run's.
	contested bool
}

// ranAt reports whether the member may have been running at a time on this machine's clock.
func (m *member) ranAt(at time.Time) bool {
	slack := birthSlack
	if at.Nanosecond() == 0 {
		slack += time.Second
	}
	return !at.Before(m.Started.Add(-slack)) && (m.seenAlive() || !at.After(m.ended))
}

// holderOf returns the descendant that took a lock, or nil. The lock was read some time after asked,
// from the stack that engines work on.
func (f *family) holderOf(lock locks.Lock, us identity, engines []*member, asked time.Time) *member {
	switch {
	case lock.Lease > 0 || lock.Since.IsZero() || lock.Host == "" || lock.Host != us.host:
		return nil
	case lock.PID != 0:
		if m := f.latest[lock.PID]; m != nil && m.ranAt(lock.Since) {
			return m
		}
		return nil
	case lock.User != us.user:
		return nil
	}
	for _, m := range slices.Backward(engines) {
		if m.runs(terraformTool) && m.ranAt(lock.Since) && m.tookTerraformLock(lock, asked) {
			if lock.Operation != "init" { // That one comes before the real lock, for a new state.
				m.claimed = lock.ID
			}
			return m
		}
	}
	return nil
}

// tookTerraformLock tells our engine's lock from that of a rival with the same user and host, which has no PID to
// show. A rival's lock can bear a time when ours ran: it may have been quicker, or have been waiting for ours.
func (m *member) tookTerraformLock(lock locks.Lock, asked time.Time) bool {
	before := func(since time.Time) bool { return !since.IsZero() && since.Before(asked) }
	switch {
	case m.claimed != "" && m.claimed != lock.ID:
		return false
	case !m.seenAlive():
		// It released its lock, unless it died.
		return m.leftChild || m.killed() && (!m.call.waits || !m.providersSince.IsZero())
	case m.call.waits:
		// It starts providers and provisioners only once it has the lock.
		return before(m.providersSince) || before(m.childSince)
	}
	// If the lock is a rival's, our engine is about to fail, and then the claim falls.
	return true
}

// stands reports whether the claim is still good, given how its holder has fared since.
func (c *claim) stands() bool {
	m := c.holder
	if c.contested || c.lock.PID != 0 {
		return !c.contested
	}
	atWork := !m.providersSince.IsZero()
	switch {
	case m.call == nil || m.exit != nil && m.exit.Code == 0:
		return false
	case m.seenAlive():
		return !m.call.waits || atWork || !m.childSince.IsZero()
	case m.call.waits:
		return atWork || m.leftChild
	}
	return atWork || m.leftChild || m.killed() || m.lastSeen.Sub(c.lock.Since) > longestStart
}

// certain reports whether the holder was seen to get past the lock, or to die. One that just came and went may have
// lost to an engine in another container, with the same hostname and PID.
func (c *claim) certain() bool {
	return c.holder.killed() || c.holder.leftChild || !c.holder.providersSince.IsZero()
}

// gaveUp reports whether the holder is known to have failed in good order before it got to work, as on a lock that is
// taken. Pulumi then releases any lock of its own.
func (c *claim) gaveUp() bool {
	const panicked = 2
	return !c.certain() && c.holder.exit != nil && c.holder.exit.Code != panicked
}
