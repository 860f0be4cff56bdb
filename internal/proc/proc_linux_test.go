package proc

import (
	"strings"
	"testing"
)

func FuzzParseStat(f *testing.F) {
	for _, name := range []string{"pulumi", "a) Z 1 1 (b", "", "two words\n"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		parseStat(name)
		p, running := parseStat("7 (" + name + ") S 5 6 " + strings.Repeat("0 ", 16) + "1234 0 0\n")
		if want := (Process{ID: ID{Birth: 1234}, Parent: 5, Group: 6, Name: name}); p != want || !running {
			t.Errorf("got %+v, running %t; want %+v", p, running, want)
		}
	})
}
