//go:build !linux && !darwin && !windows

package backends

// onLocalDisk cannot tell here, so it claims nothing.
func onLocalDisk(string) bool { return false }
