package report

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/holdfast/holdfast/link"
)

var (
	githubLevels    = [...]string{notice: "notice", warning: "warning", failure: "error"}
	commandData     = strings.NewReplacer("%", "%25")
	commandProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeGitHub writes workflow commands, which GitHub Actions shows as annotations.
func writeGitHub(w *bufio.Writer, d *digest, run Run) error {
	for _, g := range d.sorted() {
		if g.level == fine {
			continue
		}
		for _, s := range g.sortedSums() {
			annotate(w, g, link.Citation{}, s.message(g))
		}
		for _, r := range g.listed {
			message := d.message(g, &r)
			for _, c := range citations(&r) {
				annotate(w, g, c, message)
			}
		}
	}
	fmt.Fprintln(w, d.tally.summary(run))
	return nil
}

func annotate(w *bufio.Writer, g *group, c link.Citation, message string) {
	fmt.Fprintf(w, "::%s ", githubLevels[g.level])
	if isWebAddress(c.File) {
		message += " Cited by " + Clean(c.File)
	} else if c.File != "" {
		fmt.Fprintf(w, "file=%s,", commandProperty.Replace(Clean(filepath.ToSlash(c.File))))
		if c.Line > 0 {
			fmt.Fprintf(w, "line=%d,", c.Line)
		}
	}
	fmt.Fprintf(w, "title=%s::%s\n", commandProperty.Replace(Clean(g.title())), commandData.Replace(message))
}
