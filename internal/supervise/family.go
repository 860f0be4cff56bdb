package supervise

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"stateguard/internal/keeper"
	"stateguard/internal/proc"
)

// A member is a process that runs or ran beneath the supervisor.
type member struct {
	proc.Process
	// parent stays when the member is orphaned. It is nil if none was seen.
	parent *member
	// ended is zero while it runs. It ended between lastSeen and then.
	lastSeen, ended time.Time
	// exit is known only for the command, for orphans, under the shim, and where we killed it.
	exit *keeper.Exit

	// call is set for an engine, and executable for any process with an engine's name.
	call       *invocation
	executable string
	// launcher is set for a version manager that bears the engine's name and starts the real one.
	launcher bool
	// stranded is set for what an engine left behind.
	stranded, pausedToDie bool

	// providersSince is when it was first seen with a provider, and childSince since when it has had any child.
	providersSince, childSince time.Time
	// leftChild is set if a child outlived it.
	leftChild bool
	// claimed is the ID of the Terraform lock that it took.
	claimed     string
	interrupted bool
}

// seenAlive goes by the last scan, where Alive asks the system.
func (m *member) seenAlive() bool { return m.ended.IsZero() }

func (m *member) isEngine() bool { return m.call != nil && !m.launcher }

func (m *member) runs(tool string) bool { return m.isEngine() && m.call.tool == tool }

func (m *member) killed() bool { return m.exit != nil && m.exit.Killed }

// engineAbove returns the nearest ancestor that is an engine, or nil.
func (m *member) engineAbove() *member {
	above := m.parent
	for above != nil && !above.isEngine() {
		above = above.parent
	}
	return above
}

// A family is all that has run beneath the supervisor.
type family struct {
	describe     func(proc.ID) proc.Details
	executableOf func(proc.ID) string
	// latest holds the last member to have each PID, and living those that run, each after its parent.
	latest map[int]*member
	living []*member
}

func newFamily() *family {
	return &family{describe: proc.ID.Describe, executableOf: proc.ID.Executable, latest: map[int]*member{}}
}

// add returns the member for a process, which is new unless that very process is known.
func (f *family) add(p proc.Process) *member {
	m := f.latest[p.PID]
	if m == nil || m.ID != p.ID {
		m = &member{Process: p}
		f.latest[p.PID] = m
	}
	return m
}

// update takes in a scan that ended at now, and returns the engines that have started since the last.
func (f *family) update(scan []proc.Process, now time.Time) (started []*member) {
	before := f.living
	f.living = make([]*member, len(scan))
	for i, p := range scan {
		m := f.add(p)
		m.Parent, m.Group, m.Name, m.lastSeen, m.ended = p.Parent, p.Group, p.Name, now, time.Time{}
		if parent := f.latest[p.Parent]; parent != nil && parent.lastSeen.Equal(now) {
			m.parent = parent
		}
		if f.living[i] = m; f.recognize(m) {
			started = append(started, m)
		}
	}
	for _, m := range before {
		if !m.lastSeen.Equal(now) {
			m.ended = now
		}
	}
	f.noteChildren(now)
	for _, m := range before {
		if !m.seenAlive() && m.isEngine() {
			f.strandUnseenPlugins(m)
		}
	}
	return slices.DeleteFunc(started, func(m *member) bool { return m.launcher })
}

// recognize reports whether m has just become an engine. An exec may change the program and keep the name.
func (f *family) recognize(m *member) bool {
	tool := toolOf(m.Name)
	if tool == "" {
		m.call = nil
		return false
	}
	if m.call != nil && f.executableOf(m.ID) == m.executable {
		return false
	}
	details := f.describe(m.ID)
	if len(details.Args) == 0 {
		return false // It is just starting or ending.
	}
	if len(details.Env) == 0 {
		details.Env = os.Environ()
	}
	call := parseInvocation(tool, details.Args, details.Dir, details.Env)
	m.executable = details.Executable
	for above := m.parent; above != nil; above = above.parent {
		if above.call == nil || above.call.tool != tool {
			continue
		}
		if above.executable == m.executable && slices.Equal(above.call.args, call.args) && above.Name == m.parent.Name {
			return false // A fork that has yet to exec, or a script's subshell.
		}
		// A script may add arguments. A real engine with other arguments is running this one from a provisioner.
		isScript := above.executable != "" && toolOf(filepath.Base(above.executable)) == ""
		if above.executable != m.executable && (isScript || slices.Equal(above.call.args, call.args)) {
			above.launcher = true
		}
	}
	if call.chdir != "" {
		origins := []string{call.getenv("PWD")}
		if m.parent != nil {
			origins = append(origins, m.parent.Dir())
		}
		call.settleDir(origins...)
	}
	m.call = call
	return true
}

// noteChildren finds the engines that are at work, and what the dead ones left behind.
// A daemon that a deployment started on purpose is not among those: its own parent ended first.
func (f *family) noteChildren(now time.Time) {
	parents := map[*member]bool{}
	for _, m := range f.living {
		parent, engine := m.parent, m.engineAbove()
		if parent == nil {
			continue
		}
		parents[parent] = true
		if engine != nil && isProvider(m.Name) && engine.providersSince.IsZero() {
			engine.providersSince = now
		}
		leftAtWork := parent.isEngine() && !parent.seenAlive() && parent.call.locks()
		parent.leftChild = parent.leftChild || leftAtWork
		stranded := m.stranded || parent.stranded || leftAtWork || engine != nil && !engine.seenAlive() && isPlugin(m.Name)
		m.stranded = stranded && m.call == nil && !isShim(m.Name)
	}
	for _, m := range f.living {
		if !parents[m] {
			m.childSince = time.Time{}
		} else if m.childSince.IsZero() {
			m.childSince = now
		}
	}
}

// strandUnseenPlugins is for those that an engine started so late that we never saw them as its children.
func (f *family) strandUnseenPlugins(engine *member) {
	for _, m := range f.living {
		if m.parent == nil && isPlugin(m.Name) && m.Started.After(engine.Started) {
			m.stranded = true
		}
	}
}

func (f *family) where(matches func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(f.living), func(m *member) bool { return !matches(m) })
}

// deploying reports whether an engine runs, or a shim that is about to start one or to report on one.
func (f *family) deploying() bool {
	return slices.ContainsFunc(f.living, func(m *member) bool { return m.isEngine() || isShim(m.Name) })
}
