package target

import (
	"context"
	"os"
	"path/filepath"

	"stateguard/backends"
	"stateguard/checkpoint"
)

// An OpenFile is the content of a target's File. It has no store if it is a stream.
type OpenFile struct {
	Data   []byte
	Store  backends.Store
	Object backends.Object
}

// Close closes the store.
func (f *OpenFile) Close() {
	if f.Store != nil {
		_ = f.Store.Close()
	}
}

// OpenRegular reads File. It returns nil for a stream, which can be read only once.
func (t Target) OpenRegular(ctx context.Context) (*OpenFile, error) {
	if t.File == Stdin {
		return nil, nil
	}
	info, err := os.Stat(t.File)
	if err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file := &OpenFile{}
	if file.Store, err = backends.OpenLocal(filepath.Dir(t.File)); err != nil {
		return nil, err
	}
	if file.Data, file.Object, err = backends.Read(ctx, file.Store, filepath.Base(t.File), checkpoint.MaxSize); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
