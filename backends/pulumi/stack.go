package pulumi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"stateguard/backends"
	"stateguard/checkpoint"
)

// copiesPerFolder bounds how many history entries and backups are read in search of a valid one.
const copiesPerFolder = 5

// A Stack is one stack of a [Backend]. It implements [backends.CheckpointStack].
type Stack struct {
	backend *Backend
	name    string
	// listed is what the backend's listing showed, if that is how the stack was found.
	listed *listing
}

var _ backends.CheckpointStack = (*Stack)(nil)

type listing struct {
	variants, sidecars []backends.Object
	locked             bool
}

func (l *listing) add(file backends.Object, suffix string) {
	switch suffix {
	case "":
		l.variants = append(l.variants, file)
	case sidecarSuffix:
		l.sidecars = append(l.sidecars, file)
	}
}

// observation picks the variant as Pulumi does: the newest, and of equals the last listed.
func (l *listing) observation() backends.Observation {
	var seen backends.Observation
	for _, variant := range l.variants {
		if !variant.Modified.Before(seen.State.Modified) {
			seen.State = variant
		}
	}
	for _, variant := range l.variants {
		if variant.Key != seen.State.Key {
			seen.Shadowed = append(seen.Shadowed, variant)
		}
	}
	for _, sidecar := range l.sidecars {
		if sidecar.Key == seen.State.Key+sidecarSuffix {
			seen.Sidecar = sidecar
		}
	}
	return seen
}

// Info implements [backends.Stack].
func (s *Stack) Info() backends.Info {
	return backends.Info{Name: s.name, Tool: "pulumi", Backend: s.backend.url, LocalDisk: s.Store().OnThisMachine()}
}

// Store implements [backends.CheckpointStack].
func (s *Stack) Store() backends.Store { return s.backend.store }

// StateKey implements [backends.CheckpointStack].
func (s *Stack) StateKey() string { return stacksFolder + s.name + ".json" }

// Glance implements [backends.Stack].
func (s *Stack) Glance(ctx context.Context) (backends.Observation, error) {
	if s.listed == nil || s.listed.locked {
		return s.Observe(ctx)
	}
	return s.listed.observation(), nil
}

// Observe implements [backends.Stack].
func (s *Stack) Observe(ctx context.Context) (backends.Observation, error) {
	held, err := s.readLocks(ctx)
	if err != nil {
		return backends.Observation{}, err
	}
	found, err := s.list(ctx)
	if err != nil {
		return backends.Observation{}, err
	}
	seen := found.observation()
	seen.Locks = held
	seen.Now, err = s.Store().Now(ctx)
	return seen, err
}

// Exists reports whether the stack has a checkpoint, a lock or a history.
func (s *Stack) Exists(ctx context.Context) (bool, error) {
	found, err := s.list(ctx)
	if err != nil || len(found.variants) > 0 {
		return err == nil, err
	}
	if held, err := s.readLocks(ctx); err != nil || len(held) > 0 {
		return err == nil, err
	}
	return s.Existed(ctx)
}

func (s *Stack) list(ctx context.Context) (listing, error) {
	var found listing
	files, err := s.stateFiles(ctx, "", sidecarSuffix)
	for _, file := range files {
		_, suffix, _ := splitStateKey(file.Key)
		found.add(file, suffix)
	}
	return found, err
}

// stateFiles returns the checkpoint's variants that have one of the suffixes, in Pulumi's order.
func (s *Stack) stateFiles(ctx context.Context, suffixes ...string) ([]backends.Object, error) {
	var keys []string
	for _, compression := range []checkpoint.Compression{checkpoint.Plain, checkpoint.Gzip, checkpoint.Zstd} {
		for _, suffix := range suffixes {
			keys = append(keys, s.StateKey()+string(compression)+suffix)
		}
	}
	if !s.inFolder() {
		folder, prefix := path.Split(s.StateKey())
		files, _, err := s.Store().Children(ctx, folder, prefix)
		return slices.DeleteFunc(files, func(file backends.Object) bool { return !slices.Contains(keys, file.Key) }), err
	}
	// A bucket lists by prefix in one request, but a folder would be read whole for every stack in it.
	var files []backends.Object
	for _, key := range keys {
		if file, err := s.Store().Stat(ctx, key); err == nil {
			files = append(files, file)
		} else if !errors.Is(err, backends.ErrNotFound) {
			return nil, err
		}
	}
	return files, nil
}

func (s *Stack) inFolder() bool { return strings.HasPrefix(s.backend.url, "file:") }

// Inspect implements [backends.Stack]. It checks the sidecar, which only a file backend reads.
func (s *Stack) Inspect(ctx context.Context, seen backends.Observation) ([]backends.Damage, error) {
	if seen.Sidecar.Key == "" || !s.inFolder() {
		return nil, nil
	}
	data, sidecar, err := backends.Read(ctx, s.Store(), seen.Sidecar.Key, smallFile)
	switch {
	case errors.Is(err, backends.ErrNotFound):
		return nil, nil
	case err != nil && !errors.Is(err, backends.ErrTooLarge):
		return nil, err
	}
	// Pulumi decodes one object and ignores what follows it.
	if json.NewDecoder(strings.NewReader(string(data))).Decode(&struct{}{}) == nil {
		return nil, nil
	}
	return []backends.Damage{{
		Kind:   "sidecar",
		Reason: path.Base(sidecar.Key) + " is not valid JSON, so Pulumi cannot read the checkpoint beside it",
		Remedy: "remove the sidecar, which is optional",
		Mend:   func(ctx context.Context) error { return s.Store().Delete(ctx, sidecar) },
	}}, nil
}

// Existed implements [backends.CheckpointStack]. `pulumi stack rm` deletes the history with the stack.
func (s *Stack) Existed(ctx context.Context) (bool, error) {
	entries, err := s.newest(ctx, historyFolder, ".json")
	return len(entries) > 0, err
}

// Copies implements [backends.CheckpointStack]: the .bak files, the history and the backups.
func (s *Stack) Copies(ctx context.Context) ([]backends.Object, error) {
	files, filesErr := s.stateFiles(ctx, backupSuffix)
	history, historyErr := s.newest(ctx, historyFolder, ".checkpoint.json")
	backups, backupsErr := s.newest(ctx, backupsFolder, ".json")
	return slices.Concat(files, history, backups), cmp.Or(filesErr, historyErr, backupsErr)
}

// newest lists the last few files of one kind. Their names hold the time, so they sort by age.
func (s *Stack) newest(ctx context.Context, root, kind string) ([]backends.Object, error) {
	files, _, err := s.Store().Children(ctx, root+s.name+"/", "")
	files = slices.DeleteFunc(files, func(file backends.Object) bool {
		return !strings.HasSuffix(file.Key, kind+string(checkpoint.CompressionOfName(file.Key)))
	})
	return files[max(len(files)-copiesPerFolder, 0):], err
}

// Environment implements [backends.CheckpointStack]. Pulumi adds nothing.
func (*Stack) Environment(context.Context) ([]string, error) { return nil, nil }

// Peers implements [backends.CheckpointStack].
func (s *Stack) Peers(ctx context.Context) ([]backends.CheckpointStack, error) {
	stacks, err := s.backend.Stacks(ctx)
	peers := make([]backends.CheckpointStack, len(stacks))
	for i, stack := range stacks {
		peers[i] = stack
	}
	return peers, err
}
