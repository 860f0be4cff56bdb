//go:build unix

package plugin_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"stateguard/pending/plugin"
)

func script(t *testing.T, path, body string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFindLooksWherePulumiDoes(t *testing.T) {
	root := t.TempDir()
	at := func(dir string) string { return script(t, filepath.Join(root, dir, "pulumi-resource-acme"), "") }
	old, newest := at("home/plugins/resource-acme-v1.2.0"), at("home/plugins/resource-acme-v1.10.0")
	at("home/plugins/resource-acme-v2.0.0")
	script(t, filepath.Join(root, "home/plugins/resource-acme-v2.0.0.partial"), "")
	ambient, local := at("bin"), at("project/tools")
	script(t, filepath.Join(root, "project/Pulumi.yaml"), "name: p\nruntime: yaml\nplugins: {providers: [{name: acme, path: ./tools}]}")
	home, path := "PULUMI_HOME="+filepath.Join(root, "home"), "PATH="+filepath.Dir(ambient)

	for _, c := range []struct {
		version, project, want string
		env                    plugin.Env
	}{
		{"1.2.0", "", old, plugin.Env{home}},
		{"", "", newest, plugin.Env{home}},
		{"1.3.0", "", "", plugin.Env{home}},
		{"2.0.0", "", "", plugin.Env{home}},
		{"1.2.0", "", ambient, plugin.Env{home, path}},
		{"1.2.0", "", old, plugin.Env{home, path, "PULUMI_IGNORE_AMBIENT_PLUGINS=true"}},
		{"1.2.0", filepath.Join(root, "project"), local, plugin.Env{home, path}},
	} {
		got, err := plugin.Find(plugin.Spec{Name: "acme", Version: c.version}, c.env, c.project)
		if _, missing := errors.AsType[*plugin.MissingError](err); got != c.want || missing != (c.want == "") {
			t.Errorf("%+v gives %q, %v", c, got, err)
		}
	}
	if got, err := plugin.Find(plugin.Spec{Name: "x/../../bin/pulumi-resource-acme"}, plugin.Env{home, path}, ""); err == nil {
		t.Errorf("a name from the state led to %s", got)
	}
}

func TestTheInstallCommandHoldsNoCredentials(t *testing.T) {
	got := plugin.Spec{Name: "acme", Version: "1.0.0", DownloadURL: "https://me:secret@plugins.test/acme?token=secret"}.InstallCommand()
	if want := "pulumi plugin install resource acme 1.0.0 --server https://plugins.test/acme"; strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}

func TestInstall(t *testing.T) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	if err := errors.Join(files.WriteHeader(&tar.Header{Name: "pulumi-resource-acme", Mode: 0o755}), files.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write(archive.Bytes())
	}))
	defer server.Close()
	t.Setenv("PULUMI_HOME", t.TempDir())
	sum := sha256.Sum256(archive.Bytes())
	platform, source := runtime.GOOS+"-"+runtime.GOARCH, server.URL+"/team"
	spec := plugin.Spec{Name: "acme", Version: "1.0.0", DownloadURL: source + "/acme", Checksums: map[string][]byte{platform: sum[:]}}
	installed := func() bool {
		_, err := plugin.Find(spec, os.Environ(), "")
		return err == nil
	}

	escaping, unpinned := spec, spec
	escaping.DownloadURL, unpinned.Version = source+"/../other", ""
	for name, err := range map[string]error{
		"no source allowed":   plugin.Install(t.Context(), spec, nil),
		"half a path segment": plugin.Install(t.Context(), spec, []string{server.URL + "/te"}),
		"half a host":         plugin.Install(t.Context(), spec, []string{server.URL[:len(server.URL)-1]}),
		"dot segments":        plugin.Install(t.Context(), escaping, []string{source}),
		"no version":          plugin.Install(t.Context(), unpinned, []string{source}),
	} {
		if err == nil || downloads.Load() > 0 {
			t.Fatalf("%s: %v, after %d downloads", name, err, downloads.Load())
		}
	}
	tampered := spec
	tampered.Checksums = map[string][]byte{platform: make([]byte, len(sum))}
	if err := plugin.Install(t.Context(), tampered, []string{source}); err == nil || !strings.Contains(err.Error(), "checksum") || installed() {
		t.Fatalf("a wrong checksum gives %v", err)
	}
	if err := plugin.Install(t.Context(), spec, []string{source}); err != nil || !installed() {
		t.Fatalf("installing gives %v", err)
	}
}
