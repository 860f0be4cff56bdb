package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/tidwall/gjson"
)

const appFile = "cdktf.json"

func isApp(dir string) bool {
	return exists(filepath.Join(dir, appFile)) || exists(filepath.Join(dir, "manifest.json")) && filepath.Base(dir) == "cdktf.out"
}

func isSynthesized(dir string) bool {
	return exists(filepath.Join(dir, "cdk.tf.json")) || exists(filepath.Join(dir, "cdk.tf"))
}

// inApp returns every stack in the manifest of a CDKTF app, by its name after the prefix.
func (f *Finder) inApp(ctx context.Context, dir, prefix string) ([]*Stack, error) {
	app, err := readJSON(filepath.Join(dir, appFile))
	if err != nil {
		return nil, err
	}
	output := dir
	if app.Exists() {
		output = config{dir: dir}.path(cmp.Or(f.getenv("CDKTF_OUTDIR"), app.Get("output").String(), "cdktf.out"))
	}
	manifest, err := readJSON(filepath.Join(output, "manifest.json"))
	if err == nil && !manifest.Exists() {
		err = fmt.Errorf("%s has no manifest.json; run `cdktf synth`, or give the bucket's URL as TARGET", output)
	}
	var stacks []*Stack
	manifest.Get("stacks").ForEach(func(key, entry gjson.Result) bool {
		name, working := path.Join(prefix, key.String()), filepath.FromSlash(entry.Get("workingDirectory").String())
		if filepath.IsLocal(working) && isSynthesized(filepath.Join(output, working)) {
			stacks = append(stacks, f.workspaces(ctx, filepath.Join(output, working), f.AllWorkspaces, nameAs(name))...)
		} else {
			stacks = append(stacks, brokenStack(name, output, errors.New("the manifest names no directory that holds the stack; run `cdktf synth`")))
		}
		return true
	})
	return stacks, err
}
