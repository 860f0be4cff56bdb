//go:build !linux

package keeper

// Only Linux has a relay for /dev/tty.
type relay struct{}

func (*relay) start() {}

func (*relay) close() {}
