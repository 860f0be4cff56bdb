package main

import (
	"context"
	"errors"

	"github.com/urfave/cli/v2"

	"stateguard/backends"
	"stateguard/internal/repair"
	"stateguard/locks"
)

func runCommand() *cli.Command {
	return &cli.Command{Name: "run", Hidden: true, Action: func(*cli.Context) error { return errors.New("run is not built yet") }}
}

func runWitness() repair.Witness {
	return func(context.Context, backends.Stack, locks.Lock) locks.Judgement { return locks.Judgement{} }
}

func helperMain([]string) (code int, handled bool) { return 0, false }
