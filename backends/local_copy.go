package backends

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// largeCopy is the size from which copying takes long enough to be worth avoiding.
const largeCopy = 1 << 20

// A hardLink is a copy that shares its source's bytes. The source is usually replaced a moment later,
// which ends the sharing. If it was not, Close ends it, because an editor would write through to both.
type hardLink struct{ source, copy string }

func (d *local) Copy(ctx context.Context, from Object, key string) error {
	like, err := d.unchanged(from)
	if err != nil {
		return err
	}
	path, err := d.prepare(ctx, key)
	if err != nil {
		return err
	}
	source, err := filepath.EvalSymlinks(d.path(from.Key))
	if err != nil {
		return fileError(err)
	}
	staged := temporaryName(path)
	if like.Size() >= largeCopy && hasOneName(like) && os.Link(source, staged) == nil {
		d.mu.Lock()
		d.links = append(d.links, hardLink{source: source, copy: path})
		d.mu.Unlock()
		// Pulumi does not flush what it writes.
		err = syncFile(staged)
	} else {
		staged, err = d.stageCopy(source, path, like)
	}
	if err == nil {
		_, err = d.unchanged(from)
	}
	if err != nil {
		_ = os.Remove(staged)
		return err
	}
	return publish(ctx, staged, path)
}

func (d *local) stageCopy(source, path string, like fs.FileInfo) (string, error) {
	content, err := os.Open(source)
	if err != nil {
		return "", fileError(err)
	}
	defer func() { _ = content.Close() }()
	staged, _, err := d.stage(path, content, like)
	return staged, err
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fileError(err)
	}
	return errors.Join(file.Sync(), file.Close())
}

func (d *local) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var failures error
	for _, link := range d.links {
		failures = errors.Join(failures, d.separate(link))
	}
	d.links = nil
	return failures
}

// separate gives a copy bytes of its own, if it still shares them with its source.
func (d *local) separate(link hardLink) error {
	source, _ := os.Stat(link.source)
	copied, _ := os.Stat(link.copy)
	if !os.SameFile(source, copied) {
		return nil
	}
	staged, err := d.stageCopy(link.copy, link.copy, copied)
	if err != nil {
		return err
	}
	return fileError(os.Rename(staged, link.copy))
}
