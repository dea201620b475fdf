package export

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/holdfast/holdfast/internal/job/dataset"
)

// manifestSuffix turns an export's name into its manifest's.
const manifestSuffix = ".manifest.json"

// A Manifest describes an export.
type Manifest struct {
	Command  string         `json:"command"`
	Software string         `json:"software"`
	Created  time.Time      `json:"created"`
	Table    Table          `json:"table,omitempty"`
	File     File           `json:"file"`
	Counts   map[string]int `json:"counts"`
	LeftOut  []Omission     `json:"not_collected"`
	// Collections are the runs of holdfast hn that the store knows of.
	Collections []dataset.Collection `json:"collections,omitempty"`
}

// A File is an export with its checksum.
type File struct {
	Name   string `json:"name"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// An Omission is something that an export lacks. Count is zero if it cannot be known.
type Omission struct {
	What  string `json:"what"`
	Why   string `json:"why"`
	Count int    `json:"count,omitempty"`
}

var (
	leftPrivate   = Omission{What: "private", Why: "reached with credentials or by an address with a secret; --include-private admits it"}
	leftDrifted   = Omission{What: "drifted", Why: "a later capture differs from the cited copy, which stands for the link; holdfast accept or --latest takes the later one"}
	leftNoArchive = Omission{What: "noarchive", Why: "the page is marked noarchive, which asks that no copy of it be shown in public"}
	leftDamaged   = Omission{What: "damaged", Why: "the capture cannot be read; holdfast verify names the file"}
)

// omit counts n more of a kind.
func (m *Manifest) omit(kind Omission, n int) {
	if n == 0 {
		return
	}
	i, found := slices.BinarySearchFunc(m.LeftOut, kind.What, func(o Omission, what string) int { return strings.Compare(o.What, what) })
	if !found {
		m.LeftOut = slices.Insert(m.LeftOut, i, kind)
	}
	m.LeftOut[i].Count += n
}

// Notes says in a few lines what was written, and what a user might not expect to be missing.
func (m *Manifest) Notes() []string {
	count := fmt.Sprint("rows: ", m.Counts["rows"])
	if m.Table == "" {
		count = fmt.Sprint("pages: ", m.Counts["pages"])
	}
	notes := []string{fmt.Sprintf("wrote %s and its manifest (%s, %s)", m.File.Name, count, humanize.IBytes(uint64(m.File.Bytes)))}
	for _, o := range m.LeftOut {
		if slices.Contains([]string{leftPrivate.What, leftDamaged.What, leftDrifted.What}, o.What) {
			notes = append(notes, o.note())
		}
	}
	for _, c := range m.Collections {
		if !c.Finished || c.Gaps > 0 {
			notes = append(notes, "this collection is incomplete: "+c.Command)
		}
	}
	return notes
}

func (o Omission) note() string { return fmt.Sprintf("left out %d: %s", o.Count, o.Why) }

// Notes says what an export that has no manifest lacks.
func Notes(drifted, private, noArchive int) (notes []string) {
	var m Manifest
	m.omit(leftDrifted, drifted)
	m.omit(leftPrivate, private)
	m.omit(leftNoArchive, noArchive)
	for _, o := range m.LeftOut {
		notes = append(notes, o.note())
	}
	return notes
}

func (m *Manifest) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(m)
}

var plainWord = regexp.MustCompile(`^[\w.:+-]+$`)

// command is made from the job, not copied from the command line, so that it has no secret and no local path.
func (j Job) command() string {
	command := "holdfast export"
	add := func(flag, value string) {
		if value != "" && !plainWord.MatchString(value) {
			value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
		if value != "" {
			command += " --" + flag + " " + value
		}
	}
	addTime := func(flag string, t time.Time) {
		if !t.IsZero() {
			add(flag, t.UTC().Format(time.RFC3339Nano))
		}
	}
	add("table", string(j.Table))
	add("to", filepath.Base(j.To))
	addTime("since", j.Filter.Since)
	addTime("until", j.Filter.Until)
	for _, host := range j.Filter.Hosts {
		add("host", host)
	}
	for _, verdict := range j.Filter.Verdicts {
		add("verdict", string(verdict))
	}
	if j.Latest {
		command += " --latest"
	}
	if j.Filter.IncludePrivate {
		command += " --include-private"
	}
	return command
}
