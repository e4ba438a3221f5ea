package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/setup"
)

// prompt asks the person at the terminal. Without one it takes every proposal, and names the flag where there is none.
type prompt struct {
	ctx context.Context
	out io.Writer
	// lines is nil when nobody can be asked.
	lines *bufio.Reader
	fd    int
}

func (a *app) newPrompt(ctx context.Context, assumeYes bool) *prompt {
	p := &prompt{ctx: ctx, out: a.errOut}
	if file, ok := a.in.(*os.File); ok && !assumeYes && term.IsTerminal(int(file.Fd())) {
		p.lines, p.fd = bufio.NewReader(file), int(file.Fd())
	}
	return p
}

func (p *prompt) interactive() bool { return p.lines != nil }

// Ask repeats a question without a proposal until it gets an answer.
func (p *prompt) Ask(q setup.Question) (string, error) {
	if !p.interactive() {
		if q.Proposal == "" {
			return "", fmt.Errorf("--%s is needed: %s", q.Flag, q.Text)
		}
		return q.Proposal, nil
	}
	if q.Proposal != "" {
		q.Text += " [" + q.Proposal + "]"
	}
	for {
		answer, err := p.read(q.Text+":", func() (string, error) { return p.lines.ReadString('\n') })
		if answer = cmp.Or(answer, q.Proposal); answer != "" || err != nil {
			return answer, err
		}
	}
}

// Reject lets a person try again.
func (p *prompt) Reject(err error) error {
	if !p.interactive() {
		return err
	}
	printLine(p.out, "%v", err)
	return nil
}

func (p *prompt) confirm(question string) (bool, error) {
	if !p.interactive() {
		return false, nil
	}
	answer, err := p.read(question+" [y/N]:", func() (string, error) { return p.lines.ReadString('\n') })
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

func (p *prompt) secret(question string) (string, error) {
	// An interrupt leaves ReadPassword waiting, with the echo off.
	if before, err := term.GetState(p.fd); err == nil {
		defer func() { _ = term.Restore(p.fd, before) }()
	}
	defer printLine(p.out, "")
	return p.read(question+":", func() (string, error) {
		text, err := term.ReadPassword(p.fd)
		return string(text), err
	})
}

func (p *prompt) read(label string, line func() (string, error)) (string, error) {
	_, _ = io.WriteString(p.out, progress.Line(label)+" ")
	text, err := interruptible(p.ctx, line)
	if errors.Is(err, io.EOF) {
		return "", errors.New("the input ended before all questions were answered")
	}
	return strings.TrimSpace(text), err
}

// goAhead fails unless a person agrees.
func (p *prompt) goAhead(question string) error {
	if agreed, err := p.confirm(question); err != nil || !agreed {
		return cmp.Or(err, errors.New("nothing was changed; pass --yes to go ahead"))
	}
	return nil
}
