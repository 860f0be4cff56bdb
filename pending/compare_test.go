package pending

import (
	"testing"

	"stateguard/pending/props"
)

func TestHowLiveValuesStandToInputs(t *testing.T) {
	for _, c := range []struct {
		want, have string
		is         relation
	}{
		{`"East US"`, `"eastus"`, same},
		{`"a.test"`, `"a.test."`, same},
		{`"main"`, `"arn:aws:ecs:eu:1:cluster/main"`, same},
		{`"ain"`, `"arn:aws:ecs:eu:1:cluster/main"`, differs},
		{`"8.0"`, `"8.0.35"`, same},
		{`"8.0"`, `"8.01"`, differs},
		{`512`, `"512"`, same},
		{`"0.5"`, `"500m"`, same},
		{`"1Gi"`, `"1G"`, differs},
		{`"10.0.0.0/16"`, `"10.1.0.0/16"`, differs},
		{`"{\"Action\": [\"a\"], \"Effect\": \"Allow\"}"`, `"{\"Effect\":\"Allow\",\"Action\":\"a\",\"Sid\":\"\"}"`, same},
		{`"{\"Effect\": \"Allow\"}"`, `"{\"Effect\":\"Deny\"}"`, differs},
		{`"#!/bin/sh"`, `"da39a3ee5e6b4b0d3255bfef95601890afd80709"`, unread},
		{`"password"`, `null`, unread},
		{`true`, `false`, unread},
		{`false`, `true`, differs},
		{`false`, `null`, same},
		{`["b", "a"]`, `["a", "b", "c"]`, same},
		{`["d"]`, `["a"]`, differs},
		{`{"port": 80}`, `[{"port": 80, "id": "x"}]`, same},
		{`[{"port": 80}, {"port": 443}]`, `[{"port": 443}, {"port": 8080}]`, differs},
		{`{"mode": "a", "__defaults": ["mode"]}`, `{"mode": "b"}`, same},
	} {
		want, _ := props.FromState(c.want, nil)
		have, _ := props.FromState(c.have, nil)
		if got := relate(want, have); got != c.is {
			t.Errorf("%s against %s is %d, want %d", c.want, c.have, got, c.is)
		}
	}
}

func TestCreationTimes(t *testing.T) {
	for _, text := range []string{
		"2024-08-08T16:43:16Z", "2024-08-08T09:43:16.5-07:00", "2024-08-08 16:43:16.155 +0000 UTC", "2024-08-08T16:43:16.000+0000", "1723135396", "1723135396155",
	} {
		if got := parseTime(text).Unix(); got != 1723135396 {
			t.Errorf("%s is %d", text, got)
		}
	}
	for _, text := range []string{"2024-08-08", "2024-08-08T16:43:16", "0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "true"} {
		if got := creationTime(props.Object(map[string]props.Value{"createdAt": props.String(text)}), ""); !got.IsZero() {
			t.Errorf("%s gives no instant, but was read as %s", text, got)
		}
	}
}
