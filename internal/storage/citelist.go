package storage

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// A CiteList gathers the citations of one file. A long one waits on disk, in sorted runs.
type CiteList struct {
	dir     string
	limit   int
	held    []Cite
	spilled *os.File
	runs    []*io.SectionReader
	size    int64
}

// maxHeldCites is how many citations of a file are in memory at once.
const maxHeldCites = 100_000

// NewCiteList returns an empty list, which [Store.SaveCiteList] uses up.
func (s *Store) NewCiteList() *CiteList { return &CiteList{dir: s.Dir(), limit: maxHeldCites} }

// Add takes one more citation.
func (l *CiteList) Add(cite Cite) error {
	l.held = append(l.held, cite)
	if len(l.held) < l.limit {
		return nil
	}
	return l.spill()
}

func compareCites(a, b Cite) int {
	return cmp.Or(strings.Compare(string(a.URL), string(b.URL)), a.Line-b.Line)
}

func (l *CiteList) spill() (err error) {
	if l.spilled == nil {
		l.spilled, err = os.CreateTemp(l.dir, "citations-*.tmp")
		if err != nil {
			return err
		}
		os.Remove(l.spilled.Name()) // so that a kill leaves nothing; Windows waits for Close
	}
	slices.SortFunc(l.held, compareCites)
	w := bufio.NewWriter(l.spilled)
	start := l.size
	var record []byte
	for _, cite := range l.held {
		record = binary.AppendUvarint(record[:0], uint64(cite.Line))
		record = binary.AppendUvarint(record, uint64(len(cite.URL)))
		record = append(record, cite.URL...)
		w.Write(record) // Flush returns the error
		l.size += int64(len(record))
	}
	l.runs = append(l.runs, io.NewSectionReader(l.spilled, start, l.size-start))
	l.held = nil
	return w.Flush()
}

// Close frees what the list holds.
func (l *CiteList) Close() {
	if l.spilled != nil {
		l.spilled.Close()
		os.Remove(l.spilled.Name())
	}
	*l = CiteList{dir: l.dir, limit: l.limit}
}

// A citeRun is sorted citations, of which head is the first that has not been taken.
type citeRun struct {
	head Cite
	next func() (Cite, error)
}

func readCite(r *bufio.Reader) (Cite, error) {
	line, err := binary.ReadUvarint(r)
	if err != nil {
		return Cite{}, err
	}
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return Cite{}, err
	}
	url := make([]byte, size)
	_, err = io.ReadFull(r, url)
	return Cite{link.URL(url), int(line)}, err
}

// A citeMerge takes the citations off a list in the order of their URLs.
type citeMerge struct {
	runs []*citeRun // in the order of their heads
	err  error
}

func (l *CiteList) merge() *citeMerge {
	m := new(citeMerge)
	held := l.held
	slices.SortFunc(held, compareCites)
	m.advance(&citeRun{next: func() (cite Cite, _ error) {
		if len(held) == 0 {
			return cite, io.EOF
		}
		cite, held = held[0], held[1:]
		return cite, nil
	}})
	for _, run := range l.runs {
		r := bufio.NewReader(run)
		m.advance(&citeRun{next: func() (Cite, error) { return readCite(r) }})
	}
	return m
}

// advance gives a run its next head, and its place among the others.
func (m *citeMerge) advance(run *citeRun) {
	head, err := run.next()
	if err != nil {
		if err != io.EOF {
			m.err = err
		}
		return
	}
	run.head = head
	at, _ := slices.BinarySearchFunc(m.runs, head, func(other *citeRun, head Cite) int { return compareCites(other.head, head) })
	m.runs = slices.Insert(m.runs, at, run)
}

// peek returns the next URL, or "" at the end.
func (m *citeMerge) peek() link.URL {
	if len(m.runs) == 0 {
		return ""
	}
	return m.runs[0].head.URL
}

// take returns the lines of the next URL.
func (m *citeMerge) take() (lines []int) {
	for u := m.peek(); len(m.runs) > 0 && m.peek() == u; {
		run := m.runs[0]
		lines = append(lines, run.head.Line)
		m.runs = slices.Delete(m.runs, 0, 1)
		m.advance(run)
	}
	return slices.Compact(lines)
}
