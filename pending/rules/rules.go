// Package rules holds, as data, the ways to find a resource's ID from its inputs.
package rules

// Set is the built-in rules and the user's.
type Set struct{}

// Load returns the built-in rules, overridden by those in files.
func Load(_ ...string) (*Set, error) { return &Set{}, nil }
