package viewer

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

// This file makes the store of a blog that has been archived for five weeks, by running the engine in simulated time.

const (
	essay      = "https://tidepool.testing/essays/how-kelp-holds-on"
	driftedURL = "https://fieldnotes.testing/notes/counting-limpets"
	threadURL  = "https://news.ycombinator.com/item?id=4100"
	paperURL   = "https://marine-lab.testing/papers/drag-on-blades.pdf"
	figureURL  = "https://tidepool.testing/img/swell.png"
	neverSaved = "https://old-harbour.testing/charts/1998"
	blogTable  = "https://tidepool.testing/reading-a-tide-table"
	blogDays   = 35
)

var (
	blogHosts  = []string{"tidepool.testing", "fieldnotes.testing", "marine-lab.testing", "slowtide.testing", "coastal-review.testing", "seaweed-forum.testing"}
	blogTopics = []string{"Reading a tide table", "The life of a barnacle", "Why urchins graze in fronts", "A winter on the estuary", "Mapping eelgrass by kite",
		"What the storm left behind", "Salt, light and cold water", "Notes on rope and chain", "Otters and the forest", "Building a wave gauge"}
	blogPosts = []string{"posts/2024/kelp-forests.md", "posts/2025/a-year-of-low-tides.md", "posts/2025/reading-list.md", "posts/2026/urchin-barrens.md", "posts/2026/gauges.md"}
	sentences = []string{
		"The water drew back before dawn, and left the lowest ledge bare for nearly an hour.",
		"Each plot was marked with a brass pin, so that the same square could be counted again in spring.",
		"A wave that looks gentle from the cliff can pull on a frond with the weight of a full bucket.",
		"Nothing here stays put by strength alone; most things bend, and let the surge pass over them.",
		"The older records are kept in pencil, since ink does not survive a wet pocket.",
		"By midsummer the canopy was thick enough to flatten the chop for a hundred metres inshore.",
		"Small crabs, brittle stars and worms live in the gaps, safe from the fish that patrol above.",
		"We lost two instruments that winter, and found one of them a mile along the beach.",
	}
	essayText = []string{
		"A kelp has no roots. What looks like a root is a holdfast: a tangle of branches that grips the rock and takes nothing from it. It is only an anchor, and the whole forest depends on it.",
		"The grip begins when the plant is smaller than a grain of rice. Its base presses into every pit in the stone and sets there, so that the fit, more than any glue, does the holding.",
		`Each year adds a new tier of branches over the old ones. In a <a href="/reading-a-tide-table">spring tide</a> you can wade out and count them, much as you would count the rings of a tree.`,
		"When a storm does tear a plant loose, it is usually the rock that gives way. The strand line is littered with stipes that still clutch a stone the size of a fist.",
		`We measured 40 plants on the outer reef. The method is in <a href="https://elsewhere.testing/method">a separate note</a>, along with the mistakes that we made in the first season.`,
	}
)

func swell() string {
	picture := image.NewRGBA(image.Rect(0, 0, 720, 220))
	for x := range 720 {
		for y := range 220 {
			depth := math.Floor((float64(y) + 14*math.Sin(float64(x)/55+float64(y)/60)) / 44)
			picture.Set(x, y, color.RGBA{uint8(170 - 30*depth), uint8(215 - 26*depth), uint8(210 - 22*depth), 255})
		}
	}
	var file bytes.Buffer
	png.Encode(&file, picture)
	return file.String()
}

func blogPage(host, title string, paragraphs ...string) http.Handler {
	return webtest.HTML(fmt.Sprintf(`<!DOCTYPE html><html lang="en"><meta name="viewport" content="width=device-width"><title>%[2]s</title>
<link rel="stylesheet" href="/site.css"><nav><a href="/">%[1]s</a></nav><main><article><h1>%[2]s</h1><p>%[3]s</article></main>`,
		host, title, strings.Join(paragraphs, "<p>")))
}

func prose(seed uint64) (paragraphs []string) {
	for pair := range slices.Chunk(rand.New(rand.NewPCG(seed, 1)).Perm(len(sentences)), 2) {
		paragraphs = append(paragraphs, sentences[pair[0]]+" "+sentences[pair[1]])
	}
	return paragraphs
}

func discussion() []hackernews.Item {
	items := hntest.Thread(4100, 7)
	items[0].Title, items[0].URL, items[0].Score = "How kelp holds on", essay, 214
	for i, text := range []string{
		"I had always assumed that it fed through the base.<p>The part about the rock failing first surprised me most.",
		`There is a good table of forces in <a href="` + paperURL + `">the paper on drag</a>, if you want figures.`,
		"The rough model is short:<p><pre><code>  force = 0.5 * density * area * speed^2\n</code></pre>",
		"It takes up nutrients over the <i>whole</i> blade, which is why it needs moving water.",
		"Depends on the rock. On granite it is the stipe that snaps.",
		"Thanks, that is just what I was looking for.",
		"That overstates it, since the blades fold flat as the speed rises.",
	} {
		items[i+1].Text = text
	}
	for i := range items {
		items[i].By, items[i].Time = fmt.Sprint("user", 11+7*i), 1_760_000_000+int64(i)*1900
	}
	return items
}

// blogWeb sets the web up as it is on a day, and returns the links that the blog cites by then.
func blogWeb(web *webtest.Web, day int, figure string) (urls []string) {
	sites := map[string]webtest.Site{}
	for h, host := range blogHosts {
		site := webtest.Site{"/site.css": webtest.Content("text/css",
			`body{margin:0;font:18px/1.6 Georgia,serif;color:#223}nav{padding:1em 2em;background:#123c4a}nav a{color:#fff}main{max-width:38em;margin:auto;padding:1em}img{max-width:100%}`)}
		for i, topic := range blogTopics {
			n, path := h*len(blogTopics)+i, "/"+strings.ToLower(strings.NewReplacer(" ", "-", ",", "").Replace(topic))
			site[path] = blogPage(host, topic, prose(uint64(n))...)
			switch since := n * 11 % (blogDays + 1); {
			case n%7 == 3 && day >= since, n == 12 && day == blogDays:
				site[path] = webtest.Status(http.StatusNotFound)
			case n%9 == 4 && day >= since, n == 41 && day == blogDays:
				site["/archive"+path], site[path] = site[path], webtest.Redirect(http.StatusMovedPermanently, "/archive"+path)
			case h == 2 && i < 5 && day >= 14 && day < 21:
				site[path] = webtest.Status(http.StatusForbidden)
			}
			if (h < 5 || i < 3) && (n != 27 || day == blogDays) {
				urls = append(urls, "https://"+host+path)
			}
		}
		sites[host] = site
	}
	text := slices.Insert(slices.Clone(essayText), 2, `<img src="/img/swell.png" alt="Swell over the reef">`)
	if day >= 14 {
		text[5] = strings.NewReplacer("40 plants", "112 plants", "outer reef", "outer and inner reefs").Replace(text[5])
		text = append(text, "A correction: an earlier version gave the wrong year for the great storm, which came a winter later.")
	}
	sites["tidepool.testing"][link.URL(essay).Path()] = blogPage("tidepool.testing", "How kelp holds on", text...)
	if day >= 28 {
		sites["tidepool.testing"][link.URL(essay).Path()] = webtest.Status(http.StatusGone)
	}
	sites["tidepool.testing"]["/img/swell.png"] = webtest.Content("image/png", figure)
	sites["fieldnotes.testing"][link.URL(driftedURL).Path()] = blogPage("fieldnotes.testing", "Counting limpets", prose(99)...)
	if day == blogDays {
		sites["fieldnotes.testing"][link.URL(driftedURL).Path()] = webtest.Article("Ten kettles compared")
	}
	sites["marine-lab.testing"][link.URL(paperURL).Path()] = webtest.Content("application/pdf", "%PDF-1.4\n\x00\x01\x02")
	sites["slowtide.testing"]["/robots.txt"] = webtest.Content("text/plain", "User-agent: *\nCrawl-delay: 5\nDisallow: /otters")
	if day >= blogDays-3 {
		sites["seaweed-forum.testing"] = webtest.Site{"/robots.txt": webtest.Status(http.StatusNotFound), "*": webtest.Status(http.StatusTooManyRequests)}
	}
	for host, site := range sites {
		web.Handle(host, site)
	}
	return append(urls, essay, driftedURL, threadURL, paperURL, figureURL, neverSaved)
}

// archiveBlog makes a run every so many days, the last of them some hours ago.
func archiveBlog(t *testing.T, dir string, every int) {
	began, figure := time.Now().Add(-5*time.Hour).Truncate(oneDay).Add(3*time.Hour-blogDays*oneDay), swell()
	synctest.Test(t, func(t *testing.T) {
		web := webtest.InMemory()
		defer web.Close()
		for host, handler := range hntest.New(discussion()...).Handlers() {
			web.Handle(host, handler)
		}
		for day := 0; day <= blogDays; day += every {
			time.Sleep(time.Until(began.Add(time.Duration(day) * oneDay)))
			urls := blogWeb(web, day, figure)
			if *screenshots != "" {
				urls = withMishaps(urls, day)
			}
			archive(t, dir, web, urls...)
		}
	})
}

// withMishaps adds what else a blog has, for the pictures. Some dead links are taken out in the last week.
func withMishaps(urls []string, day int) []string {
	if day > blogDays-6 {
		urls = slices.DeleteFunc(urls, func(u string) bool {
			return strings.Contains(u, "coastal-review.testing/what-the") || strings.Contains(u, "tidepool.testing/a-winter")
		})
	}
	return append(urls, "../../static/images/2024/field-trips/outer-reef/lowest-ledge-at-dawn.jpg", "#methods", blogTable+"#neap-tides", blogTable+"#top")
}

// archive does what the command does, with the links spread over the blog's posts, which are beside the store.
func archive(t *testing.T, dir string, web *webtest.Web, urls ...string) {
	storetest.With(t, dir, func(opened *cache.Store) {
		store := storage.Of(opened)
		posts := map[string]string{}
		for _, u := range urls {
			for _, n := range []int{len(u), len(u) * len(u) / 7} {
				posts[blogPosts[n%len(blogPosts)]] += fmt.Sprintf("%s We said so in [an earlier note](%s), and still think so.\n\n", sentences[n%len(sentences)], u)
			}
		}
		for post, text := range posts {
			path := filepath.Join(filepath.Dir(dir), post)
			check(t, os.MkdirAll(filepath.Dir(path), 0o755))
			check(t, os.WriteFile(path, []byte(text), 0o644))
		}
		opts, started := crawl.Defaults(), time.Now()
		opts.Network = web.Network()
		opts.Sources, _ = all.New(all.Options{})
		engine := crawl.New(opened, opts)
		defer engine.Close()
		job := &gather.Job{Inputs: []string{filepath.Join(filepath.Dir(dir), "posts")}, Failed: func(err error) { t.Error(err) }}
		check(t, job.Run(t.Context(), store, engine.Archive, nil, func(link.Result) error { return nil }))
		store.SaveRun(storage.Run{Command: "archive", Started: started, Ended: time.Now()})
	})
}
