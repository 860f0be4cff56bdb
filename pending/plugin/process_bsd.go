//go:build unix && !linux

package plugin

import "syscall"

// dieWithParent has no equivalent here. Pulumi's providers exit once the engine's address stops answering.
func dieWithParent(*syscall.SysProcAttr) {}
