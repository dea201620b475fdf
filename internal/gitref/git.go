// Package gitref asks git which links a change adds, and when a line was written.
package gitref

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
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

// LineDate returns the author's date of the commit that gave a file the line,
// looking past renames, moves and changes of white space. It fails for a line
// that is not committed, and for one that is older than a shallow clone.
func LineDate(ctx context.Context, file string, line int) (time.Time, error) {
	dir := filepath.Dir(file)
	out, err := git(ctx, dir, "blame", "--porcelain", "--no-textconv", "-w", "-M", "-C", fmt.Sprintf("-L%d,%d", line, line), "--", filepath.Base(file))
	if err != nil {
		return time.Time{}, fmt.Errorf("%s:%d: %w", file, line, err)
	}
	if commit, _, _ := strings.Cut(out, " "); strings.Trim(commit, "0") == "" {
		return time.Time{}, fmt.Errorf("%s:%d: the line is not committed", file, line)
	}
	if strings.Contains(out, "\nboundary\n") && isShallow(ctx, dir) {
		return time.Time{}, fmt.Errorf("%s:%d: the line is older than this shallow clone; %s", file, line, deepen)
	}
	_, field, _ := strings.Cut(out, "\nauthor-time ")
	field, _, _ = strings.Cut(field, "\n")
	seconds, err := strconv.ParseInt(field, 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("%s:%d: git blame gave no date", file, line)
	}
	return time.Unix(seconds, 0).UTC(), nil
}
