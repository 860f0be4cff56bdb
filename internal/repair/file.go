package repair

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"stateguard/checkpoint"
	"stateguard/internal/target"
)

// settleFile scans or repairs a checkpoint or export that lies in no backend, and so has no locks.
func (t *task) settleFile(ctx context.Context) error {
	file, err := t.openFile(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	t.state = &state{data: file.Data, scratch: new(scratch)}
	summary, err := t.state.summarize()
	if err != nil {
		return err
	}
	if summary.Lost && summary.Damage[0].Kind == kindNotCheckpoint {
		return fmt.Errorf("%s; write one with `pulumi stack export --file FILE`", summary.Damage[0].Reason)
	}
	found, v := findings{summary: summary}, view{}
	v.Now = time.Now()
	if doc := t.state.parsed; doc != nil {
		t.export, v.lastWrite = doc.Export, doc.Manifest.Time
		t.name = doc.Name()
	}
	if path.Dir(t.name) != t.Project {
		t.ProjectDir = ""
	}
	t.row = t.describe(v, found)
	if t.command == "scan" {
		return nil
	}

	p, err := t.planWithOperator(ctx, v, found)
	if err != nil || found.Lost || found.Frozen {
		return err
	}
	if t.export && remains(t.row) {
		t.row.Notes = append(t.row.Notes, "no export is written while anything is unresolved: `pulumi stack import` would forget its entry")
		return nil
	}
	if p.doc == nil && t.engine.Output == nil {
		return nil
	}
	return t.emit(ctx, file, p.doc)
}

// emit writes the file's repaired form. With an output named, a healthy file passes through, so that a pipeline need not branch.
func (t *task) emit(ctx context.Context, file *target.OpenFile, edited *checkpoint.Document) (err error) {
	data := file.Data
	if edited != nil {
		if confirmed, err := t.confirm(ctx); !confirmed {
			return err
		}
		data, err = edited.Encode()
	} else if doc, parseErr := t.state.take(); parseErr == nil && doc.Transcoded {
		data, err = doc.Encode()
	}
	if err != nil {
		return err
	}
	if t.engine.Output != nil {
		err = t.engine.Output(ctx, data)
	} else {
		err = t.replaceFile(ctx, file, data)
	}
	t.row.Applied = err == nil && edited != nil
	return err
}

func (t *task) replaceFile(ctx context.Context, file *target.OpenFile, data []byte) error {
	if file.Store == nil {
		return errors.New("the input is not a file that can be replaced; name a file for the result with --output")
	}
	backup := file.Object.Key + "." + time.Now().UTC().Format("20060102T150405.000Z") + ".bak"
	if err := file.Store.Copy(ctx, file.Object, backup); err != nil {
		return fmt.Errorf("back up the file: %w", err)
	}
	t.row.Notes = append(t.row.Notes, "the file as it was is in "+filepath.Join(filepath.Dir(t.File), backup))
	_, err := file.Store.Replace(ctx, file.Object, data)
	return stale(err)
}

func (t *task) openFile(ctx context.Context) (*target.OpenFile, error) {
	if file, err := t.OpenRegular(ctx); file != nil || err != nil {
		return file, err
	}
	stream := t.engine.Input
	if t.File != target.Stdin {
		pipe, err := os.Open(t.File)
		if err != nil {
			return nil, err
		}
		defer func() { _ = pipe.Close() }()
		stream = pipe
	}
	// One byte past the limit is enough for the parser to refuse it.
	data, err := io.ReadAll(io.LimitReader(stream, checkpoint.MaxSize+1))
	return &target.OpenFile{Data: data}, err
}
