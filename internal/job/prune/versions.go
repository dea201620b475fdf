package prune

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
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

// markVersions keeps the first capture of each stretch of one version. It also
// keeps the last whose body stays anyway, which tells how long the version lasted.
func (r *Retention) markVersions(ctx context.Context, captures []storage.Capture, keep []bool) error {
	digests, versions, err := r.readVersions(ctx, captures)
	if err != nil {
		return err
	}
	for start := 0; start < len(captures); {
		keep[start] = true
		stays, last, end := map[string]bool{}, start, start
		for ; end < len(captures) && versions[end] == versions[start]; end++ {
			stays[digests[end]] = stays[digests[end]] || keep[end]
			if stays[digests[end]] {
				last = end
			}
		}
		keep[last], start = true, end
	}
	return nil
}

func (r *Retention) readVersions(ctx context.Context, captures []storage.Capture) (digests []string, versions []version, _ error) {
	records := map[string]storage.Record{}
	for _, c := range captures {
		if _, known := records[c.RecordID]; !known {
			record, err := r.pages.Store.Record(c.RecordID)
			if errors.Is(err, storage.ErrDamaged) {
				record.Digest = c.RecordID
			} else if err != nil {
				return nil, nil, err
			}
			records[c.RecordID] = record
		}
		digests = append(digests, records[c.RecordID].Digest)
	}
	varies := slices.ContainsFunc(digests, func(digest string) bool { return digest != digests[0] })
	contents := map[string]string{}
	for _, c := range captures {
		record := records[c.RecordID]
		// Walls and error pages are evidence of a verdict, whatever their words.
		if _, known := contents[record.Digest]; varies && !known && c.Verdict.Works() {
			content, err := r.content(record)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, nil, err
			}
			contents[record.Digest] = content
		}
		versions = append(versions, version{c.Verdict, c.Reason, c.MovedTo, c.Private || record.Private, contents[record.Digest]})
	}
	return digests, versions, nil
}

// content returns a sum of a record's text, or of its bytes if it has no text to go by.
func (r *Retention) content(record storage.Record) (string, error) {
	isPage := document.KindOf(record.ContentType, nil) == document.HTML
	if record.Type != warc.Resource && !isPage {
		return record.Digest, nil
	}
	text, err := r.pages.Render(record, saved.Text)
	if err != nil || strings.TrimSpace(text) == "" {
		return record.Digest, nil
	}
	private, err := r.privacy.Record(record)
	if private && isPage && err == nil {
		// What only a private page names is private by that, so each address has to stay named.
		var page *document.Page
		page, err = recorded.Parse(r.pages.Store, record, document.Assets|document.Links)
		text += fmt.Sprint(page.Assets, page.Links)
	}
	return warc.Digest(sha256.Sum256([]byte(text))), err
}

// dropRepeats finds the revisits that no capture names and that say nothing new:
// format 1 has one for each night of a redirect, of robots.txt and of a 304.
func (r *Retention) dropRepeats(ctx context.Context) error {
	byURL := map[link.URL][]storage.Record{}
	for record, err := range r.pages.Store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		_, named := r.records[record.ID]
		if !named && record.Status == http.StatusNotModified {
			r.records[record.ID] = false
		} else if !named && record.Type == warc.Revisit {
			byURL[record.URL] = nil
		}
	}
	for record, err := range r.pages.Store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if records, ok := byURL[record.URL]; ok && r.KeepsRecord(record) {
			byURL[record.URL] = append(records, record)
		}
	}
	for _, records := range byURL {
		slices.SortFunc(records, func(a, b storage.Record) int { return a.Date.Compare(b.Date) })
		before := ""
		for _, record := range records {
			answer := r.answer(record)
			if _, named := r.records[record.ID]; !named && answer == before {
				r.records[record.ID] = false
			}
			before = answer
		}
	}
	return ctx.Err()
}

// answer tells a record from any that says something else.
func (r *Retention) answer(record storage.Record) string {
	body, err := r.pages.Store.Open(record)
	if err != nil {
		return record.ID
	}
	defer body.Close()
	return fmt.Sprint(record.Status, record.Private, record.Digest, body.Header["Location"], body.Header["Refresh"])
}
