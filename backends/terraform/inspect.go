package terraform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stateguard/backends"
	"stateguard/internal/text"
	"stateguard/locks"
)

const (
	erroredFile = "errored.tfstate"
	// copiesRead bounds the search for a valid earlier version.
	copiesRead = 5
	// addressesShown bounds a list of resources in a message.
	addressesShown = 8
)

// Inspect implements [backends.Stack].
func (s *Stack) Inspect(ctx context.Context, seen backends.Observation) ([]backends.Damage, error) {
	if s.broken != nil {
		return nil, s.broken
	}
	if slices.ContainsFunc(seen.Locks, func(lock locks.Lock) bool { return lock.Known.Verdict == locks.Live }) {
		return nil, nil // A local run rewrites its state in place, so half a state is normal.
	}
	var stored *state
	if seen.State.Key != "" {
		var err error
		if stored, err = readState(ctx, s.store, seen.State, s.table != nil); err != nil {
			return nil, err
		}
	}
	content, contentErr := s.inspectContent(ctx, stored)
	digest, digestErr := s.inspectDigest(ctx, seen.State, stored)
	errored, erroredErr := s.inspectErrored(ctx, stored)
	return slices.Concat(content, digest, errored), errors.Join(contentErr, digestErr, erroredErr)
}

func (s *Stack) inspectContent(ctx context.Context, stored *state) ([]backends.Damage, error) {
	if stored == nil || stored.fault == "" {
		return nil, nil
	}
	earlier, err := s.earlierCopy(ctx)
	if err != nil {
		return nil, err
	}
	// On Azure and on disk, locking a state that does not exist yet creates it empty.
	if place := scheme(s.store); stored.fault == faultEmpty && earlier == "" && (place == "azblob" || place == "file") {
		return nil, nil
	}
	remedy := "put back a copy of your own, or import the resources again; the backend shows no valid earlier version"
	if earlier != "" {
		remedy = "put back " + earlier + ", and import whatever was created after it"
	}
	return []backends.Damage{{Kind: stored.fault, Reason: "the state " + stored.problem, Remedy: remedy}}, nil
}

// earlierCopy describes the newest valid copy of the state, if there is one that the credentials may see.
func (s *Stack) earlierCopy(ctx context.Context) (string, error) {
	copies, err := s.store.Revisions(ctx, s.key)
	if scheme(s.store) == "file" {
		copies = make([]backends.Object, 1)
		copies[0], err = s.store.Stat(ctx, s.key+".backup")
	}
	for i := 0; err == nil && i < min(len(copies), copiesRead); i++ {
		var earlier *state
		if earlier, err = readState(ctx, s.store, copies[i], false); err != nil || earlier.fault != "" {
			continue
		}
		name := filepath.Base(copies[i].Key)
		if copies[i].Revision != "" {
			name = "its version " + copies[i].Revision
		}
		return fmt.Sprintf("%s (%s, written %s)", name, earlier.outline(), copies[i].Modified.UTC().Format("2006-01-02 15:04 MST")), nil
	}
	if errors.Is(err, backends.ErrDenied) || errors.Is(err, backends.ErrNotFound) {
		return "", nil
	}
	return "", err
}

func (s *state) outline() string {
	if s.encrypted {
		return fmt.Sprintf("serial %d, encrypted", s.serial)
	}
	return fmt.Sprintf("serial %d, %s", s.serial, text.Count(len(s.instances), "resource"))
}

// inspectErrored reports the state that an apply saved beside its code when it could not store it.
func (s *Stack) inspectErrored(ctx context.Context, stored *state) ([]backends.Damage, error) {
	if s.dir == "" {
		return nil, nil
	}
	folder, err := backends.OpenLocal(s.dir)
	if err != nil {
		return nil, err
	}
	object, err := folder.Stat(ctx, erroredFile)
	if errors.Is(err, backends.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	errored, err := readState(ctx, folder, object, false)
	if err != nil {
		return nil, err
	}
	if stored == nil || stored.fault != "" {
		stored = &state{}
	}
	comparison, remedy, pushable := compareErrored(errored, stored)
	damage := backends.Damage{
		Kind: "errored-state", Remedy: remedy,
		Reason: "an apply could not store its state, and left " + filepath.Join(s.dir, erroredFile) + ", which " + comparison,
	}
	if pushable {
		damage.Commands = [][]string{{program(s.dir), "-chdir=" + s.dir, "state", "push", erroredFile}}
	}
	return []backends.Damage{damage}, nil
}

// compareErrored calls a push safe only if it would forget nothing. Serials alone cannot show that,
// because a failed write raises them too.
func compareErrored(errored, stored *state) (comparison, remedy string, pushable bool) {
	switch {
	case errored.fault != "":
		return errored.problem, "see whether it names resources that the stored state lacks, and then delete it", false
	case stored.lineage != "" && errored.lineage != stored.lineage:
		return "has another lineage than the stored state", "check which workspace it belongs to", false
	case errored.encrypted || stored.encrypted:
		return fmt.Sprintf("has serial %d against the stored %d; encryption hides the rest", errored.serial, stored.serial),
			"decrypt and compare the two; `state push` takes only plain text", false
	}
	comparison = fmt.Sprintf("has serial %d against the stored %d", errored.serial, stored.serial)
	onlyErrored, onlyStored := errored.missingFrom(stored), stored.missingFrom(errored)
	if len(onlyErrored) > 0 {
		comparison += "; it alone records " + listAddresses(onlyErrored)
	}
	if len(onlyStored) > 0 {
		comparison += "; the stored state alone records " + listAddresses(onlyStored)
	}
	newer := errored.serial > stored.serial || stored.lineage == ""
	switch {
	case newer && len(onlyStored) == 0:
		return comparison, "push it before the next apply, and then delete it", true
	case newer:
		return comparison, "push it only if that apply destroyed what the stored state alone records; else import what it alone records", false
	case len(onlyErrored) > 0:
		return comparison, "import what it alone records, if that still exists, and then delete it", false
	}
	return comparison, "delete it: the stored state has every resource in it", false
}

func listAddresses(addresses []string) string {
	if len(addresses) <= addressesShown {
		return strings.Join(addresses, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(addresses[:addressesShown], ", "), len(addresses)-addressesShown)
}

// program tells by the dependency lock file which of the two tools a directory is run with.
func program(dir string) string {
	if pins, err := os.ReadFile(filepath.Join(dir, ".terraform.lock.hcl")); err == nil && strings.Contains(string(pins), "tofu init") {
		return "tofu"
	}
	return "terraform"
}
