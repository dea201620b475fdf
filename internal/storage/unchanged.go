package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/coding"
	"github.com/holdfast/holdfast/internal/page/tokens"
	"github.com/holdfast/holdfast/internal/storage/index"
)

// A lastAnswer is a value of [index.Latest]: the newest record of a URL.
type lastAnswer struct {
	date time.Time
	head headSum
	id   string
}

// A headSum stands for all of an answer that matters besides its body.
type headSum [8]byte

// tellingHeaders change what an answer is to a reader, or what may be done with it. The rest, such as Date, vary without that.
var tellingHeaders = []string{"Content-Type", "Content-Encoding", "Content-Disposition", "Content-Range", "Location", "Refresh",
	"X-Robots-Tag", "Tdm-Reservation", "Content-Signal"}

func (p *fileRecord) headSum() headSum {
	head := fmt.Appendf(nil, "%d %t", p.status, p.isPrivate())
	for _, name := range tellingHeaders {
		head = append(append(head, '\n'), strings.Join(p.http[name], ",")...)
	}
	sum := sha256.Sum256(head)
	return headSum(sum[:])
}

func (a lastAnswer) encode() []byte {
	return slices.Concat([]byte(timeKey(a.date)), a.head[:], []byte(a.id))
}

func decodeLastAnswer(data []byte) (lastAnswer, bool) {
	const idStart = timeKeySize + len(headSum{})
	if len(data) <= idStart {
		return lastAnswer{}, false
	}
	return lastAnswer{keyTime(data), headSum(data[timeKeySize:]), string(data[idStart:])}, true
}

func (t *txn) applyLatest(p *fileRecord) {
	if isMade(p.Type) || p.status == http.StatusNotModified || p.TargetURI == "" {
		return
	}
	last, found := decodeLastAnswer(t.Get(index.Latest, p.TargetURI))
	if !found || !last.date.After(p.Date) || isAhead(last.date, p.Date) {
		t.Put(index.Latest, p.TargetURI, lastAnswer{p.Date, p.headSum(), p.ID}.encode())
	}
}

// validatorsLast is how long a revisit stands for answers that have its body and other
// validators. New ones are worth a record, but some servers make them up every time.
const validatorsLast = 30 * 24 * time.Hour

// unchanged returns the last record of the answer's URL, if that says the same and is sound.
func (s *Store) unchanged(ctx context.Context, answer *pendingRecord, body warc.Block) (Record, bool, error) {
	data, err := s.get(index.Latest, answer.TargetURI)
	latest, found := decodeLastAnswer(data)
	if !found || latest.head != answer.headSum() {
		return Record{}, false, err
	}
	last, err := s.Record(latest.id)
	if errors.Is(err, ErrDamaged) || last.Truncated {
		return Record{}, false, nil
	} else if err != nil {
		return Record{}, false, err
	}
	now := answer.record()
	if last.Digest != now.Digest {
		return last, s.differsInTokens(last, answer.http, body), nil
	}
	sameValidators := last.ETag == now.ETag && last.LastModified == now.LastModified
	if !sameValidators && (last.Type != warc.Revisit || now.Date.Sub(last.Date).Abs() > validatorsLast) {
		return Record{}, false, nil
	}
	// The bytes in hand must not be given up for a copy that has rotted.
	sound := s.Check(ctx, last) == nil
	return last, sound, ctx.Err()
}

// maxTokenPage bounds the memory of comparing two pages.
const maxTokenPage = 4 << 20

// differsInTokens reports whether a body is the page in a record but for what a server makes up for each request.
func (s *Store) differsInTokens(record Record, header http.Header, body warc.Block) bool {
	if !strings.Contains(strings.ToLower(record.ContentType), "html") || body.Size() >= maxTokenPage {
		return false
	}
	s.compressing <- struct{}{}
	defer func() { <-s.compressing }()
	before, err := s.Content(record, maxTokenPage)
	if err != nil || len(before) == maxTokenPage {
		return false
	}
	decoded, err := coding.NewReader(strings.Join(header["Content-Encoding"], ","), io.NewSectionReader(body, 0, body.Size()))
	if err != nil {
		return false
	}
	defer decoded.Close()
	now, err := io.ReadAll(io.LimitReader(decoded, maxTokenPage))
	return err == nil && len(now) < maxTokenPage && tokens.OnlyDifference(before, now)
}
