package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"stateguard/checkpoint"
	"stateguard/internal/report"
	"stateguard/internal/text"
	"stateguard/pending"
)

// An Operator puts a repair's questions to a person. An empty answer never changes anything.
type Operator struct {
	in       *bufio.Reader
	out      io.Writer
	view     report.Text
	progress *Progress
}

// NewOperator returns nil unless in and out are both terminals.
func NewOperator(in io.Reader, out io.Writer, progress *Progress) *Operator {
	if !isTerminal(in) || !isTerminal(out) {
		return nil
	}
	return &Operator{in: bufio.NewReader(in), out: out, view: report.Text{Colour: HasColour(out)}, progress: progress}
}

// Confirm shows a plan, and asks whether to apply it.
func (o *Operator) Confirm(ctx context.Context, plan report.Stack) (bool, error) {
	o.progress.hush(true)
	defer o.progress.hush(false)
	fmt.Fprint(o.out, "\n", o.view.Stack(plan), "\n")
	answer, err := o.ask(ctx, "Apply this to "+plan.Name+"? [y/N]")
	fmt.Fprintln(o.out)
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)), err
}

// Choose walks through each entry that the plan would keep.
func (o *Operator) Choose(ctx context.Context, plan report.Stack) ([]pending.Answer, error) {
	o.progress.hush(true)
	defer o.progress.hush(false)
	open := slices.DeleteFunc(slices.Clone(plan.Pending), func(p report.Pending) bool { return p.Action != pending.Keep })
	var answers []pending.Answer
	for i, entry := range open {
		fmt.Fprintf(o.out, "\n%s needs your decision (%d of %d):\n%s", text.Printable(plan.Name), i+1, len(open), o.view.Pending(entry))
		answer, err := o.choose(ctx, entry)
		if errors.Is(err, errKeepRest) {
			break
		} else if err != nil {
			return nil, err
		}
		if answer.Target != "" {
			answers = append(answers, answer)
		}
	}
	return answers, nil
}

var errKeepRest = errors.New("keep the rest")

func (o *Operator) choose(ctx context.Context, entry report.Pending) (pending.Answer, error) {
	ids := entry.Candidates
	if entry.ID != "" && !slices.Contains(ids, entry.ID) {
		ids = append([]string{entry.ID}, ids...)
	}
	canAdopt := entry.Operation == checkpoint.Creating || entry.Operation == checkpoint.Importing
	fmt.Fprintln(o.out)
	if canAdopt {
		for i, id := range ids {
			fmt.Fprintf(o.out, "  %d  adopt %s\n", i+1, text.Printable(id))
		}
		fmt.Fprintln(o.out, "  a  adopt an ID that you type")
	}
	fmt.Fprintln(o.out, "  d  drop the entry, and forget whatever is behind it\n  k  keep the entry\n  q  keep it and all the rest")

	for {
		choice, err := o.ask(ctx, "Your choice [k]:")
		number, _ := strconv.Atoi(choice)
		switch choice = strings.ToLower(choice); {
		case err != nil || slices.Contains([]string{"", "k", "keep"}, choice):
			return pending.Answer{}, err
		case choice == "q":
			return pending.Answer{}, errKeepRest
		case choice == "d" || choice == "drop":
			return pending.Answer{Target: entry.Key, Drop: true}, nil
		case canAdopt && number >= 1 && number <= len(ids):
			return pending.Answer{Target: entry.Key, ID: ids[number-1]}, nil
		case canAdopt && (choice == "a" || choice == "adopt"):
			if id, err := o.ask(ctx, "Its ID, as `pulumi import` takes it:"); err != nil || id != "" {
				return pending.Answer{Target: entry.Key, ID: id}, err
			}
		}
	}
}

// ask takes the end of input for an empty answer.
func (o *Operator) ask(ctx context.Context, question string) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	fmt.Fprint(o.out, text.Printable(question), " ")
	line := make(chan string, 1)
	go func() {
		answer, _ := o.in.ReadString('\n')
		line <- answer
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(o.out)
		return "", context.Cause(ctx)
	case answer := <-line:
		return strings.TrimSpace(answer), nil
	}
}
