package receipt

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/text"
)

const (
	// Kept is how many receipts of a stack are kept, each with its backups.
	Kept = 20

	receiptSuffix = ".receipt.json"
	backupInfix   = ".backup"
	maxSize       = 64 << 20
)

// A Ledger is the receipts and backups of one stack, as listed when it was opened.
type Ledger struct {
	store  backends.Store
	folder string
	files  []backends.Object
}

// Open lists the records of a stack.
func Open(ctx context.Context, stack backends.CheckpointStack) (*Ledger, error) {
	ledger := &Ledger{store: stack.Store(), folder: backends.RecordsFolder + "stacks/" + stack.Info().Name + "/"}
	var err error
	if ledger.files, _, err = ledger.store.Children(ctx, ledger.folder, ""); err != nil {
		return nil, fmt.Errorf("list the stack's receipts: %w", err)
	}
	return ledger, nil
}

// Key returns the key of a file that a receipt names, which cannot be outside the ledger's folder.
func (l *Ledger) Key(file string) string { return l.folder + path.Base(file) }

// Newest yields the receipts stored since a time, which may be zero, newest first.
func (l *Ledger) Newest(ctx context.Context, since time.Time) iter.Seq2[Receipt, error] {
	return func(yield func(Receipt, error) bool) {
		for _, file := range slices.Backward(l.files) {
			if !strings.HasSuffix(file.Key, receiptSuffix) || file.Modified.Before(since) {
				continue
			}
			r, err := l.read(ctx, file.Key)
			if !errors.Is(err, backends.ErrNotFound) && !yield(r, err) {
				return
			}
		}
	}
}

func (l *Ledger) read(ctx context.Context, key string) (Receipt, error) {
	data, _, err := backends.Read(ctx, l.store, key, maxSize)
	if err != nil {
		return Receipt{}, err
	}
	var r Receipt
	if data, err = text.Decode(data); err == nil {
		err = json.Unmarshal(data, &r)
	}
	switch {
	case r.Format > Format:
		return Receipt{}, fmt.Errorf("the receipt %s has format %d; upgrade stateguard", key, r.Format)
	case err != nil || r.Format < 1:
		return Receipt{}, fmt.Errorf("the receipt %s is damaged; move it away", key)
	}
	r.ID = idOf(key)
	return r, nil
}

// Backups lists the stored copies of the state, oldest first.
func (l *Ledger) Backups() []backends.Object {
	return slices.DeleteFunc(slices.Clone(l.files), func(file backends.Object) bool {
		return !strings.Contains(path.Base(file.Key), backupInfix) || strings.HasSuffix(file.Key, ".tmp")
	})
}

func idOf(key string) string {
	id, _, _ := strings.Cut(path.Base(key), ".")
	return id
}

// New begins a receipt. Its ID starts with a serial number, since clocks cannot be trusted to order writers.
func (l *Ledger) New(command, stack string, now time.Time) Receipt {
	last := 0
	for _, file := range l.files {
		serial, _, _ := strings.Cut(idOf(file.Key), "-")
		n, _ := strconv.Atoi(serial)
		last = max(last, n)
	}
	username, hostname := backends.Identity()
	return Receipt{
		Format: Format, Command: command, Stack: stack, Time: now.UTC().Truncate(time.Second), By: username + "@" + hostname,
		ID: fmt.Sprintf("%06d-%s-%s", last+1, now.UTC().Format("20060102T150405Z"), strings.ToLower(rand.Text()[:4])),
	}
}

// Back stores a copy of object for r, as private as the object. It fails if the object has changed.
// The label tells the backups of one receipt apart.
func (l *Ledger) Back(ctx context.Context, r Receipt, label string, object backends.Object) (Backup, error) {
	file := r.ID + backupInfix + label + ".json" + string(checkpoint.CompressionOfName(object.Key))
	if err := l.store.Copy(ctx, object, l.Key(file)); err != nil {
		return Backup{}, fmt.Errorf("back up %s: %w", object.Key, err)
	}
	return Backup{Key: object.Key, Version: object.Version, File: file}, nil
}

// Save stores r, as private as the object under the key like, and returns its own key.
func (l *Ledger) Save(ctx context.Context, r Receipt, like string) (string, error) {
	data, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		_, err = l.store.Create(ctx, l.Key(r.ID+receiptSuffix), append(data, '\n'), like)
	}
	if err != nil {
		return "", fmt.Errorf("store the receipt: %w", err)
	}
	return l.Key(r.ID + receiptSuffix), nil
}

// Discard removes a receipt, and the backups, of a change that was not made. It takes its ID or its key.
func (l *Ledger) Discard(ctx context.Context, record string) error {
	files, _, err := l.store.Children(ctx, l.folder, idOf(record)+".")
	if err != nil {
		return err
	}
	return l.remove(ctx, files)
}

// Prune removes the oldest records, so that with the one just saved [Kept] remain.
func (l *Ledger) Prune(ctx context.Context) error {
	kept := 1
	for i, file := range slices.Backward(l.files) {
		if !strings.HasSuffix(file.Key, receiptSuffix) {
			continue
		}
		if kept++; kept > Kept {
			return l.remove(ctx, l.files[:i+1])
		}
	}
	return nil
}

// remove goes backwards, so that no receipt outlives its backup.
func (l *Ledger) remove(ctx context.Context, files []backends.Object) error {
	for _, file := range slices.Backward(files) {
		if err := l.store.Delete(ctx, file); err != nil {
			return err
		}
	}
	return nil
}
