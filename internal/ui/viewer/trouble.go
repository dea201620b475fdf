package viewer

import (
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/link"
)

// A trouble is a link that needs attention. On a file's page it has a line and a sentence.
type trouble struct {
	row
	Line     int
	Sentence sentence
	Steps    []step
}

// A step is something to do about a trouble: text to copy, or a page to open.
type step struct{ Label, Text, Address string }

// defaultStore is the folder that commands need not be told of.
const defaultStore = ".holdfast"

// steps returns what can be done about a link that some files cite.
func (v *Viewer) steps(r row, files []string) (steps []step) {
	offer := func(label, text string) { steps = append(steps, step{Label: label, Text: text}) }
	var paths []string
	for _, file := range files {
		if strings.HasPrefix(file, "-") {
			file = "./" + file
		}
		if !cited.IsPage(file) {
			paths = append(paths, file)
		}
	}
	inFile := len(paths) > 0
	if r.Drifted {
		steps = append(steps, step{Label: "See what changed", Address: address("/diff", r.URL, time.Time{})})
	}
	if !r.Copy.At.IsZero() && (r.Drifted || r.Verdict != link.Moved) {
		steps = append(steps, step{Label: "Read the saved copy", Address: address("/read", r.URL, time.Time{})})
	}
	switch {
	case r.Drifted:
		offer("Accept the page as it is now", v.command("accept", string(r.URL)))
	case r.Verdict == link.Moved:
		offer("The new address", r.MovedTo)
		if inFile {
			offer("Put it in the file", v.command("fix --write", paths...))
		}
	case r.Verdict == link.Dead && r.URL != "" && r.Reason != link.FragmentMissing && inFile:
		offer("Point it at a snapshot", v.command("fix --write", paths...))
	case r.FragmentMissing || r.Reason == link.FragmentMissing:
		if page, _, _ := strings.Cut(r.Cited(), "#"); page != "" {
			offer("The page without the fragment", page)
		}
	case r.URL != "" && (r.Reason.Unasked() || r.Reason == link.Throttled):
		offer("Ask again later", v.command("check", string(r.URL)))
		return steps
	}
	if inFile && !r.Verdict.Works() {
		offer("Let builds pass anyway", v.command("check --update-baseline", paths...))
	}
	return steps
}

// command returns a line for a shell, which works on the viewer's store.
func (v *Viewer) command(name string, arguments ...string) string {
	words := []string{"holdfast", name}
	if dir := v.pages.Store.Dir(); filepath.Clean(dir) != defaultStore {
		words = append(words, "--store", quote(dir))
	}
	for _, argument := range arguments {
		words = append(words, quote(argument))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./:@%+,-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// maxPaths is how many of the files that cite a link a command names.
const maxPaths = 10

// troubles describes entries in trouble, wherever they are cited.
func (v *Viewer) troubles(s *snapshot, entries []*catalogue.Entry) []trouble {
	troubles, names := make([]trouble, len(entries)), v.names()
	for i, r := range v.rows(s, entries, "") {
		var files []string
		for _, name := range first(filesOf(r.Entry), maxPaths) {
			files = append(files, names.Typed(name))
		}
		troubles[i] = trouble{row: r, Steps: v.steps(r, files)}
	}
	return troubles
}
