package repair

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"os"
	"sync"
	"time"

	"stateguard/backends"
)

const (
	cacheKeptFor = 30 * 24 * time.Hour
	cacheMaxSize = 256 << 20
)

// A Cache remembers what a scan said of each version of a remote checkpoint. It holds no property values,
// never decides a write, and may be lost or corrupt without harm. A nil Cache remembers nothing.
type Cache struct {
	// Dir has one file for each backend.
	Dir string
	// Build tells releases apart, whose checks may differ.
	Build string

	mutex    sync.Mutex
	backends map[string]*cacheFile
}

type cacheFile struct {
	entries map[string]cacheEntry
	stored  backends.Object
	changed bool
}

type cacheEntry struct {
	Version string    `json:"version"`
	Size    int64     `json:"size"`
	Used    time.Time `json:"used"`
	summary
}

func (c *Cache) get(backend string, state backends.Object) (summary, bool) {
	if c == nil {
		return summary{}, false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	file := c.open(backend)
	entry, ok := file.entries[state.Key]
	if !ok || entry.Version != state.Version || entry.Size != state.Size {
		return summary{}, false
	}
	if time.Since(entry.Used) > cacheKeptFor/2 {
		entry.Used = time.Now()
		file.entries[state.Key], file.changed = entry, true
	}
	return entry.summary, true
}

func (c *Cache) put(backend string, state backends.Object, s summary) {
	if c == nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	file := c.open(backend)
	file.entries[state.Key], file.changed = cacheEntry{Version: state.Version, Size: state.Size, Used: time.Now(), summary: s}, true
}

func cacheName(backend string) string {
	sum := sha256.Sum256([]byte(backend))
	return hex.EncodeToString(sum[:12]) + ".json"
}

// seal is the file's first line. Damage or another build changes it, and the file is then ignored.
func (c *Cache) seal(body []byte) []byte {
	sum := sha256.Sum256(append([]byte(c.Build+"\n"), body...))
	return hex.AppendEncode(nil, sum[:])
}

func (c *Cache) open(backend string) *cacheFile {
	if file := c.backends[backend]; file != nil {
		return file
	}
	file := &cacheFile{entries: map[string]cacheEntry{}}
	if store, err := backends.OpenLocal(c.Dir); err == nil {
		var data []byte
		data, file.stored, _ = backends.Read(context.Background(), store, cacheName(backend), cacheMaxSize)
		if seal, body, _ := bytes.Cut(data, []byte("\n")); bytes.Equal(seal, c.seal(body)) {
			_ = json.Unmarshal(body, &file.entries) // The seal shows that we wrote it.
		}
	}
	if c.backends == nil {
		c.backends = map[string]*cacheFile{}
	}
	c.backends[backend] = file
	return file
}

func (c *Cache) save() {
	if c == nil {
		return
	}
	for backend, file := range c.backends {
		if file.changed {
			if err := c.write(backend, file); err != nil && !errors.Is(err, backends.ErrChanged) {
				slog.Debug("the sweep cache was not saved", "error", err)
			}
		}
	}
	c.backends = nil
}

func (c *Cache) write(backend string, file *cacheFile) error {
	maps.DeleteFunc(file.entries, func(_ string, entry cacheEntry) bool { return time.Since(entry.Used) > cacheKeptFor })
	body, err := json.Marshal(file.entries)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	store, err := backends.OpenLocal(c.Dir)
	if err != nil {
		return err
	}
	data := append(append(c.seal(body), '\n'), body...)
	if file.stored.Version == "" {
		_, err = store.Create(context.Background(), cacheName(backend), data, "")
	} else {
		_, err = store.Replace(context.Background(), file.stored, data)
	}
	return errors.Join(err, store.Close())
}
