package supervise

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"stateguard/internal/keeper"
	"stateguard/internal/proc"
	"stateguard/locks"
)

// A story is a made-up run, told one scan at a time. Its PIDs are too high for any real process.
type story struct {
	*family
	now       time.Time
	processes []proc.Process
	details   map[int]proc.Details
}

const firstPID = 1 << 30

var us = identity{"ci", "runner"}

func newStory() *story {
	s := &story{family: newFamily(), now: time.Unix(1_800_000_000, 1), details: map[int]proc.Details{}}
	s.describe = func(id proc.ID) proc.Details { return s.details[id.PID] }
	s.executableOf = func(id proc.ID) string { return s.details[id.PID].Executable }
	return s
}

func (s *story) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.update(s.processes, s.now)
}

func (s *story) start(parent *member, commandLine string) *member {
	args := strings.Fields(commandLine)
	program := args[0]
	if program == "/bin/sh" {
		program = args[1]
	}
	p := proc.Process{ID: proc.ID{PID: firstPID + len(s.details)}, Name: path.Base(program), Started: s.now}
	if parent != nil {
		p.Parent = parent.PID
	}
	s.details[p.PID] = proc.Details{Executable: args[0], Args: args, Env: []string{"A=b"}}
	s.processes = append(s.processes, p)
	s.pass(time.Second)
	return s.latest[p.PID]
}

func (s *story) end(m *member) {
	s.processes = slices.DeleteFunc(s.processes, func(p proc.Process) bool { return p.PID == m.PID })
	s.pass(time.Second)
}

func (s *story) expect(t *testing.T, what string, matches func(*member) bool, want ...*member) {
	t.Helper()
	names := func(members []*member) (lines []string) {
		for _, m := range members {
			lines = append(lines, strings.Join(s.details[m.PID].Args, " "))
		}
		return lines
	}
	if diff := cmp.Diff(names(want), names(s.where(matches))); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOnlyTheRealEngineBehindAVersionManagerCounts(t *testing.T) {
	s := newStory()
	manager := s.start(nil, "/bin/sh /shims/terraform apply")
	subshell := s.start(manager, "/bin/sh /shims/terraform apply")
	s.expect(t, "engines before the real one", (*member).isEngine, manager)
	engine := s.start(subshell, "/versions/terraform apply")
	fork := s.start(engine, "/versions/terraform apply")
	s.expect(t, "engines", (*member).isEngine, engine)

	s.end(fork)
	nested := s.start(s.start(engine, "/bin/sh -c provision"), "/versions/terraform apply")
	s.expect(t, "engines once a provisioner starts another", (*member).isEngine, engine, nested)
}

func TestAScriptWithAnEnginesNameMayAddArguments(t *testing.T) {
	s := newStory()
	engine := s.start(s.start(nil, "/bin/sh ./terraform apply"), "/usr/bin/tofu apply -no-color")
	s.expect(t, "engines", (*member).isEngine, engine)
}

func TestADeadEngineStrandsItsPluginsButNoDaemon(t *testing.T) {
	s := newStory()
	host := s.start(nil, "/bin/sh pulumi-resources.sh")
	s.start(host, "pulumi-resource-debugged")
	engine := s.start(host, "pulumi up")
	bridge := s.start(engine, "pulumi-resource-terraform-provider")
	provider := s.start(bridge, "terraform-provider-aws")
	script := s.start(bridge, "/bin/sh start-tunnel")
	s.start(script, "ssh -N bastion")
	s.end(script)
	stranded := func(m *member) bool { return m.stranded }
	s.expect(t, "stranded while the engine runs", stranded)
	s.end(engine)
	s.expect(t, "stranded after it", stranded, bridge, provider)
}

func TestAPulumiLockIsOursByHostPIDAndTime(t *testing.T) {
	s := newStory()
	engine := s.start(nil, "pulumi up")
	ours := locks.Lock{Host: us.host, PID: engine.PID, Since: s.now}
	s.end(engine)
	for name, change := range map[string]func(*locks.Lock){
		"ours":                  func(*locks.Lock) {},
		"another host":          func(l *locks.Lock) { l.Host = "other" },
		"another PID":           func(l *locks.Lock) { l.PID++ },
		"before the engine":     func(l *locks.Lock) { l.Since = engine.Started.Add(-time.Second) },
		"after the engine":      func(l *locks.Lock) { l.Since = s.now.Add(time.Second) },
		"a lease of stateguard": func(l *locks.Lock) { l.Lease = time.Minute },
	} {
		lock := ours
		change(&lock)
		if got := s.holderOf(lock, us, nil, s.now) != nil; got != (name == "ours") {
			t.Errorf("%s: claimed is %t", name, got)
		}
	}
}

func TestATerraformLockIsOursOnlyIfOurEngineGotPastIt(t *testing.T) {
	// Steps: look at the lock, see another lock, start a child, let it end, let time pass, and end the engine in some way.
	for _, c := range []struct {
		name, args, steps string
		ours              bool
	}{
		{"killed in a create", "apply", "look provider vanish", true},
		{"killed in a provisioner", "apply", "look provisioner vanish", true},
		{"killed at its prompt", "apply", "look kill", true},
		{"killed before the first look", "apply", "kill look", true},
		{"gone after a long silence", "apply", "look linger vanish", true},
		{"killed after it had waited", "apply -lock-timeout=1h", "provider look kill", true},
		{"failed on a rival's lock", "apply", "look vanish", false},
		{"failed after a credential helper", "apply", "provisioner look done fail", false},
		{"killed while waiting for a rival", "apply -lock-timeout=1h", "provisioner look done look linger kill", false},
		{"a waiting rival came next", "apply", "other provider look kill", false},
		{"a waiting rival came next, unseen", "apply", "provider vanish-whole look", false},
		{"finished", "apply", "look provider succeed", false},
	} {
		s := newStory()
		engine := s.start(nil, "terraform "+c.args)
		lock := locks.Lock{ID: "a", User: us.user, Host: us.host, Since: s.now}
		var made *claim
		var child *member
		for step := range strings.FieldsSeq(c.steps) {
			switch step {
			case "look":
				s.pass(time.Second)
				if holder := s.holderOf(lock, us, []*member{engine}, s.now); holder != nil {
					made = &claim{lock: lock, holder: holder}
				}
			case "other":
				s.holderOf(locks.Lock{ID: "b", User: us.user, Host: us.host, Since: s.now}, us, []*member{engine}, s.now)
			case "provider":
				child = s.start(engine, "terraform-provider-aws")
			case "provisioner":
				child = s.start(engine, "/bin/sh -c")
			case "done":
				s.end(child)
			case "linger":
				s.pass(time.Minute)
			case "vanish-whole":
				s.end(child)
				s.end(engine)
			default:
				engine.exit = map[string]*keeper.Exit{"kill": {Code: 137, Killed: true}, "fail": {Code: 1}, "succeed": {}}[step]
				s.end(engine)
			}
		}
		if got := made != nil && made.stands(); got != c.ours {
			t.Errorf("%s: claimed is %t, want %t", c.name, got, c.ours)
		}
	}
}
