package target

import (
	"context"
	"errors"
	"os"
	"path"

	"stateguard/backends"
	"stateguard/backends/sst"
)

var errSSTApp = errors.New("this is an SST app, whose home only its own program can tell; give that as TARGET: " +
	"s3://BUCKET, where BUCKET is the \"state\" in `aws ssm get-parameter --name /sst/bootstrap`, or the folder sst/state in your configuration directory")

// sstStacks returns the SST stages among the objects of a store, and the objects that are not SST's.
func (f *Finder) sstStacks(ctx context.Context, store backends.Store, objects []backends.Object) ([]Target, []backends.Object, error) {
	stacks, rest, err := sst.Stacks(ctx, store, objects)
	targets := make([]Target, len(stacks))
	for i, stack := range stacks {
		targets[i] = Target{Stack: stack, Address: stack.Info().Backend}
	}
	return targets, rest, err
}

// withWorkingApp is [withWorkingProject] for the stages of an SST app.
func withWorkingApp(targets []Target) []Target {
	for i, t := range targets {
		if _, isStage := t.Stack.(*sst.Stack); isStage && t.Named {
			if dir, err := os.Getwd(); err == nil {
				targets[i].ProjectDir = sst.AppDir(dir, path.Dir(t.Info().Name))
			}
		}
	}
	return targets
}
