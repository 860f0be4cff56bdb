//go:build unix

package plugin_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"stateguard/pending/plugin"
)

func hostWith(t *testing.T, body string) plugin.Host {
	t.Helper()
	dir := t.TempDir()
	script(t, filepath.Join(dir, "pulumi-resource-acme"), body)
	return plugin.Host{Env: plugin.Env{"PATH=" + dir + ":" + os.Getenv("PATH")}, Dir: dir, Timeout: time.Minute}
}

var acme = plugin.Instance{Package: "acme", Spec: plugin.Spec{Name: "acme"}}

func TestAPluginThatFailsToStartSaysWhy(t *testing.T) {
	_, err := hostWith(t, "echo starting >&2; echo 'cannot load libacme' >&2; exit 1").Start(t.Context(), acme)
	if err == nil || !strings.Contains(err.Error(), "cannot load libacme") {
		t.Errorf("got %v", err)
	}
}

func TestNoProcessOfAPluginIsLeftBehind(t *testing.T) {
	// The plugin's child holds a named pipe open, so the pipe ends only when that child has.
	host := hostWith(t, "sleep 3600 > pipe & wait")
	pipe := filepath.Join(host.Dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	started := make(chan error)
	go func() {
		_, err := host.Start(ctx, acme)
		started <- err
	}()
	held, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	cancel()
	if err := <-started; !errors.Is(err, context.Canceled) {
		t.Errorf("Start returned %v", err)
	}
	if _, err := io.ReadAll(held); err != nil {
		t.Error(err)
	}
}
