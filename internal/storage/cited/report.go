package cited

import (
	"encoding/binary"
	"hash/fnv"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// reports is keyed by the names of files.
const reports storage.Table[report] = "reports"

// noFile is the key of the report on links that were given with no file. It has
// only those that the last such run never asked about.
const noFile = ""

// lastRun has one row: when the last run over files began.
const lastRun storage.Table[time.Time] = "reported"

// A report is what the last run said of one file's links, where the store would
// not otherwise know it: of links on disk, other spellings and fragments, and
// links that were skipped or never asked.
type report struct {
	Results []result `json:"results,omitempty"`
	// Working has 8 bytes of hash for each link on disk that is in order. A built site has very many.
	Working []byte `json:"working,omitempty"`
}

func (r report) hashes() (hashes []uint64) {
	for rest := r.Working; len(rest) >= 8; rest = rest[8:] {
		hashes = append(hashes, binary.BigEndian.Uint64(rest))
	}
	return hashes
}

// maxResults bounds a file's report. Its further links are known by their URL's own verdict.
const maxResults = 20_000

// A key tells the links of a report apart.
type key struct {
	Cited string `json:"cited"`
	// Target is the name of the file that a link on disk leads to.
	Target string `json:"target,omitempty"`
}

func (k key) hash() uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(k.Cited + "\x00" + k.Target))
	return hash.Sum64()
}

type result struct {
	key
	Lines []int `json:"lines"`
	link.Finding
	FragmentMissing bool `json:"fragment_missing,omitempty"`
	// Checked is zero for a link that needs no request.
	Checked time.Time `json:"checked,omitzero"`
	// Since is when this verdict was first reported, in place of Was.
	Since time.Time    `json:"since"`
	Was   link.Verdict `json:"was,omitempty"`
}

// url returns the address to fetch, or "" for a link that is not on the web.
func (r *result) url() link.URL {
	if r.Via == link.ViaDisk {
		return ""
	}
	ref, _ := link.Parse(r.Cited)
	return ref.Page()
}
