// Package startup keeps the packages that Pulumi links from querying the terminal while they initialise.
//
// One of them asks for the background colour, which swallows typed-ahead input and hangs for five seconds
// on a terminal that does not answer. It does not ask a dumb terminal. Go initialises the first ready package
// by import path, so this one, which needs only syscall, runs before anything that needs os.
package startup

import "syscall"

var terminal, terminalWasSet = syscall.Getenv("TERM")

func init() { //nolint:gochecknoinits // It has to run before other packages' init.
	_ = syscall.Setenv("TERM", "dumb")
}

// Done puts the environment back. Call it before anything reads TERM or starts a process.
func Done() {
	if terminalWasSet {
		_ = syscall.Setenv("TERM", terminal)
	} else {
		_ = syscall.Unsetenv("TERM")
	}
}
