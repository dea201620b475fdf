// Package baseline keeps the list of links that are known to be dead or
// unknown, so that a run fails only for what is new or worse.
package baseline

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/job/draft"
	"github.com/holdfast/holdfast/link"
)

// Name is the file in the working folder.
const Name = ".holdfast-baseline"

// MaxSize is the largest file that is read.
const MaxSize = 64 << 20

const header = `# Links that were dead or unknown when this file was written. holdfast check fails
# only for a link that is not here, or is worse. holdfast check --update-baseline rewrites it.
`

// A Baseline is the entries of the file, and what a run has made of them.
type Baseline struct {
	old  map[string]entry // by [key]
	now  map[string]entry
	seen map[string]bool
}

type entry struct {
	verdict link.Verdict
	file    string // one that cites the link; it tells whether a run should have met it
}

// Read reads the file at path. One that is missing is empty.
func Read(path string) (*Baseline, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Parse(nil)
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > MaxSize) {
		return nil, fmt.Errorf("%s: not a regular file of at most %d MiB", path, MaxSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	b, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return b, nil
}

// Parse reads lines of a verdict, a link and perhaps a file, apart by white space.
func Parse(data []byte) (*Baseline, error) {
	b := &Baseline{old: map[string]entry{}, now: map[string]entry{}, seen: map[string]bool{}}
	number := 0
	for line := range strings.Lines(format.ToText(data)) {
		number++
		fields := append(strings.Fields(line), "")
		verdict := link.Verdict(strings.ToLower(fields[0]))
		switch {
		case verdict == "" || verdict[0] == '#':
		case verdict != link.Dead && verdict != link.Unknown || fields[1] == "":
			return nil, fmt.Errorf(`%d: want "dead" or "unknown", and then a link`, number)
		case b.old[fields[1]].verdict != link.Dead:
			b.old[fields[1]] = entry{verdict, fields[2]}
		}
	}
	return b, nil
}

// word makes text one field of a line.
func word(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			out.WriteString(url.PathEscape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// key names a link wherever it is cited: by its address or, on disk, by the path that it leads to.
func key(r *link.Result) string { return word(cmp.Or(r.Target, r.URL)) }

// secretKey is the key of a link that the file must not show, since it is committed.
func secretKey(r *link.Result) string {
	sum := sha256.Sum256([]byte(key(r)))
	return fmt.Sprintf("private:%x", sum[:12])
}

// citing returns the first file that cites a link, or else the first page, and whether both may be shown.
// A link that is in a file is no more secret than that file.
func citing(r *link.Result) (name string, shown bool) {
	var pages, files []string
	for _, citation := range r.Cited {
		if strings.Contains(citation.File, "://") {
			pages = append(pages, citation.File)
		} else {
			files = append(files, citation.File)
		}
	}
	if len(files) > 0 {
		return slices.Min(files), true
	}
	pages = slices.DeleteFunc(pages, hasSecret)
	if len(pages) > 0 {
		name = slices.Min(pages)
	}
	return name, !r.Private && !hasSecret(r.URL)
}

func hasSecret(address string) bool {
	ref, err := link.Parse(address)
	return err == nil && ref.Page().HasSecret()
}

// fileWord spells a citing file the same on every machine.
func fileWord(name string) string {
	if workDir, err := os.Getwd(); err == nil && filepath.IsAbs(name) {
		if local, err := filepath.Rel(workDir, name); err == nil && filepath.IsLocal(local) {
			name = local
		}
	}
	if name != "" && !strings.Contains(name, "://") {
		name = filepath.ToSlash(filepath.Clean(name))
	}
	return word(name)
}

// Add takes a result of the run, and reports whether the file has it already, as bad or worse.
func (b *Baseline) Add(r *link.Result) (known bool) {
	isBad := r.Verdict == link.Dead || r.Verdict == link.Unknown
	if !isBad && len(b.old) == 0 {
		return false
	}
	key := key(r)
	old, listed := b.old[key]
	if !listed && len(b.old) > 0 && r.Via != link.ViaDisk {
		key = secretKey(r)
		old, listed = b.old[key]
	}
	if listed {
		b.seen[key] = true
	}
	switch noEvidence := r.Reason.Unasked() || r.Reason == link.Offline; {
	case listed && noEvidence:
		b.now[key] = old
	case isBad && r.Reason != link.OutOfTime: // which says nothing of the link
		b.enter(r)
	}
	return isBad && listed && (old.verdict == link.Dead || r.Verdict == link.Unknown)
}

func (b *Baseline) enter(r *link.Result) {
	file, shown := citing(r)
	if shown {
		b.now[key(r)] = entry{r.Verdict, fileWord(file)}
	} else {
		b.now[secretKey(r)] = entry{verdict: r.Verdict}
	}
}

// Finish keeps the entries that the run had no cause to meet, given the files whose every
// link it reported. It returns the others that no longer hold: their links work, or are not cited.
func (b *Baseline) Finish(covered []string) (stale []string) {
	if len(b.old) == 0 {
		return nil
	}
	isCovered := make(map[string]bool, len(covered))
	for _, name := range covered {
		isCovered[fileWord(name)] = true
	}
	for key, old := range b.old {
		switch _, holds := b.now[key]; {
		case holds:
		case b.seen[key] || isCovered[old.file] || isGone(old.file) && len(covered) > 0:
			stale = append(stale, key)
		default:
			b.now[key] = old
		}
	}
	slices.Sort(stale)
	return stale
}

func isGone(file string) bool {
	if file == "" || file == "-" || strings.Contains(file, "://") {
		return false
	}
	_, err := os.Stat(file)
	_, decodedErr := os.Stat(link.Unescape(file))
	return errors.Is(err, fs.ErrNotExist) && errors.Is(decodedErr, fs.ErrNotExist)
}

// Len counts the entries that [Baseline.Write] would write.
func (b *Baseline) Len() int { return len(b.now) }

// Write replaces the file in one step with the entries as they are after [Baseline.Finish].
func (b *Baseline) Write(path string) error {
	var lines []string
	for key, e := range b.now {
		lines = append(lines, strings.TrimSpace(string(e.verdict)+" "+key+" "+e.file)+"\n")
	}
	slices.Sort(lines)
	folder, err := draft.NewFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Remove()
	if err := os.WriteFile(folder.Path(Name), []byte(header+strings.Join(lines, "")), 0o666); err != nil {
		return err
	}
	return os.Rename(folder.Path(Name), path)
}
