package heartbeat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"stateguard/internal/proc"
	"stateguard/locks"
)

// maxRecordSize is the most that is read of a record, which grows by 200 bytes a lock.
const maxRecordSize = 16 << 20

// RecordsDir returns the folder for this user's records, or "" if the user has none.
func RecordsDir() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "stateguard", "runs")
}

// A Record is a run's list of its locks, in a file that the kernel keeps locked for as long as the run lives.
// The methods of a nil Record do nothing.
type Record struct {
	mutex sync.Mutex
	file  *os.File
}

// A header is the first line of a record. Each further line is an entry.
type header struct {
	Format     int     `json:"format"`
	Run        Run     `json:"run"`
	Boot       string  `json:"boot"`
	Supervisor proc.ID `json:"supervisor"`
}

type entry struct {
	Claim  Claim   `json:"lock"`
	Holder proc.ID `json:"holder"`
	// Dropped takes back an earlier entry.
	Dropped bool `json:"dropped,omitempty"`
}

// NewRecord starts a record in dir.
func NewRecord(dir string, run Run) (*Record, error) {
	if dir == "" {
		return nil, errors.New("neither HOME nor XDG_CACHE_HOME is set")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, run.ID+".jsonl"), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	r := &Record{file: file}
	if err = holdFile(file); err == nil {
		err = json.NewEncoder(file).Encode(header{Format: format, Run: run, Boot: proc.Boot(), Supervisor: proc.Self()})
	}
	if err != nil {
		r.Close(false)
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return r, nil
}

// File returns the locked file. The run counts as alive while any process has it open.
func (r *Record) File() *os.File {
	if r == nil {
		return nil
	}
	return r.file
}

// Add notes that a process of the run holds a lock.
func (r *Record) Add(claim Claim, holder proc.ID) { r.append(entry{Claim: claim, Holder: holder}) }

// Drop notes that a lock is gone, or was not the run's after all.
func (r *Record) Drop(claim Claim) { r.append(entry{Claim: claim, Dropped: true}) }

// append does not flush: the record has to outlast the run, but not the kernel.
func (r *Record) append(e entry) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if json.NewEncoder(r.file).Encode(e) != nil {
		_ = os.Remove(r.file.Name()) // With a line missing it could mislead.
	}
}

// Close ends the run, and removes the record unless it is still the proof for some locks.
func (r *Record) Close(keep bool) {
	if r == nil {
		return
	}
	_ = r.file.Close()
	if !keep {
		_ = os.Remove(r.file.Name())
	}
}

// A storedRecord is a record as another process reads it.
type storedRecord struct {
	header
	holders map[Claim]proc.ID
	// open is set while the run's supervisor or its keeper lives.
	open bool
}

func parseRecord(data string) (storedRecord, bool) {
	r := storedRecord{holders: map[Claim]proc.ID{}}
	first, rest, _ := strings.Cut(data, "\n")
	if json.Unmarshal([]byte(first), &r.header) != nil || r.Format != format {
		return r, false
	}
	for line := range strings.Lines(rest) {
		var e entry
		switch {
		case json.Unmarshal([]byte(line), &e) != nil:
			return r, false
		case e.Dropped:
			delete(r.holders, e.Claim)
		default:
			r.holders[e.Claim] = e.Holder
		}
	}
	return r, true
}

func readRecord(path string) (storedRecord, bool) {
	file, err := os.Open(path)
	if err != nil {
		return storedRecord{}, false
	}
	defer func() { _ = file.Close() }()
	// The lock comes first: once it is free, the content is final.
	open, lockErr := fileIsHeld(file)
	data, err := io.ReadAll(io.LimitReader(file, maxRecordSize))
	r, valid := parseRecord(string(data))
	r.open = open
	return r, valid && lockErr == nil && err == nil
}

func recordPaths(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, e := range entries {
		if e.Type().IsRegular() && strings.HasSuffix(e.Name(), ".jsonl") {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

// fromThisMachine tells a record that the kernel vouches for from one that a CI cache or a shared home brought here.
func (r storedRecord) fromThisMachine() bool {
	host, _ := os.Hostname()
	return r.Run.Host == host && r.Boot == proc.Boot()
}

func (r storedRecord) judge(holder proc.ID) locks.Judgement {
	verdict := locks.Judgement{Verdict: locks.Live, Job: r.Run.Job, Reason: r.Run.String() + " supervises it on this machine"}
	switch {
	case r.open:
	case holder.Alive():
		verdict.Reason = fmt.Sprintf("process %d, which took it, is running on this machine", holder.PID)
	default:
		verdict.Verdict, verdict.Reason = locks.Dead, r.Run.String()+" recorded it on this machine, and the run and its holder are gone"
	}
	return verdict
}

// PruneRecords removes the records of dead runs that are old or name no lock.
func PruneRecords(dir string) {
	for _, path := range recordPaths(dir) {
		info, err := os.Stat(path)
		if err != nil || time.Since(info.ModTime()) < time.Minute {
			continue // It may be about to be locked.
		}
		if r, valid := readRecord(path); !r.open && (valid && len(r.holders) == 0 || time.Since(info.ModTime()) > keepFor) {
			_ = os.Remove(path)
		}
	}
}
