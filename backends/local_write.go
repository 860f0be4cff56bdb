package backends

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// temporaryName returns a sibling of path, named as Pulumi names its own unfinished writes.
func temporaryName(path string) string {
	var suffix [8]byte
	_, _ = rand.Read(suffix[:])
	return path + "." + hex.EncodeToString(suffix[:]) + ".tmp"
}

// stage writes content durably to a temporary sibling of path, with the mode and owner of like if there is one.
func (d *local) stage(path string, content io.Reader, like fs.FileInfo) (string, fs.FileInfo, error) {
	staged := temporaryName(path)
	info, err := d.writeNew(staged, content, like)
	return staged, info, err
}

// writeNew writes a file that must not exist, and leaves none if it fails.
func (d *local) writeNew(path string, content io.Reader, like fs.FileInfo) (info fs.FileInfo, err error) {
	mode := fs.FileMode(0o666)
	if like != nil {
		mode = 0o600
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fileError(err)
	}
	if like != nil {
		err = imitate(file, like)
	}
	if err == nil {
		_, err = io.Copy(file, content)
	}
	if err == nil && d.onThisDisk {
		// The kernel's stamp is milliseconds coarse and inodes are reused, so two versions could look alike.
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		info, err = os.Stat(path)
	}
	if err != nil {
		_ = os.Remove(path)
		return nil, fileError(err)
	}
	return info, nil
}

// makeDirectory gives new directories their parent's mode and owner, so that a repair run by
// another account locks nobody out.
func makeDirectory(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := makeDirectory(parent); err != nil {
		return err
	}
	like, err := os.Stat(parent)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, like.Mode().Perm()); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	if made, err := os.Open(dir); err == nil {
		// File systems without owners or modes refuse this, and there it does not matter.
		_ = imitate(made, like)
		_ = made.Close()
	}
	return syncDirectory(parent)
}

// prepare makes the directory for a new key, and returns the key's path.
func (d *local) prepare(ctx context.Context, key string) (string, error) {
	if err := errors.Join(ctx.Err(), d.checkRoot()); err != nil {
		return "", err
	}
	path := d.path(key)
	return path, fileError(makeDirectory(filepath.Dir(path)))
}

// publish gives a staged file its name, unless that is taken.
func publish(ctx context.Context, staged, path string) error {
	defer func() { _ = os.Remove(staged) }()
	err := os.Link(staged, path)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		// FAT and many network file systems have no hard links.
		err = whileLocked(ctx, filepath.Dir(path), func() error {
			if _, err := os.Lstat(path); err == nil {
				return fs.ErrExist
			}
			return os.Rename(staged, path)
		})
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: %w", path, ErrChanged)
	}
	if err != nil {
		return fileError(err)
	}
	_ = os.Remove(staged)
	return syncDirectory(filepath.Dir(path))
}

func (d *local) Create(ctx context.Context, key string, data []byte, like string) (Object, error) {
	var model fs.FileInfo
	if like != "" {
		var err error
		if model, err = d.stat(like); err != nil {
			return Object{}, err
		}
	}
	path, err := d.prepare(ctx, key)
	if err != nil {
		return Object{}, err
	}
	staged, info, err := d.stage(path, bytes.NewReader(data), model)
	if err != nil {
		return Object{}, err
	}
	if err := publish(ctx, staged, path); err != nil {
		return Object{}, err
	}
	return describeFile(key, info), nil
}

// unchanged describes the file of old, or fails with [ErrChanged].
func (d *local) unchanged(old Object) (fs.FileInfo, error) {
	info, err := d.stat(old.Key)
	if errors.Is(err, ErrNotFound) || err == nil && describeFile(old.Key, info).Version != old.Version {
		return nil, fmt.Errorf("%s was %w", d.path(old.Key), ErrChanged)
	}
	return info, err
}

func (d *local) Replace(ctx context.Context, old Object, data []byte) (Object, error) {
	like, err := d.unchanged(old)
	if err != nil {
		return Object{}, err
	}
	target, err := filepath.EvalSymlinks(d.path(old.Key))
	if err != nil {
		return Object{}, fileError(err)
	}
	sidecar := readSidecar(d.path(old.Key), data)
	staged, info, err := d.stage(target, bytes.NewReader(data), like)
	if err != nil {
		return Object{}, err
	}
	err = whileLocked(ctx, filepath.Dir(target), func() error {
		if _, err := d.unchanged(old); err != nil {
			return err
		}
		if err := os.Rename(staged, target); err != nil {
			return fileError(err)
		}
		sidecar.update(d)
		return nil
	})
	if err != nil {
		_ = os.Remove(staged)
		return Object{}, err
	}
	return describeFile(old.Key, info), syncDirectory(filepath.Dir(target))
}

func (d *local) Delete(ctx context.Context, old Object) error {
	path := d.path(old.Key)
	err := whileLocked(ctx, filepath.Dir(path), func() error {
		current, err := d.Stat(ctx, old.Key)
		if err != nil {
			return err
		}
		if old.Version != "" && current.Version != old.Version {
			return fmt.Errorf("%s was %w", path, ErrChanged)
		}
		// The sidecar goes first: an object is whole without it, and nothing would find it alone.
		if err := os.Remove(path + sidecarSuffix); errors.Is(err, fs.ErrPermission) {
			return err
		}
		return os.Remove(path)
	})
	switch {
	case errors.Is(err, ErrNotFound) || isMissing(err):
		return d.checkRoot()
	case err != nil:
		return fileError(err)
	}
	return syncDirectory(filepath.Dir(path))
}

// retryWhileHeld runs action once heldElsewhere, which tries to take the lock on dir, returns false.
func retryWhileHeld(ctx context.Context, dir string, action func() error, heldElsewhere func() bool) error {
	for start := time.Now(); ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if !heldElsewhere() {
			return action()
		}
		if time.Since(start) > time.Minute {
			return fmt.Errorf("another process has kept the directory %s locked for a minute", dir)
		}
	}
	return ctx.Err()
}
