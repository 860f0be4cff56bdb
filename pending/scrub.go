package pending

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stateguard/pending/props"
)

// scrubber removes property values from text that will be shown.
type scrubber struct{ secrets, values []string }

// shortText is the length below which a text turns up inside ordinary words by chance.
const shortText = 4

func (s *scrubber) learn(values ...props.Value) {
	for _, v := range values {
		for _, secret := range v.Without("tagsAll").Secrets() { // AWS marks it secret whatever it holds.
			s.secrets = append(s.secrets, secret)
			if len(secret) >= shortText {
				quoted := strconv.Quote(secret)
				s.secrets = append(s.secrets, quoted[1:len(quoted)-1], url.QueryEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret)))
			}
		}
		for _, value := range v.Strings() {
			if len(value) >= shortText {
				s.values = append(s.values, value)
			}
		}
	}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	slices.SortFunc(s.secrets, longestFirst)
	slices.SortFunc(s.values, longestFirst)
	s.secrets, s.values = slices.Compact(s.secrets), slices.Compact(s.values)
}

func (s *scrubber) withoutSecrets(text string) string {
	for _, secret := range s.secrets {
		if len(secret) >= shortText {
			text = strings.ReplaceAll(text, secret, "[secret]")
		} else {
			text = replaceWord(text, secret, "[secret]")
		}
	}
	return text
}

// providerText makes one short line of a provider's message.
func (s *scrubber) providerText(text string) string {
	const longest = 500
	text = s.withoutSecrets(text)
	for _, value := range s.values {
		text = replaceWord(text, value, "[value]")
	}
	text = regexp.MustCompile(`://[^/\s]*@`).ReplaceAllString(text, "://")
	text = regexp.MustCompile(`(://[^\s?"]*)\?[^\s"]*`).ReplaceAllString(text, "$1")
	text = strings.TrimRight(strings.Join(strings.Fields(text), " "), ": ")
	if len(text) > longest { // The cause comes last.
		text = strings.ToValidUTF8(text[:longest/3]+" … "+text[len(text)-2*longest/3:], "")
	}
	return text
}

// replaceWord replaces word wherever no letter or digit adjoins it.
func replaceWord(text, word, with string) string {
	var out strings.Builder
	done := 0
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if start > 0 && isAlphanumeric(text[start-1]) || end < len(text) && isAlphanumeric(text[end]) {
			from = start + 1
			continue
		}
		out.WriteString(text[done:start] + with)
		from, done = end, end
	}
	return out.String() + text[done:]
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
