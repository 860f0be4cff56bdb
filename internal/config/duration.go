package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	maxDays = 36500
)

// A Duration is a length of time that may also be written in days, as a flag or in a config file.
type Duration time.Duration

// Set implements [flag.Value].
func (d *Duration) Set(value string) error {
	parsed, err := time.ParseDuration(value)
	if count, inDays := strings.CutSuffix(value, "d"); inDays {
		var days uint64
		if days, err = strconv.ParseUint(count, 10, 32); days > maxDays {
			return fmt.Errorf("%q is longer than a century", value)
		}
		parsed = time.Duration(days) * day
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration; write one such as 30s, 10m, 12h or 7d", value)
	}
	*d = Duration(parsed)
	return nil
}

// String is empty for zero, so that help shows no default.
func (d *Duration) String() string {
	switch value := time.Duration(*d); {
	case value == 0:
		return ""
	case value%day == 0:
		return fmt.Sprintf("%dd", value/day)
	case value%time.Hour == 0:
		return fmt.Sprintf("%dh", value/time.Hour)
	case value%time.Minute == 0:
		return fmt.Sprintf("%dm", value/time.Minute)
	default:
		return value.String()
	}
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error { return d.Set(string(text)) }
