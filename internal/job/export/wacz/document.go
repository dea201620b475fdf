package wacz

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"html/template"
	"net/http"
	"sync"

	"github.com/microcosm-cc/bluemonday"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/storage"
)

// addDocumentPage writes a source's document as a page that a replay tool can show, and returns
// its line for the index. The document itself stays in the file, for programs and for merging.
func (c *choice) addDocumentPage(m *member, document storage.Record) (warc.IndexLine, error) {
	page, err := c.documentPage(document)
	if err != nil {
		return warc.IndexLine{}, err
	}
	header := &warc.Header{Type: warc.Resource, ID: warc.NewID(), Date: document.Date, TargetURI: string(document.URL),
		ContentType: "text/html; charset=utf-8", ConcurrentTo: document.ID, PayloadDigest: warc.Digest(sha256.Sum256(page))}
	if !c.good.Has(document.ID) {
		header.Extra = []warc.Field{{Name: storage.PartialField, Value: "true"}}
	}
	line := warc.IndexLine{URL: header.TargetURI, Date: header.Date, MIME: header.ContentType, Status: http.StatusOK, Digest: header.PayloadDigest, Offset: m.size}
	err = warc.Write(m, header, bytes.NewReader(page))
	line.Length = m.size - line.Offset
	return line, err
}

var documentTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Parse(`<!DOCTYPE html>
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{.Title}}</title>
<style>body { max-width: 44rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.5 sans-serif } pre { white-space: pre-wrap } img { max-width: 100% }</style>
<h1 dir="auto">{{.Title}}</h1>
<p>{{.Author}}{{if not .Date.IsZero}} {{.Date.Format "2 January 2006"}}{{end}}</p>
{{with .Body}}<div dir="auto">{{.}}</div>{{else}}<pre>{{.Text}}</pre>{{end}}`))
})

var sanitiser = sync.OnceValue(bluemonday.UGCPolicy)

// documentPage returns a thread's own page, or one with another document's prose.
func (c *choice) documentPage(document storage.Record) ([]byte, error) {
	if thread, err := c.saved.Thread(document); err == nil {
		return thread.HTML(), nil
	}
	a, err := c.saved.Article(document)
	if err != nil {
		return nil, err
	}
	a.Title = cmp.Or(a.Title, string(document.URL))
	var page bytes.Buffer
	err = documentTemplate().Execute(&page, struct {
		article.Article
		Body template.HTML
	}{a, template.HTML(sanitiser().Sanitize(a.HTML))})
	return page.Bytes(), err
}
