package terraform

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"stateguard/backends"
	"stateguard/locks"
)

const infoSuffix = ".lock.info"

// A kernelLock is the operating system's lock on a local state, and the file beside it that describes the holder.
// The lock ends with its process. The file stays, and blocks nothing, but is the only trace of a run that died.
type kernelLock struct {
	info      backends.OnlyLock
	statePath string
}

func newKernelLock(store backends.Store, key, statePath string) *kernelLock {
	folder, name := path.Split(key)
	infoKey := folder + "." + strings.TrimPrefix(name, ".") + infoSuffix
	return &kernelLock{info: backends.OnlyLock{Store: store, Key: infoKey, Parse: ParseLock}, statePath: statePath}
}

// withState calls use with the open state file, unless there is none to be locked.
func (k *kernelLock) withState(use func(*os.File) error) (found bool, err error) {
	file, err := os.Open(k.statePath)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, errors.Join(use(file), file.Close())
}

func (k *kernelLock) Read(ctx context.Context) ([]locks.Lock, error) {
	described, err := k.info.Read(ctx)
	if err != nil {
		return nil, err
	}
	var held bool
	var pid int
	_, probeErr := k.withState(func(state *os.File) (err error) {
		held, pid, err = lockHolder(state, len(described) > 0)
		return err
	})
	if held {
		return liveLock(described, pid), nil
	}
	if len(described) == 0 {
		return nil, nil
	}
	// A run that ended normally since the first look has removed its file.
	current, err := k.info.Read(ctx)
	if err != nil || len(current) == 0 {
		return nil, err
	}
	switch lock := &current[0]; {
	case !lock.Same(described[0]):
		lock.Known = locks.Judgement{Verdict: locks.Live, Reason: "it was taken while we looked"}
	case probeErr != nil:
		lock.Known = locks.Judgement{Verdict: locks.Unproven, Reason: "the lock on the state file could not be checked: " + probeErr.Error()}
	case k.info.Store.OnThisMachine():
		lock.Known = locks.Judgement{Verdict: locks.Dead, Reason: "no process holds the kernel's lock on the state file"}
	}
	return current, nil
}

// liveLock has a PID of zero for a holder in another container or on another machine.
func liveLock(described []locks.Lock, pid int) []locks.Lock {
	lock := locks.Lock{ID: "process-" + strconv.Itoa(pid)}
	if len(described) > 0 && described[0].Unreadable == "" {
		lock = described[0]
	}
	holder := "a process"
	if lock.PID = pid; pid > 0 {
		holder = "process " + strconv.Itoa(pid)
	}
	lock.Known = locks.Judgement{Verdict: locks.Live, Reason: holder + " holds the kernel's lock on the state file"}
	return []locks.Lock{lock}
}

// Remove holds the kernel's lock meanwhile, so that no run can start and write the file anew.
func (k *kernelLock) Remove(ctx context.Context, lock locks.Lock) error {
	if lock.Known.Verdict == locks.Live {
		return fmt.Errorf("%s, which only its end can release; stop it", lock.Known.Reason)
	}
	found, err := k.withState(func(state *os.File) error {
		if free, err := excludeWriters(state); err != nil {
			return fmt.Errorf("lock %s: %w", k.statePath, err)
		} else if !free {
			return fmt.Errorf("the lock on %s was %w", k.statePath, backends.ErrChanged)
		}
		return k.info.Remove(ctx, lock)
	})
	if found || err != nil {
		return err
	}
	return k.info.Remove(ctx, lock)
}
