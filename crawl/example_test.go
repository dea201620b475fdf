package crawl_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/gocolly/colly/v2"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/all"
)

// exampleSite starts a site on loopback, and makes a folder for a store.
func exampleSite() (url, dir string, done func()) {
	server := httptest.NewServer(webtest.Site{
		"/":      webtest.HTML(`<title>Home</title><a href="/essay">An essay</a>`),
		"/essay": webtest.HTML("<title>An essay</title><p>On tides."),
	})
	dir, _ = os.MkdirTemp("", "store")
	return server.URL, dir, func() {
		server.Close()
		os.RemoveAll(dir)
	}
}

func ExampleEngine_Check() {
	site, dir, done := exampleSite()
	defer done()

	store, err := cache.Open(dir, cache.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	opts := crawl.Defaults()
	opts.Sources, _ = all.New(all.Options{})
	opts.AllowPrivate = true // only for this example's site
	engine := crawl.New(store, opts)
	defer engine.Close()

	err = engine.Check(context.Background(), crawl.URLs(site+"/essay", site+"/lost"), func(r link.Result) error {
		fmt.Println(strings.TrimPrefix(r.URL, site), r.Verdict, r.Reason)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// /essay alive ok
	// /lost dead not-found
}

func ExampleEngine_Crawl() {
	site, dir, done := exampleSite()
	defer done()

	store, err := cache.Open(dir, cache.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine := crawl.New(store, crawl.Defaults())
	defer engine.Close()
	if err := engine.Crawl(context.Background(), crawl.Scope{Seeds: []string{site}, Depth: -1}, nil); err != nil {
		log.Fatal(err)
	}

	newest, _, _ := store.Newest(link.URL(site+"/essay"), cache.Good, time.Time{})
	body, _ := store.Content(newest.Record, 1<<20)
	fmt.Printf("%s\n", body)
	// Output: <title>An essay</title><p>On tides.
}

// A colly scraper changes one line: colly.NewCollector becomes engine.Collector.
func ExampleEngine_Collector() {
	site, dir, done := exampleSite()
	defer done()

	store, err := cache.Open(dir, cache.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine := crawl.New(store, crawl.Defaults())
	defer engine.Close()
	engine.Allow(site) // only because this example's site has a private address

	c := engine.Collector(colly.MaxDepth(2))
	c.OnHTML("title", func(e *colly.HTMLElement) { fmt.Println(e.Request.URL.Path, e.Text) })
	c.OnHTML("a[href]", func(e *colly.HTMLElement) { e.Request.Visit(e.Attr("href")) })
	if err := c.Visit(site + "/"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// / Home
	// /essay An essay
}

func ExampleEngine_Transport() {
	site, dir, done := exampleSite()
	defer done()

	store, err := cache.Open(dir, cache.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine := crawl.New(store, crawl.Defaults())
	defer engine.Close()
	engine.Allow(site) // only because this example's site has a private address

	client := &http.Client{Transport: engine.Transport()}
	response, err := client.Get(site + "/essay")
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()

	if err := store.Sync(); err != nil {
		log.Fatal(err)
	}
	_, kept, _ := store.Newest(link.URL(site+"/essay"), cache.Good, time.Time{})
	fmt.Println(response.Status, "kept:", kept)
	// Output: 200 OK kept: true
}
