package reading

import (
	"encoding/base64"
	"flag"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"

	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/ui/viewer/replay"
	"github.com/holdfast/holdfast/link"
)

var every = flag.Int("every", 40, "count one page in so many of each manual")

// manuals has the main part of each manual's pages, by a selector written for it.
var manuals = map[string]func(*goquery.Document) *goquery.Selection{
	"/usr/share/doc/postgresql-doc-15/html": func(d *goquery.Document) *goquery.Selection {
		d.Find(".navheader, .navfooter").Remove()
		return d.Find("body")
	},
	"/usr/share/doc/python3.11/html": func(d *goquery.Document) *goquery.Selection { return d.Find("div.body") },
	"/usr/share/doc/sqlite3": func(d *goquery.Document) *goquery.Selection {
		d.Find("body > :has(.mainmenu)").Remove()
		return d.Find("body")
	},
}

// An inventory counts the things in a page by their kind, and then by what tells one from another.
type inventory map[string]map[string]int

var (
	kinds = []string{"words", "code blocks", "figures", "link targets", "links"}
	word  = regexp.MustCompile(`[\pL\pN]+`)
)

func takeInventory(part *goquery.Selection, at link.URL) inventory {
	all := inventory{}
	for _, kind := range kinds {
		all[kind] = map[string]int{}
	}
	resolve := func(address string) string {
		ref, _ := at.Resolve(address)
		return string(ref.URL) + "#" + link.Unescape(ref.Fragment)
	}
	// The hidden pictures are the buttons of a script, in Python's index of modules.
	part.Find("script, style, button, select, img[style='display: none']").Remove()
	for _, e := range part.Find("*").EachIter() {
		name := goquery.NodeName(e)
		inDrawing := e.Nodes[0].Namespace == "svg" && name != "svg"
		if id := e.AttrOr("id", ""); id != "" && !inDrawing {
			all["link targets"][id] = 1
		}
		switch src := e.AttrOr("src", e.AttrOr("data", "")); {
		case name == "pre" && strings.TrimSpace(e.Text()) != "":
			all["code blocks"][strings.TrimSpace(e.Text())]++
		case name == "svg":
			all["figures"][e.AttrOr("viewBox", "")]++
		case strings.HasPrefix(src, "data:image/svg+xml;base64,"):
			file, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(src, "data:image/svg+xml;base64,"))
			drawing, _ := goquery.NewDocumentFromReader(strings.NewReader(string(file)))
			all["figures"][drawing.Find("svg").AttrOr("viewBox", "")]++
		case name == "img" || name == "object":
			all["figures"][resolve(src)]++
		case name == "a":
			if target := e.AttrOr("name", ""); target != "" {
				all["link targets"][target] = 1
			}
			// A heading's link to itself is a control.
			if href := e.AttrOr("href", ""); href != "" && e.Text() != "¶" && resolve(href) != "#" {
				all["links"][resolve(href)]++
			}
		}
	}
	// Words are parted at the edge of every element but those that can stand within one.
	var text strings.Builder
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		} else if n.Type == html.ElementNode && !strings.Contains(" a abbr acronym b big code em font i kbd small span strong tt u var ", " "+n.Data+" ") {
			text.WriteString(" ")
			defer text.WriteString(" ")
		}
		for child := range n.ChildNodes() {
			walk(child)
		}
	}
	for _, n := range part.Nodes {
		walk(n)
	}
	for _, w := range word.FindAllString(text.String(), -1) {
		all["words"][w]++
	}
	return all
}

// TestTheManualsAreKeptWhole compares the main part of each page with what the reader view shows of it.
func TestTheManualsAreKeptWhole(t *testing.T) {
	same := func(u link.URL) string { return string(u) }
	for folder, mainPart := range manuals {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			var names []string
			fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, _ error) error {
				if strings.HasSuffix(name, ".html") {
					names = append(names, name)
				}
				return nil
			})
			if len(names) == 0 {
				t.Skip("the manual is not installed")
			}
			had, kept, pages := map[string]int{}, map[string]int{}, 0
			for i := 0; i < len(names); i += *every {
				body, err := os.ReadFile(folder + "/" + names[i])
				if err != nil {
					t.Fatal(err)
				}
				at := link.URL("https://manual.example/" + (&url.URL{Path: names[i]}).EscapedPath())
				a, err := article.Extract("text/html; charset=utf-8", body, at)
				if err != nil {
					t.Fatal(err)
				}
				view := articleView(a, replay.New(at, replay.Addresses{Link: same, Asset: same}))
				shown := "<h1>" + html.EscapeString(view.Title) + "</h1>" + string(view.HTML)
				if view.HTML == "" {
					shown += html.EscapeString(view.Text)
				}
				original, _ := goquery.NewDocumentFromReader(strings.NewReader(string(body)))
				copied, _ := goquery.NewDocumentFromReader(strings.NewReader(shown))
				before, after := takeInventory(mainPart(original), at), takeInventory(copied.Selection, at)
				pages++
				for _, kind := range kinds {
					lost, example := 0, ""
					for thing, n := range before[kind] {
						had[kind] += n
						kept[kind] += min(n, after[kind][thing])
						if n > after[kind][thing] {
							lost, example = lost+n-after[kind][thing], thing
						}
					}
					if lost > 0 {
						t.Logf("%s loses %d %s, such as %.60q", names[i], lost, kind, example)
					}
				}
			}
			for _, kind := range kinds {
				t.Logf("%d pages keep %d of %d %s", pages, kept[kind], had[kind], kind)
				if 100*kept[kind] < 99*had[kind] {
					t.Errorf("less than 99%% of the %s are kept", kind)
				}
			}
		})
	}
}
