package locks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"stateguard/internal/text"
)

// A pod holds the fields of a Kubernetes pod that tell whether it can still hold a lock.
type pod struct {
	Metadata struct {
		Name    string    `json:"name"`
		Created time.Time `json:"creationTimestamp"`
	} `json:"metadata"`
	Spec struct {
		Hostname string `json:"hostname"`
	} `json:"spec"`
	Status struct {
		Phase      string      `json:"phase"`
		Containers []container `json:"containerStatuses"`
		Init       []container `json:"initContainerStatuses"`
		Ephemeral  []container `json:"ephemeralContainerStatuses"`
	} `json:"status"`
}

type container struct {
	State struct {
		Running *struct {
			Started time.Time `json:"startedAt"`
		} `json:"running"`
	} `json:"state"`
	Restarts int `json:"restartCount"`
}

// hasHostname follows the kubelet, which cuts a long name to one DNS label.
func (p pod) hasHostname(host string) bool {
	const label = 63
	name := p.Metadata.Name
	return host == p.Spec.Hostname || host == name || host == strings.TrimRight(name[:min(len(name), label)], "-.")
}

// judgePod goes by start times, never by the name alone. A pod that still runs proves nothing: its deployment may have crashed.
func judgePod(lock Lock, namespace string, p pod) Judgement {
	name := "the pod " + namespace + "/" + p.Metadata.Name
	taken := lock.Since.Add(clockSlack)
	containers := slices.Concat(p.Status.Containers, p.Status.Init, p.Status.Ephemeral)
	mayHold := func(c container) bool { return c.State.Running != nil && !c.State.Running.Started.After(taken) }
	restarted := func(c container) bool {
		return c.Restarts > 0 && c.State.Running != nil && c.State.Running.Started.After(taken)
	}
	switch {
	case p.Metadata.Created.After(taken):
		return Judgement{Verdict: Dead, Reason: fmt.Sprintf("%s is a new one of that name, created %s after the lock",
			name, text.Age(p.Metadata.Created.Sub(lock.Since)))}
	case p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed":
		return Judgement{Verdict: Dead, Reason: name + " has ended"}
	case slices.ContainsFunc(containers, restarted) && !slices.ContainsFunc(containers, mayHold):
		return Judgement{Verdict: Dead, Reason: name + " was restarted since, and none of its containers is as old as the lock"}
	}
	return Judgement{Reason: name + " is still there, and its process cannot be checked"}
}
