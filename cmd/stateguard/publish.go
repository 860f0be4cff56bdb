package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"stateguard/internal/console"
	"stateguard/internal/report"
)

// publish writes every view of the result. One that fails does not hold back the others.
func (s *session) publish(ctx context.Context, result report.Report) error {
	var err error
	if s.Bool("json") {
		err = report.WriteJSON(s.out, result)
	} else {
		err = report.Text{Colour: console.HasColour(s.out)}.Write(s.out, result)
	}
	return errors.Join(err, s.export(ctx, result))
}

// export writes the views that [exportFlags] ask for.
func (s *session) export(ctx context.Context, result report.Report) error {
	var failures []error
	toFile := func(flag string, render func() ([]byte, error)) {
		if path := s.String(flag); path != "" {
			data, err := render()
			if err == nil {
				err = writeFile(ctx, path, data, 0o644)
			}
			failures = append(failures, err)
		}
	}
	toFile("json-file", func() ([]byte, error) {
		var document bytes.Buffer
		err := report.WriteJSON(&document, result)
		return document.Bytes(), err
	})
	toFile("html", func() ([]byte, error) { return report.HTML(result, time.Now()) })
	toFile("metrics", func() ([]byte, error) { return report.Metrics(result, s.String("shard"), time.Now()), nil })
	if s.Bool("github") {
		// The runner reads commands from both streams, and stdout may be taken.
		_, err := io.WriteString(s.App.ErrWriter, report.Annotations(result))
		failures = append(failures, err,
			appendTo("GITHUB_OUTPUT", report.Outputs(result)), appendTo("GITHUB_STEP_SUMMARY", report.Markdown(result)))
	}
	if address := s.String("webhook"); address != "" {
		failures = append(failures, report.Notify(ctx, address, result))
	}
	return errors.Join(failures...)
}

// appendTo adds to the file that a runner names in a variable, if it does.
func appendTo(variable, content string) error {
	if os.Getenv(variable) == "" {
		return nil
	}
	file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = file.WriteString(content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", variable, err)
	}
	return nil
}
