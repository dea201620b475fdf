package prune

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// A version is what two captures have in common if either can stand for the other.
type version struct {
	verdict link.Verdict
	reason  link.Reason
	movedTo link.URL
	private bool
	content string
}

// markVersions keeps what each version of a URL needs.
func (r *retention) markVersions(ctx context.Context, captures []storage.Capture, keep []bool) error {
	u, standing := captures[0].URL, captures[0].Standing
	known, _, err := textSums(standing).Get(r.pages.Store, string(u))
	if err != nil {
		return err
	}
	texts := sumsByDigest{}
	maps.Copy(texts, known)
	digests, versions, err := r.readVersions(ctx, captures, texts)
	if err != nil {
		return err
	}
	if standing == storage.Good {
		if err := r.markAccepted(captures, keep); err != nil {
			return err
		}
	}
	markStretches(digests, versions, keep)

	stays := map[string]bool{}
	for i, digest := range digests {
		stays[digest] = stays[digest] || keep[i]
	}
	// Where every body stays, with its last sighting, so does the cited one, which takes long to find.
	if standing == storage.Good && slices.Contains(slices.Collect(maps.Values(stays)), false) {
		if err := r.markCited(captures, keep); err != nil {
			return err
		}
	}
	r.noteExpiring(captures, versions, keep)
	maps.DeleteFunc(texts, func(digest, _ string) bool { return !stays[digest] })
	if !maps.Equal(texts, known) {
		r.noteTexts(u, standing, texts)
	}
	return nil
}

// noteExpiring notes the kept records that are not the first of their version.
func (r *retention) noteExpiring(captures []storage.Capture, versions []version, keep []bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first := ""
	for i, c := range captures {
		if i == 0 || versions[i] != versions[i-1] {
			first = c.RecordID
		}
		if keep[i] && c.RecordID != first {
			r.expiring[c.RecordID] = true
		}
	}
}

// markStretches keeps the first capture of each stretch of one version. It also
// keeps the last whose body stays anyway, which tells how long the version lasted.
func markStretches(digests []string, versions []version, keep []bool) {
	for start := 0; start < len(keep); {
		keep[start] = true
		stays, last, end := map[string]bool{}, start, start
		for ; end < len(keep) && versions[end] == versions[start]; end++ {
			stays[digests[end]] = stays[digests[end]] || keep[end]
			if stays[digests[end]] {
				last = end
			}
		}
		keep[last], start = true, end
	}
}

func (r *retention) readVersions(ctx context.Context, captures []storage.Capture, texts sumsByDigest) (digests []string, versions []version, _ error) {
	records := map[string]storage.Record{}
	for _, c := range captures {
		if _, known := records[c.ContentID()]; !known {
			record, err := r.pages.Store.Record(c.ContentID())
			if errors.Is(err, storage.ErrDamaged) {
				record.Digest = c.ContentID()
			} else if err != nil {
				return nil, nil, err
			}
			records[c.ContentID()] = record
		}
		digests = append(digests, records[c.ContentID()].Digest)
	}
	varies := slices.ContainsFunc(digests, func(digest string) bool { return digest != digests[0] })
	contents := map[string]string{}
	for _, c := range captures {
		record := records[c.ContentID()]
		// Walls and error pages are evidence of a verdict, whatever their words.
		if _, known := contents[record.Digest]; varies && !known && c.Verdict.Works() {
			content, err := r.content(record, texts)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, nil, err
			}
			contents[record.Digest] = content
		}
		versions = append(versions, version{c.Verdict, c.Reason, c.MovedTo, c.Private || record.Private, contents[record.Digest]})
	}
	return digests, versions, nil
}

// content returns a sum of a record's text, or of its bytes if it has no text to go by. It reads texts first, and adds to it.
func (r *retention) content(record storage.Record, texts sumsByDigest) (string, error) {
	isPage := document.KindOf(record.ContentType, nil) == document.HTML
	if record.Type != warc.Resource && !isPage {
		return record.Digest, nil
	}
	if texts[record.Digest] == "" {
		text, err := r.pages.Render(record, saved.Text)
		if err != nil || strings.TrimSpace(text) == "" {
			return record.Digest, nil
		}
		texts[record.Digest] = sum(text)
	}
	private, err := r.privacy.Record(record)
	if !private || !isPage || err != nil {
		return texts[record.Digest], err
	}
	// What only a private page names is private by that, so each address has to stay named.
	page, err := recorded.Parse(r.pages.Store, record, document.Assets|document.Links)
	return sum(fmt.Sprint(texts[record.Digest], page.Assets, page.Links)), err
}

func sum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// sumsByDigest has a sum of the text of each of some payloads.
type sumsByDigest map[string]string

// textSums has those of each URL's versions, so that a prune reads only what is new since the last.
func textSums(standing storage.Standing) storage.Table[sumsByDigest] {
	return storage.Table[sumsByDigest]("texts " + standing)
}

func (r *retention) noteTexts(u link.URL, standing storage.Standing, texts sumsByDigest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.texts[standing] == nil {
		r.texts[standing] = map[link.URL]sumsByDigest{}
	}
	r.texts[standing][u] = texts
}

// remember saves what the next prune need not work out again.
func (r *retention) remember(store *storage.Store) {
	for standing, rows := range r.texts {
		for u, texts := range rows {
			textSums(standing).Put(store, string(u), texts)
		}
	}
}
