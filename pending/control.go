package pending

import (
	"context"
	"errors"
	"slices"
	"strings"

	"stateguard/checkpoint"
)

// maxControls is how many recorded resources are tried. Any one of them may have been deleted by hand.
const maxControls = 3

var errNoControl = errors.New("nothing to check against")

// control shows that the provider sees the account or cluster that the stack lives in. It returns the
// evidence, or errNoControl if the state holds nothing that could show it.
func (s *session) control(ctx context.Context) (string, error) {
	return s.controls.get("", func() (string, error) {
		for name, def := range s.scope {
			if def.Identity {
				if f, _ := s.fact(ctx, name); f.confirmed {
					return "the " + name + " is the one in the state", nil
				}
			}
		}
		failure := errNoControl
		for _, known := range s.controlResources() {
			problem := s.tryControl(ctx, *known)
			if problem == "" {
				return "the same provider can read " + label(*known), nil
			}
			failure = plainErrorf("this may be another account or cluster: the recorded %s %s", label(*known), problem)
		}
		return "", failure
	})
}

func (s *session) tryControl(ctx context.Context, of checkpoint.Resource) (problem string) {
	known, live, err := s.refresh(ctx, of)
	switch {
	case err != nil:
		var private scrubber
		private.learn(known.Inputs, known.Outputs, s.instance.Config)
		return "cannot be read: " + private.providerText(err.Error())
	case live == nil:
		return "is not there"
	case distinct(Fingerprint(of), liveFingerprint(live.Outputs)):
		return "is there only by name"
	}
	return ""
}

// controlResources picks resources that must exist. Those with a fingerprint are preferred to all others,
// since a twin cannot pass for them; among equals, those that need no key.
func (s *session) controlResources() []*checkpoint.Resource {
	var marked, unmarked [2][]*checkpoint.Resource
	for _, peer := range s.peers {
		if peer.External || peer.Delete || peer.PendingReplacement || s.recorded.inFlight[peer.URN] {
			continue
		}
		if kind, err := s.Rules.Kind(peer.Type); err != nil || kind.Rule.Logical || kind.Rule.Opaque {
			continue
		}
		group, secret := &unmarked, 0
		if Fingerprint(*peer) != "" {
			group = &marked
		}
		if strings.Contains(peer.JSON(), `"ciphertext"`) {
			secret = 1
		}
		if group[secret] = append(group[secret], peer); len(marked[0]) == maxControls {
			break
		}
	}
	chosen := slices.Concat(marked[0], marked[1])
	if len(chosen) == 0 {
		chosen = slices.Concat(unmarked[0], unmarked[1])
	}
	return chosen[:min(len(chosen), maxControls)]
}

// vouchForAbsence returns why "not found" can be believed for an entry whose routes used the given facts.
func (s *session) vouchForAbsence(ctx context.Context, e *entry, facts []string) (string, error) {
	const advice = "repair from the stack's project directory, with the deployment's credentials"
	trusted := s.ProjectDir != "" || s.Supervised
	for _, name := range slices.Concat(s.ambientFacts(e.inputs), facts) {
		def := s.scope[name]
		if f, _ := s.fact(ctx, name); !trusted && def.Recorded != "" && !def.Identity && !f.pinned && !f.confirmed {
			return "", plainErrorf("nothing in the state confirms the %s; %s", name, advice)
		}
	}
	evidence, err := s.control(ctx)
	switch {
	case !errors.Is(err, errNoControl):
		return evidence, err
	case s.witnessed.Load():
		return "the same provider finds another pending create by its generated name", nil
	case s.Supervised:
		return "the credentials are the deployment's own", nil
	case trusted:
		return "the stack has nothing to check the account against, but this is its project directory", nil
	}
	return "", plainErrorf("nothing in the state confirms the account or cluster; %s", advice)
}
