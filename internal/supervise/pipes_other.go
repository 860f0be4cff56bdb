//go:build !linux

package supervise

// holdPipes does nothing, since only Linux can open the other end of a pipe.
func holdPipes() (release func()) { return func() {} }
