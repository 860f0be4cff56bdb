package text

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPrintable(t *testing.T) {
	for in, want := range map[string]string{
		"café 東京":               "café 東京",
		" ::error::x ##[group]": ` \x3a:error::x #\x23[group]`,
		"a\x1b[2Jb\r\n":         `a\x1b[2Jb\r\n`,
		"left\u202eright\x9b":   `left\u202eright\ufffd`,
	} {
		if got := Printable(in); got != want {
			t.Errorf("Printable(%q) = %s, want %s", in, got, want)
		}
	}
}

func TestAShellReadsBackTheArguments(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for POSIX shells")
	}
	args := []string{"plain", "", "two words", "it's", `"$(id)"`, "`id`", "a$b;c&d", "*", "~", "=x", "#", "##[x]", "line\nbreak\x1b[0m'!\\", "é\xff1"}
	out, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+Command(args...)).Output()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(append(args, ""), strings.Split(string(out), "\x00")); diff != "" {
		t.Error(diff)
	}
	if line := Command(args...); line != Printable(line) {
		t.Errorf("%q is not safe to print", line)
	}
}
