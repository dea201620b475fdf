package article

import (
	"flag"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"

	"github.com/holdfast/holdfast/internal/page/document"
)

var (
	sample = flag.Int("pages", 4, "the most pages of each manual to make pairs from")
	tuning = flag.Bool("tuning", false, "use the half of the pages that thresholds are chosen on, not the held-out half")
)

// A manual says how to tell the article of one of its pages from the furniture.
type manual struct {
	folder  string
	article func(*goquery.Document) *goquery.Selection
}

var manuals = []manual{
	{"/usr/share/doc/postgresql-doc-15/html", func(d *goquery.Document) *goquery.Selection {
		return d.Find("body").Children().Not(".navheader, .navfooter")
	}},
	{"/usr/share/doc/python3.11/html", func(d *goquery.Document) *goquery.Selection {
		return d.Find("div.body").Contents()
	}},
	{"/usr/share/doc/sqlite3", func(d *goquery.Document) *goquery.Selection {
		return d.Find("body:has(.mainmenu)").Contents().Not(":has(.mainmenu), script")
	}},
}

// A page is an article and the furniture around it.
type page struct{ name, before, article, after string }

// minWords leaves out pages that are only a heading and a pointer.
const minWords = 25

// pages returns a seeded sample from one half of the manual.
func (m manual) pages(t *testing.T, rng *rand.Rand) []page {
	folder := os.DirFS(m.folder)
	var names []string
	fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(name, ".html") && (crc32.ChecksumIEEE([]byte(name))%2 == 0) == *tuning {
			names = append(names, name)
		}
		return nil
	})
	if len(names) == 0 {
		t.Skipf("no manual in %s", m.folder)
	}
	rng.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	var pages []page
	for _, name := range names {
		if len(pages) == *sample {
			break
		}
		body, err := fs.ReadFile(folder, name)
		if err != nil {
			t.Fatal(err)
		}
		if p := m.split(t, name, string(body)); len(strings.Fields(document.VisibleText([]byte(p.article)))) >= minWords {
			pages = append(pages, p)
		}
	}
	return pages
}

func (m manual) split(t *testing.T, name, body string) page {
	const slot = "<!--article-->"
	doc, err := goquery.NewDocumentFromReader(strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	var article, furniture strings.Builder
	parts := m.article(doc)
	parts.Last().AfterHtml(slot)
	for _, n := range parts.Remove().Nodes {
		html.Render(&article, n)
	}
	html.Render(&furniture, doc.Nodes[0])
	before, after, _ := strings.Cut(furniture.String(), slot)
	return page{name, before, article.String(), after}
}

// edited replaces or drops one word in twenty, and drops one paragraph in twenty.
func edited(article string, rng *rand.Rand) string {
	var out strings.Builder
	dropping := false
	for z := html.NewTokenizer(strings.NewReader(article)); ; {
		kind := z.Next()
		raw := string(z.Raw())
		switch {
		case kind == html.ErrorToken:
			return out.String()
		case raw == "<p>":
			dropping = rng.IntN(20) == 0
		case raw == "</p>":
			dropping = false
		case kind == html.TextToken && dropping:
			continue
		case kind == html.TextToken:
			words := strings.Split(raw, " ")
			for i, word := range words {
				if strings.TrimSpace(word) != "" && rng.IntN(20) == 0 {
					words[i] = []string{"", "rather", "newly revised"}[rng.IntN(3)]
				}
			}
			raw = strings.Join(words, " ")
		}
		out.WriteString(raw)
	}
}

// remarks returns an advert, a date and comments made of another page's words.
func remarks(from page) string {
	words := strings.Fields(document.VisibleText([]byte(from.article)))
	markup := `<div class="promo"><p>Save a third on hosting, this week only.</p></div><p>Updated 3 March 2031</p><div id="responses">`
	for chunk := range slices.Chunk(words[:min(len(words), 400)], 50) {
		markup += "<div><p>" + html.EscapeString(strings.Join(chunk, " ")) + "</p></div>"
	}
	return markup + "</div>"
}

func TestDriftOnManuals(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var sites [][]page
	for _, m := range manuals {
		sites = append(sites, m.pages(t, rng))
	}
	var found, missed, falseAlarms int
	pairs, wrong := map[string]int{}, map[string]int{}
	for s, site := range sites {
		for i, p := range site {
			next, third := site[(i+1)%len(site)], site[(i+2)%len(site)]
			elsewhere := sites[(s+1+rng.IntN(2))%len(sites)]
			foreign := elsewhere[rng.IntN(len(elsewhere))]
			first := mustExtract(t, p.before+p.article+p.after)
			for _, c := range []struct {
				kind, now string
				drifted   bool
			}{
				{"same article, new furniture", foreign.before + p.article + foreign.after, false},
				{"light edits", p.before + edited(p.article, rng) + p.after, false},
				{"advert, date and comments added", p.before + p.article + remarks(third) + p.after, false},
				{"another article, same furniture", p.before + next.article + p.after, true},
				{"another article, new furniture", foreign.before + foreign.article + foreign.after, true},
			} {
				pairs[c.kind]++
				switch got := Drifted(first, mustExtract(t, c.now)); {
				case got && c.drifted:
					found++
					continue
				case got:
					falseAlarms++
				case c.drifted:
					missed++
				default:
					continue
				}
				wrong[c.kind]++
				t.Logf("wrong: %s: %s (next is %s)", c.kind, p.name, next.name)
			}
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(pairs)) {
		t.Logf("%s: %d of %d right", kind, pairs[kind]-wrong[kind], pairs[kind])
	}
	precision, recall := float64(found)/float64(found+falseAlarms), float64(found)/float64(found+missed)
	result := fmt.Sprintf("precision %.1f%%, recall %.1f%%", 100*precision, 100*recall)
	if t.Log(result); !(precision > 0.95 && recall > 0.95) {
		t.Errorf("%s, want both above 95%%", result)
	}
}
