package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"stateguard/backends"
	"stateguard/internal/repair"
	"stateguard/internal/target"
)

// routeOutput decides where the repaired form of a file goes. That of standard input goes to standard output.
func (s *session) routeOutput(jobs []repair.Job) error {
	output := s.String("output")
	for _, job := range jobs {
		if job.File == target.Stdin {
			s.engine.Operator = nil // Its input is taken.
			if output == "" && s.engine.Yes {
				output = "-"
			}
		}
	}
	switch {
	case output == "":
		return nil
	case len(jobs) != 1 || jobs[0].Stack != nil:
		return errors.New("--output is for one export or checkpoint file; a stack in a backend is repaired in place")
	case output == "-" && s.Bool("json"):
		return errors.New("--json and the repaired export cannot share stdout; name a file with --output or --json-file")
	case output == "-":
		s.out = s.App.ErrWriter
	case sameFile(output, jobs[0].File):
		return nil // In place, which keeps a backup.
	}
	s.engine.Output = func(ctx context.Context, data []byte) error {
		if output == "-" {
			_, err := s.App.Writer.Write(data)
			return err
		}
		return writeFile(ctx, output, data, 0o600)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// writeFile never shows a reader half a file. A file that exists keeps its mode.
func writeFile(ctx context.Context, path string, data []byte, mode fs.FileMode) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("write %s: %w", path, err)
		}
	}()
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return createFile(path, data, mode)
	}
	store, err := backends.OpenLocal(filepath.Dir(path))
	if err != nil {
		return err
	}
	old, err := store.Stat(ctx, filepath.Base(path))
	if err == nil {
		_, err = store.Replace(ctx, old, data)
	}
	return errors.Join(err, store.Close())
}

func createFile(path string, data []byte, mode fs.FileMode) error {
	if _, err := os.Stat(path); err == nil {
		return os.WriteFile(path, data, mode) // A device or a pipe.
	}
	staged, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(staged.Name()) }()
	_, err = staged.Write(data)
	if err = errors.Join(err, staged.Chmod(mode), staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), path)
}
