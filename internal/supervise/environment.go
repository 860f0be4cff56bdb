package supervise

import (
	"maps"
	"os"
	"strings"
	"sync"
)

// An environment lends this process the variables of an engine. A program can hand its engine a backend and
// credentials of its own, and the cloud SDKs and Pulumi's packages read those from the process alone.
// Work that needs the same variables runs side by side; other work waits.
type environment struct {
	mutex     sync.Mutex
	free      *sync.Cond
	own, lent map[string]string
	borrowers int
}

func newEnvironment() *environment {
	e := &environment{own: variables(os.Environ())}
	e.free, e.lent = sync.NewCond(&e.mutex), e.own
	return e
}

// variables leaves out those that differ from one process to the next, and mean nothing to a deployment.
func variables(env []string) map[string]string {
	byName := make(map[string]string, len(env))
	for _, pair := range env {
		switch name, value, _ := strings.Cut(pair, "="); name {
		case "", "_", "PWD", "OLDPWD", "SHLVL", shimVariable:
		default:
			byName[name] = value
		}
	}
	return byName
}

// with runs work while the process has env.
func (e *environment) with(env []string, work func()) {
	wanted := variables(env)
	e.mutex.Lock()
	for e.borrowers > 0 && !maps.Equal(e.lent, wanted) {
		e.free.Wait()
	}
	e.borrowers++
	e.set(wanted)
	e.mutex.Unlock()

	defer func() {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		if e.borrowers--; e.borrowers == 0 {
			e.set(e.own)
			e.free.Broadcast()
		}
	}()
	work()
}

func (e *environment) set(wanted map[string]string) {
	for name := range e.lent {
		if _, kept := wanted[name]; !kept {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range wanted {
		if current, present := e.lent[name]; !present || current != value {
			_ = os.Setenv(name, value)
		}
	}
	e.lent = wanted
}
