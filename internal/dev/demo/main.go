// Command demo archives the example blog with no network. The engine is the
// real one; the web is the tests' stand-in, on loopback, and its pages are made up.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

const (
	posts = "testdata/blog/posts"
	// The made-up pages stay out of the store that real runs use.
	storeDir = ".holdfast-demo"
)

func main() {
	log.SetFlags(0)
	fmt.Printf("DEMO: archiving %s against a stand-in web on loopback. No real site is asked.\n\n", posts)
	if err := errors.Join(os.RemoveAll(storeDir), archive(os.Stdout, posts, storeDir)); err != nil {
		log.Fatal("demo: ", err)
	}
	fmt.Printf("\nRead the stand-in copies back:\n"+
		"  go run ./cmd/holdfast cat --store %[1]s --as text 'https://news.ycombinator.com/item?id=8863'\n"+
		"  go run ./cmd/holdfast serve --store %[1]s\n", storeDir)
}

func standIns() map[string]http.Handler {
	hosts := hntest.New(append(hntest.Thread(1, 3), hntest.Thread(8863, 12)...)...).Handlers()
	hosts["www.rfc-editor.org"] = webtest.Site{
		"/rfc/rfc9309.html": webtest.Article("A stand-in for RFC 9309"),
		"/rfc/rfc6585.html": webtest.HTML(`<title>A stand-in for RFC 6585</title><h2 id="section-4">429</h2><p>Too many requests.`),
	}
	hosts["golang.org"] = webtest.Site{"/doc/": webtest.Redirect(http.StatusMovedPermanently, "https://go.dev/doc/")}
	hosts["go.dev"] = webtest.Site{"/doc/": webtest.Article("A stand-in for Go's documentation")}
	hosts["www.iana.org"] = webtest.Site{"/help/example-domains": webtest.Article("A stand-in for the page on example domains")}
	hosts["www.w3.org"] = webtest.Site{"/Provider/Style/URI": webtest.Status(http.StatusTooManyRequests)}
	return hosts
}

func archive(out io.Writer, posts, storeDir string) (err error) {
	began := time.Now()
	web, err := webtest.OnLoopback()
	if err != nil {
		return err
	}
	defer web.Close()
	for host, handler := range standIns() {
		web.Handle(host, handler)
	}
	opts := crawl.Defaults()
	opts.Network = web.Network()
	if opts.Sources, err = all.New(all.Options{}); err != nil {
		return err
	}

	store, err := cache.Open(storeDir, cache.Options{Software: "holdfast demo"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	engine := crawl.New(store, opts)
	defer engine.Close()

	var unread error
	job := gather.Job{Inputs: []string{posts}, Failed: func(err error) { unread = err }}
	reporter := report.New(out, report.Text, report.Options{})
	if err := errors.Join(job.Run(context.Background(), storage.Of(store), engine.Archive, nil, reporter.Add), unread); err != nil {
		return err
	}
	return reporter.Close(report.Run{Elapsed: time.Since(began)})
}
