package merge

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// isOurs reports whether a warcinfo record says that holdfast wrote its file.
func isOurs(info *warc.Record) bool {
	fields, _ := io.ReadAll(io.LimitReader(info.Block, 4<<10))
	return bytes.Contains(fields, []byte("software: holdfast"))
}

// noteResource takes a source's document from a WACZ file of ours. The page that was made from it is passed over.
func (in *importer) noteResource(record *warc.Record, u link.URL, at place) {
	if document := in.byName[record.ConcurrentTo]; document != nil {
		document.partial = slices.ContainsFunc(record.Extra, func(f warc.Field) bool { return f.Name == storage.PartialField })
	}
	id := recordID(record.ID)
	if record.ContentType != "application/json" || in.byName[id] != nil {
		return
	}
	a := &answer{id: id, keptAs: id, url: u, date: record.Date, place: at, document: true,
		private: storage.IsPrivate(&record.Header), excluded: in.merger.Excludes(u, "")}
	in.byName[id] = a
	in.hasDocument[u] = true
	in.answers = append(in.answers, a)
}

func (in *importer) keepDocument(ctx context.Context, a *answer, record *warc.Record) error {
	body, err := warc.NewSpool(in.store.SpoolDir(), record.Block)
	if err != nil {
		return err
	}
	defer body.Close()
	return in.merger.AddDocument(ctx, a.keptAs, a.url, a.date, a.private, body)
}

// judgeDocument returns the finding and the standing of a link that ends at a document.
func (in *importer) judgeDocument(document storage.Record) (link.Finding, storage.Standing) {
	finding := link.Because(link.OK, "")
	if source, _ := in.sources.Match(link.Ref{URL: document.URL}); source != nil {
		finding.Via = source.Info().Name
	}
	if in.byName[document.ID].partial {
		return finding, storage.Bad
	}
	return finding, storage.Good
}
