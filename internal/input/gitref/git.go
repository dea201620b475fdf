// Package gitref asks git which links a change adds, and when a link was cited.
package gitref

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// git runs a command in dir and returns its output.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs", "--no-optional-locks"}, args...)...)
	cmd.Dir = dir
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed")
	case stderr.Len() > 0:
		return "", fmt.Errorf("git %s: %s", args[0], strings.TrimPrefix(strings.TrimSpace(stderr.String()), "fatal: "))
	}
	return "", fmt.Errorf("git %s: %w", args[0], err)
}

// gitLine runs a command that prints one line.
func gitLine(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := git(ctx, dir, args...)
	return strings.TrimSuffix(out, "\n"), err
}

func isShallow(ctx context.Context, dir string) bool {
	answer, _ := gitLine(ctx, dir, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

const deepen = `run "git fetch --unshallow", or set "fetch-depth: 0" for actions/checkout`
