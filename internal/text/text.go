// Package text turns saved files into UTF-8, and keeps other people's strings inert in terminals and shells.
package text

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8 with no byte order mark. It reads UTF-8, and UTF-16 that has a mark.
// The result may be data itself.
func Decode(data []byte) ([]byte, error) {
	// Decoding copies, and text that opens with a brace, as a large state does, has no mark to decode by.
	if bytes.HasPrefix(data, []byte("{")) {
		return data, nil
	}
	decoded, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	return decoded, err
}

const logCommand = "##["

func isHidden(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }

// Printable spells out the control and direction characters in s, so that a terminal shows them and obeys none.
// It also spells out what would make a line of a CI log a command to the runner.
func Printable(s string) string {
	if strings.HasPrefix(strings.TrimSpace(s), "::") {
		s = strings.Replace(s, ":", `\x3a`, 1)
	}
	if s = strings.ReplaceAll(s, logCommand, `#\x23[`); !strings.ContainsFunc(s, isHidden) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if isHidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isSpecial(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_@%+=:,./-", r)
}

// Command joins args into one line that bash and zsh read back as exactly those arguments.
func Command(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = shellWord(arg)
	}
	return strings.Join(words, " ")
}

func shellWord(arg string) string {
	if arg != "" && arg[0] != '=' && !strings.ContainsFunc(arg, isSpecial) {
		return arg
	}
	if !strings.ContainsFunc(arg, isHidden) && !strings.Contains(arg, logCommand) {
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	var out strings.Builder
	for _, b := range []byte(arg) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' || b == '!' || b == '#' {
			fmt.Fprintf(&out, `\x%02x`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}

// Age rounds d to the one unit that a reader cares about: "45s", "12m", "5h" or "3d".
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

// Count returns "1 stack" or "2 stacks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
