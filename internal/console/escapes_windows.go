package console

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes turns on the console's handling of escape sequences, which is off in some hosts.
func enableEscapes(w io.Writer) bool {
	file, ok := w.(*os.File)
	var mode uint32
	return ok && windows.GetConsoleMode(windows.Handle(file.Fd()), &mode) == nil &&
		windows.SetConsoleMode(windows.Handle(file.Fd()), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
