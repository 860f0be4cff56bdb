package backends

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"

	"github.com/tidwall/sjson"
)

const (
	// sidecarSuffix names the file in which Pulumi's file:// driver keeps an object's content type and MD5.
	sidecarSuffix  = ".attrs"
	maxSidecarSize = 1 << 20
)

// A sidecar is the attributes file of an object that is being replaced.
type sidecar struct {
	path string
	info fs.FileInfo
	// next delivers the new content, which is nil if the old could not be understood.
	next chan []byte
}

// readSidecar starts to work out the sidecar for data. Hashing a large state takes as long as writing it.
func readSidecar(objectPath string, data []byte) *sidecar {
	path := objectPath + sidecarSuffix
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSidecarSize {
		return nil
	}
	attributes, err := os.ReadFile(path)
	s := &sidecar{path: path, info: info, next: make(chan []byte, 1)}
	if err != nil || !json.Valid(attributes) {
		close(s.next)
		return s
	}
	go func() {
		next, _ := sjson.SetBytes(attributes, "md5", toBase64(md5Sum(data)))
		s.next <- next
	}()
	return s
}

// update makes the sidecar true again. It is optional, so one that cannot be made true is removed.
func (s *sidecar) update(d *local) {
	if s == nil {
		return
	}
	if next := <-s.next; next != nil {
		staged, _, err := d.stage(s.path, bytes.NewReader(next), s.info)
		if err == nil && os.Rename(staged, s.path) == nil {
			return
		}
		_ = os.Remove(staged)
	}
	_ = os.Remove(s.path)
}
