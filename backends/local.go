package backends

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// local is the driver for a directory.
type local struct {
	root       string
	onThisDisk bool

	mu sync.Mutex
	// links are the copies that were made as hard links.
	links []hardLink
}

// OpenLocal opens the store in an existing directory.
func OpenLocal(dir string) (Store, error) {
	return openDirectory(dir, "")
}

func openDirectory(dir, prefix string) (Store, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	directory := &local{root: root}
	if err := directory.checkRoot(); err != nil {
		return nil, err
	}
	directory.onThisDisk = onLocalDisk(root)
	return &rooted{driver: directory, prefix: prefix}, nil
}

// openFileURL reads a file:// URL as Pulumi does: "~" is the account's home, and the path may be relative.
func openFileURL(rawURL string) (Store, error) {
	// The extra "./" keeps the first element of a relative path from being read as a host.
	parsed, err := parseURL("file:///./" + strings.TrimPrefix(rawURL, "file://"))
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", Redact(rawURL), err)
	}
	dir := strings.TrimPrefix(parsed.Path, "/./")
	if strings.HasPrefix(dir, "~") {
		account, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("find the home directory for %s: %w", Redact(rawURL), err)
		}
		dir = filepath.Join(account.HomeDir, dir[min(2, len(dir)):])
	}
	if strings.HasPrefix(dir, "/") && filepath.VolumeName(dir[1:]) != "" {
		dir = dir[1:]
	}
	return openDirectory(dir, parsed.Query().Get("prefix"))
}

// DirectoryOf returns the directory that a local store is rooted at, and the empty string for any other store.
func DirectoryOf(store Store) string {
	if part, ok := store.(*rooted); ok {
		if directory, ok := part.driver.(*local); ok {
			return directory.path(part.prefix)
		}
	}
	return ""
}

func (d *local) checkRoot() error {
	info, err := os.Stat(d.root)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the backend directory %s does not exist; check the path, and that its volume is mounted", d.root)
	case err != nil:
		return fileError(err)
	case !info.IsDir():
		return fmt.Errorf("the backend %s is not a directory", d.root)
	}
	return nil
}

func (d *local) url(folder string) string {
	return "file:///" + escapePath(strings.TrimPrefix(filepath.ToSlash(d.path(folder)), "/"))
}

func (d *local) path(key string) string { return filepath.Join(d.root, filepath.FromSlash(key)) }

func (d *local) OnThisMachine() bool { return d.onThisDisk }

func (d *local) Now(context.Context) (time.Time, error) { return time.Now(), nil }

func (d *local) Revisions(context.Context, string) ([]Object, error) { return nil, nil }

func describeFile(key string, info fs.FileInfo) Object {
	version := strconv.AppendUint(make([]byte, 0, 40), inode(info), 36)
	version = strconv.AppendInt(append(version, '-'), info.Size(), 36)
	version = strconv.AppendInt(append(version, '-'), info.ModTime().UnixNano(), 36)
	return Object{Key: key, Size: info.Size(), Modified: info.ModTime(), Version: string(version)}
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// fileError marks a refusal by the file system as [ErrDenied].
func fileError(err error) error {
	var failed *fs.PathError
	if errors.Is(err, fs.ErrPermission) && errors.As(err, &failed) {
		return fmt.Errorf("%s %s: %w; check the owner and mode of it and of its directory", failed.Op, failed.Path, ErrDenied)
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return fmt.Errorf("%w: %w", ErrDenied, err)
	}
	return err
}

// readError is fileError for a key that may be missing. A root that has vanished is no answer about the key.
func (d *local) readError(key string, err error) error {
	if !isMissing(err) {
		return fileError(err)
	}
	if err := d.checkRoot(); err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", d.path(key), ErrNotFound)
}

// regular passes on the result of a stat call if it describes an object.
func (d *local) regular(key string, info fs.FileInfo, err error) (fs.FileInfo, error) {
	switch {
	case err != nil:
		return nil, d.readError(key, err)
	case info.IsDir():
		return nil, d.readError(key, fs.ErrNotExist)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", d.path(key))
	}
	return info, nil
}

func (d *local) stat(key string) (fs.FileInfo, error) {
	info, err := os.Stat(d.path(key))
	return d.regular(key, info, err)
}

func (d *local) Stat(_ context.Context, key string) (Object, error) {
	info, err := d.stat(key)
	if err != nil {
		return Object{}, err
	}
	return describeFile(key, info), nil
}

func (d *local) Open(ctx context.Context, key, revision string) (io.ReadCloser, Object, error) {
	if err := ctx.Err(); err != nil {
		return nil, Object{}, err
	}
	if revision != "" {
		return nil, Object{}, fmt.Errorf("revision %s of %s: %w", revision, d.path(key), ErrNotFound)
	}
	// Without O_NONBLOCK, opening a named pipe would wait for ever.
	file, err := os.OpenFile(d.path(key), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, Object{}, d.readError(key, err)
	}
	info, err := file.Stat()
	if info, err = d.regular(key, info, err); err != nil {
		_ = file.Close()
		return nil, Object{}, err
	}
	return file, describeFile(key, info), nil
}

func (d *local) list(ctx context.Context, prefix string, deep bool) ([]Object, []string, error) {
	walk := directoryWalk{local: d, deep: deep}
	folder, namePrefix := splitKey(prefix)
	err := walk.visit(ctx, folder, namePrefix, nil)
	return walk.objects, walk.folders, err
}

type directoryWalk struct {
	*local
	deep    bool
	objects []Object
	folders []string
}

// visit follows symbolic links, but never back into one of the ancestors.
func (w *directoryWalk) visit(ctx context.Context, folder, namePrefix string, ancestors []fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir := w.path(folder)
	self, names, err := readNames(dir)
	if isMissing(err) {
		return w.checkRoot()
	}
	if err != nil {
		return fileError(err)
	}
	if slices.ContainsFunc(ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, self) }) {
		return nil
	}
	for _, name := range names {
		if !strings.HasPrefix(name, namePrefix) {
			continue
		}
		info, err := os.Stat(dir + string(filepath.Separator) + name)
		switch {
		case isMissing(err), errors.Is(err, syscall.ELOOP):
		case err != nil:
			return fileError(err)
		case info.Mode().IsRegular():
			w.objects = append(w.objects, describeFile(folder+name, info))
		case info.IsDir() && w.deep:
			if err := w.visit(ctx, folder+name+"/", "", append(ancestors, self)); err != nil {
				return err
			}
		case info.IsDir():
			w.folders = append(w.folders, folder+name+"/")
		}
	}
	return nil
}

func readNames(dir string) (fs.FileInfo, []string, error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	names, err := file.Readdirnames(0)
	return info, names, err
}
