//go:build !windows

package console

import "io"

func enableEscapes(io.Writer) bool { return true }
