package viewer

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/pdftest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

func TestAPDFIsReadSearchedComparedAndPublished(t *testing.T) {
	const u = "https://a.test/paper"
	second := string(pdftest.Text("On Wicks", "A wick draws paraffin upward."))
	dir, _ := storeOf(t,
		capture{url: u, kind: "application/pdf", at: may(1), body: string(pdftest.Text("On Wicks", "A wick draws oil upward."))},
		capture{url: u, kind: "application/octet-stream", at: may(2), body: second},
		capture{url: "https://a.test/cut", kind: "application/pdf", at: may(2), body: second[:30]})
	v := open(t, dir)
	get(t, v, newest("/read", u), http.StatusOK).has("h1", "On Wicks").has(".plain", "paraffin").has("[download]", "PDF")
	get(t, v, newest("/read", "https://a.test/cut"), http.StatusOK).has("h1", "This copy is a file")
	get(t, v, newest("/diff", u), http.StatusOK).has("del", "oil").has("ins", "paraffin")
	eventually(t, "the PDF is found by its text", func() bool {
		return strings.Contains(get(t, v, "/links?q=paraffin", http.StatusOK).text(".entry"), "On Wicks")
	})

	copies, files := exportTo(t, t.TempDir(), openPages(t, dir), saved.Filter{})
	page := files[copies[u]]
	if file := regexp.MustCompile(`files/\w+\.pdf`).FindString(page); files[file] != second || !strings.Contains(page, "paraffin") || len(copies) != 2 {
		t.Errorf("of %d copies, the PDF's page is %s", len(copies), page)
	}
}

func TestAPaperIsNamedByItsSource(t *testing.T) {
	const abstract, u = "https://arxiv.org/abs/2101.00001", "https://arxiv.org/pdf/2101.00001"
	dir := t.TempDir()
	write(t, dir, func(store *storage.Store) {
		keepDocument(t, store, abstract, may(1), []byte(`{"title": "On Lamps", "authors": ["A. Keeper"], "published": "2021-01-01T00:00:00Z"}`))
		paper := capture{url: u, kind: "application/pdf", body: string(pdftest.Text("Preprint", "Oil rises.")), at: may(1), asset: true}.keep(t, store)
		store.SaveCapture(storage.Capture{URL: u, At: may(1), RecordID: paper.ID, Standing: storage.Beside})
	})
	get(t, open(t, dir), newest("/read", u), http.StatusOK).has("h1", "On Lamps").has("main", "A. Keeper", "2021", "Oil rises.")
}

func TestTheSiteLeavesOutNoArchive(t *testing.T) {
	dir, _ := storeOf(t,
		capture{url: "https://a.test/open", kind: "text/html", at: may(1), body: htmlPage("Open", "It speaks of noarchive.")},
		capture{url: "https://a.test/closed", kind: "text/html", at: may(1), body: htmlPage("Closed", `<meta name="robots" content="index, noarchive">`)})
	site, err := ExportSite(t.Context(), t.TempDir(), openPages(t, dir), saved.Filter{})
	if err != nil || site != (Site{Pages: 1, NoArchive: 1}) {
		t.Errorf("got %+v, %v", site, err)
	}
}

func TestOlderAndNewerPassOverUnchangedNights(t *testing.T) {
	const u = "https://a.test/"
	var nights []capture
	for i, text := range []string{"first", "first", "second", "second", "second", "third", "third"} {
		nights = append(nights, capture{url: u, kind: "text/html", at: may(1 + i), body: htmlPage("Front", text)})
	}
	dir, _ := storeOf(t, nights...)
	v := open(t, dir)
	middle := get(t, v, address("/replay", u, may(4)), http.StatusOK)
	if older, newer := middle.attr("[rel=prev]", "href"), middle.attr("[rel=next]", "href"); older != address("/replay", u, may(2)) || newer != address("/replay", u, may(6)) {
		t.Errorf("older is %s, and newer %s", older, newer)
	}
	get(t, v, address("/replay", u, may(2)), http.StatusOK).counts("[rel=prev]", 0)
}

func TestFileName(t *testing.T) {
	for _, c := range []struct{ path, media, want string }{
		{"/pdf/2101.00001v2", "application/pdf", "2101.00001v2.pdf"},
		{"/10.1000/j.lamps", "application/pdf", "j.lamps.pdf"},
		{"/Paper.PDF", "application/pdf", "Paper.PDF"},
		{"/get.php?id=4", "image/jpeg", "get.php.jpg"},
		{"/", "application/zip", "a.test.zip"},
		{"/lamp-1.2.tgz", "application/gzip", "lamp-1.2.tgz"},
		{"/lamp", "application/octet-stream", "lamp"},
	} {
		if got := fileName(link.URL("https://a.test"+c.path), c.media); got != c.want {
			t.Errorf("%s as %s is named %q, want %q", c.path, c.media, got, c.want)
		}
	}
}

func TestCompareMarksOneCharacterOfJapanese(t *testing.T) {
	var marked []string
	for _, p := range compare("港は一日に二度、干上がります。", "港は一日に三度、干上がります。")[0].Pieces {
		if p.Added || p.Removed {
			marked = append(marked, p.Text)
		}
	}
	if got := strings.Join(marked, " "); got != "二 三" {
		t.Errorf("%q is marked", got)
	}
}
