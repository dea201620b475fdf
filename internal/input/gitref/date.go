package gitref

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/input/extract"
)

// ErrShallow is returned for a link that was added before a clone's first commit.
var ErrShallow = errors.New("the day it was cited is beyond this shallow clone; " + deepen)

// maxEdits bounds how many changes to a link's line are looked past.
const maxEdits = 50

// LinkDate returns the author's date of the commit that gave the file at path
// the link, looking past renames, moves and other edits to its line. It fails
// for a link that is not committed.
func LinkDate(ctx context.Context, path string, l extract.Link) (time.Time, error) {
	root, err := gitLine(ctx, filepath.Dir(path), "rev-parse", "--show-toplevel")
	if err != nil {
		return time.Time{}, err
	}
	origin, err := blame(ctx, root, l.Line, "--", realPath(path))
	if err != nil {
		return time.Time{}, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return time.Time{}, err
	}
	lines := linesWith(l.Written, path, string(content))
	nth := slices.Index(lines, l.Line)
	for edits := 0; edits < maxEdits && nth >= 0 && origin.parent != ""; edits++ {
		older, err := git(ctx, root, "cat-file", "blob", origin.parent+":"+origin.parentPath)
		if err != nil {
			return time.Time{}, err
		}
		had := linesWith(l.Written, origin.parentPath, older)
		if len(had) < len(lines) {
			break // this commit added it
		}
		if origin, err = blame(ctx, root, had[nth], origin.parent, "--", origin.parentPath); err != nil {
			return time.Time{}, err
		}
	}
	switch {
	case !origin.committed:
		return time.Time{}, errors.New("the link is not committed")
	case origin.boundary && isShallow(ctx, root):
		return time.Time{}, ErrShallow
	}
	return origin.date, nil
}

// linesWith returns the line of each mention of a link in a file's content.
func linesWith(written, name, content string) (lines []int) {
	file, _ := extract.Parse(name, strings.NewReader(content))
	for _, l := range file.Links {
		if l.Written == written {
			lines = append(lines, l.Line)
		}
	}
	return lines
}

// An origin is the change that last touched a line.
type origin struct {
	date                time.Time
	committed, boundary bool
	// parent is the commit before it, if that has the file.
	parent, parentPath string
}

func blame(ctx context.Context, root string, line int, where ...string) (o origin, _ error) {
	out, err := git(ctx, root, append([]string{"blame", "--porcelain", "--no-textconv", "-w", "-M", "-C", fmt.Sprintf("-L%d,%d", line, line)}, where...)...)
	if err != nil {
		return o, err
	}
	commit, _, _ := strings.Cut(out, " ")
	o.committed = strings.Trim(commit, "0") != ""
	for header := range strings.SplitSeq(out, "\n") {
		switch name, value, _ := strings.Cut(header, " "); name {
		case "boundary":
			o.boundary = true
		case "author-time":
			seconds, _ := strconv.ParseInt(value, 10, 64)
			o.date = time.Unix(seconds, 0).UTC()
		case "previous":
			o.parent, o.parentPath, _ = strings.Cut(value, " ")
			if plain, err := strconv.Unquote(o.parentPath); err == nil {
				o.parentPath = plain
			}
		}
	}
	return o, nil
}
