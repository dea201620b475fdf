package catalogue

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/viewer/search"
	"github.com/holdfast/holdfast/link"
)

// A row has what a query asks of an entry, packed so that a million are scanned in a moment.
// After the fixed fields come the numbers of its files, its pace key, and its folded spelling.
type row []byte

// Where a row's fields are.
const (
	positionAt  = 0
	keyAt       = 8 // the URL's, in the search index
	fileCountAt = 16
	hostSizeAt  = 20
	verdictAt   = 24 // an index into verdicts
	flagsAt     = 25
	newsAt      = 26
	filesAt     = 27

	fileSize = 4
)

var (
	order    = binary.BigEndian
	verdicts = link.Verdicts()
)

type flags uint8

const (
	isCited flags = 1 << iota
	isDropped
	isOnWeb
	isSaved
	isDrifted
	lacksFragment
	isInTrouble
)

func when(holds bool, flag flags) flags {
	if holds {
		return flag
	}
	return 0
}

// rankOf takes a verdict of a later release for unknown, as a [Tally] does.
func rankOf(v link.Verdict) int {
	if !slices.Contains(verdicts, v) {
		v = link.Unknown
	}
	return slices.Index(verdicts, v)
}

func (c *Catalogue) rowOf(e *Entry, saved Copy) string {
	r := make(row, filesAt, 128)
	for i, place := range e.Places {
		if i == 0 || e.Places[i-1].File != place.File {
			r = order.AppendUint32(r, uint32(c.fileNumbers[place.File]))
		}
	}
	host := ""
	if e.URL != "" {
		host = e.URL.PaceKey()
	}
	order.PutUint64(r[positionAt:], uint64(e.position))
	order.PutUint64(r[keyAt:], uint64(search.KeyOf(e.URL)))
	order.PutUint32(r[fileCountAt:], uint32((len(r)-filesAt)/fileSize))
	order.PutUint32(r[hostSizeAt:], uint32(len(host)))
	r[verdictAt] = byte(rankOf(e.Verdict))
	r[flagsAt] = byte(when(len(e.Places) > 0, isCited) | when(!e.Dropped.IsZero(), isDropped) | when(e.URL != "", isOnWeb) |
		when(!saved.At.IsZero(), isSaved) | when(e.Drifted, isDrifted) | when(e.FragmentMissing, lacksFragment) | when(e.InTrouble(), isInTrouble))
	r[newsAt] = byte(c.news(e, saved))
	return string(r) + host + fold(e.Cited())
}

// pressingKey sorts the newest trouble first.
func pressingKey(e *Entry) string {
	rank := 2 * rankOf(e.Verdict)
	if e.Drifted || e.FragmentMissing && e.Verdict.Works() {
		rank = 1 // after the dead
	}
	age := uint64(math.MaxInt64) - uint64(e.Since.UnixMicro())
	return string(order.AppendUint64([]byte{byte(rank)}, age))
}

func (r row) key() search.Key { return search.Key(order.Uint64(r[keyAt:])) }

func (r row) split() (files, host, folded []byte) {
	hostAt := filesAt + fileSize*order.Uint32(r[fileCountAt:])
	foldedAt := hostAt + order.Uint32(r[hostSizeAt:])
	return r[filesAt:hostAt], r[hostAt:foldedAt], r[foldedAt:]
}

// A Match is an entry that a query has found. [Catalogue.Entry] has the rest of it.
type Match struct {
	position scratch.Position
	verdict  uint8
	flags    flags
	News     News
	// files is valid only while the match is being visited.
	files []byte
}

func (r row) match(files []byte) Match {
	return Match{scratch.Position(order.Uint64(r[positionAt:])), r[verdictAt], flags(r[flagsAt]), News(r[newsAt]), files}
}

func (m Match) has(flag flags) bool { return m.flags&flag != 0 }

// Verdict is the entry's.
func (m Match) Verdict() link.Verdict { return verdicts[m.verdict] }

// Drifted is the entry's.
func (m Match) Drifted() bool { return m.has(isDrifted) }

// InTrouble is [Entry.InTrouble].
func (m Match) InTrouble() bool { return m.has(isInTrouble) }

func (m Match) isIn(file int) bool {
	for i := 0; i < len(m.files); i += fileSize {
		if int(order.Uint32(m.files[i:])) == file {
			return true
		}
	}
	return false
}
