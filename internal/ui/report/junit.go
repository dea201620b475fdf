package report

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	Summary  string      `xml:"system-out"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a test case for each listed link and for each sum.
func writeJUnit(w *bufio.Writer, d *digest, run Run) error {
	suite := junitSuite{Name: "holdfast", Time: fmt.Sprintf("%.3f", run.Elapsed.Seconds()), Summary: d.tally.summary(run)}
	for _, g := range d.sorted() {
		for _, s := range g.sortedSums() {
			suite.add(g, junitCase{Name: Clean(s.subject())}, s.message(g), "")
		}
		for _, r := range g.listed {
			first := firstCitation(&r)
			var cited string
			if len(r.Cited) > 0 {
				cited = Clean("Cited in " + strings.Join(places(r.Cited), ", "))
			}
			suite.add(g, junitCase{Name: Clean(r.URL), File: Clean(first.File), Line: first.Line}, d.message(g, &r), cited)
		}
	}
	w.WriteString(xml.Header + "<testsuites>\n")
	enc := xml.NewEncoder(w)
	enc.Indent("  ", "  ")
	err := enc.Encode(suite)
	w.WriteString("\n</testsuites>\n")
	return err
}

func (s *junitSuite) add(g *group, c junitCase, message, cited string) {
	c.Class = Clean(g.id())
	switch {
	case g.level == failure:
		c.Failure = &junitOutcome{message, cited}
		s.Failures++
	case g.section.isUnknown() || g.section >= known && g.section <= skipped || g.section == malformed:
		c.Skipped = &junitOutcome{message, cited}
		s.Skipped++
	case g.section != alive:
		c.Output = strings.TrimSpace(message + " " + cited)
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}
