package export_test

import (
	"testing"

	"github.com/holdfast/holdfast/internal/job/export"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

func TestRanks(t *testing.T) {
	f := newFixture(t)
	top := hackernews.Ranking{List: hackernews.TopStories, IDs: []hackernews.ID{7, 5}, Items: []*hackernews.Item{{ID: 7, Score: 3, Descendants: new(0)}, nil}}
	ask := hackernews.Ranking{List: hackernews.AskStories, IDs: []hackernews.ID{9}}
	f.document(1, top.List.APIURL(), storage.Good, top.Document())
	f.document(2, ask.List.URL(), storage.Good, ask.Document())
	f.document(3, top.List.APIURL(), storage.Good, top.Document())
	f.want(export.Ranks, saved.Filter{}, "list rank id score descendants captured_at",
		"top 1 7 3 0 2026-01-01T00:00:00.000Z",
		"top 2 5 <nil> <nil> 2026-01-01T00:00:00.000Z",
		"ask 1 9 <nil> <nil> 2026-01-02T00:00:00.000Z",
		"top 1 7 3 0 2026-01-03T00:00:00.000Z",
		"top 2 5 <nil> <nil> 2026-01-03T00:00:00.000Z")
	f.want(export.Ranks, saved.Filter{Since: day(2), Until: day(3)}, "id", "9")
}

func TestSpellingsShareAnArticleID(t *testing.T) {
	f := newFixture(t)
	canonical := func(href string) string { return `<head><link rel="Canonical" href="` + href + `"></head><body>Text` }
	moved := link.Because(link.PermanentRedirect, "")
	moved.MovedTo = "https://blog.test/essay/"
	f.check(1, "https://old.test/1", moved)
	f.page(1, "https://blog.test/amp/7", "text/html", canonical("../essay"), false)
	f.page(2, "https://blog.test/amp/7", "text/html", canonical("https://casino.test/win"), false)
	f.page(1, "https://blog.test/other", "text/html", canonical("/"), false)
	f.page(1, "https://blog.test/inside", "text/html", canonical("/unreleased"), true)
	for i, url := range []string{
		"https://blog.test/essay", "http://www.blog.test/essay/?utm_source=hn", "https://old.test/1", "https://blog.test/amp/7",
		"https://blog.test/other", "https://blog.test/inside", "",
	} {
		story := hntest.Thread(hackernews.ID(i+1), 0)[0]
		story.URL = url
		f.alone(3, story)
	}
	const essay = "blog.test/essay"
	f.want(export.HN, saved.Filter{}, "article_id", essay, essay, essay, essay, "blog.test/other", "blog.test/inside", "<nil>")
}
