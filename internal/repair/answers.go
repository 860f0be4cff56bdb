package repair

import (
	"fmt"
	"strings"

	"stateguard/checkpoint"
	"stateguard/pending"
)

// An entry is a pending entry, as an operator can name it.
type entry struct{ key, urn string }

func entriesOf(doc *checkpoint.Document) []entry {
	entries := make([]entry, len(doc.Pending))
	for i, op := range doc.Pending {
		entries[i] = entry{op.Key, op.Resource.URN}
	}
	return entries
}

// checkAnswers refuses answers for a stack that has no entry that they could settle.
func (t *task) checkAnswers(found findings) error {
	if len(found.Pending) > 0 {
		return nil // The row says why they stay.
	}
	_, err := resolveAnswers(t.Policy, nil)
	return err
}

// resolveAnswers matches --adopt and --drop to entries, each by its key. Since URNs and IDs
// may both hold "=", the entries decide where an --adopt is split.
func resolveAnswers(policy Policy, entries []entry) ([]pending.Answer, error) {
	if len(policy.Adopt)+len(policy.Drop) == 0 {
		return nil, nil
	}
	keysByName := map[string][]string{}
	for _, e := range entries {
		keysByName[e.key] = append(keysByName[e.key], e.key)
		keysByName[e.urn] = append(keysByName[e.urn], e.key)
	}
	var answers []pending.Answer
	answered := map[string]bool{}
	add := func(flag, value, name string, answer pending.Answer) error {
		switch keys := keysByName[name]; {
		case len(keys) == 0 || name == "":
			return fmt.Errorf("%s %s names no pending entry of this stack; `stateguard scan --json` lists their URNs and keys", flag, value)
		case len(keys) > 1:
			return fmt.Errorf("%s: %d entries share that URN; give one of their keys: %s", flag, len(keys), strings.Join(keys, ", "))
		case answered[keys[0]]:
			return fmt.Errorf("%s has more than one --adopt or --drop; give one", name)
		case !answer.Drop && answer.ID == "":
			return fmt.Errorf("--adopt %s has no ID; write --adopt URN=ID", value)
		default:
			answer.Target, answered[keys[0]] = keys[0], true
			answers = append(answers, answer)
			return nil
		}
	}
	for _, value := range policy.Adopt {
		name := value
		for keysByName[name] == nil && strings.Contains(name, "=") {
			name = name[:strings.LastIndexByte(name, '=')]
		}
		if err := add("--adopt", value, name, pending.Answer{ID: strings.TrimPrefix(value[len(name):], "=")}); err != nil {
			return nil, err
		}
	}
	for _, value := range policy.Drop {
		if err := add("--drop", value, value, pending.Answer{Drop: true}); err != nil {
			return nil, err
		}
	}
	return answers, nil
}
