package main

import (
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// labels has a line for each recorded page that was drawn: its file, and what a model took it for.
//
//go:embed labels.tsv
var labels string

const (
	ownAddress = "live article, at its own address"
	noAddress  = "live article, at an address without words"
)

type article struct {
	group string
	url   link.URL
	body  []byte
}

func loadTrials(recorded, benchmark, readability string) ([]trial, error) {
	news, err := benchmarkArticles(benchmark)
	if err != nil {
		return nil, err
	}
	fixtures, err := readabilityArticles(readability)
	if err != nil {
		return nil, err
	}
	trials, err := standInTrials(recorded, news)
	return append(trials, liveTrials(slices.Concat(news, fixtures))...), err
}

// standInTrials cites each labelled page at the path of some real article. It is
// tried on a host that gives it for any path, and on one that gives a 404 for all others.
func standInTrials(folder string, articles []article) (trials []trial, _ error) {
	articles = slices.DeleteFunc(slices.Clone(articles), func(a article) bool { return a.url.RequestURI() == "/" })
	rng := rand.New(rand.NewPCG(1, 1))
	for line := range strings.Lines(labels) {
		name, label, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if label == "redirect" {
			continue // Where it led was not recorded.
		}
		page, err := os.ReadFile(filepath.Join(folder, "files", name))
		if err != nil {
			return nil, err
		}
		_, host, _ := strings.Cut(strings.TrimSuffix(name, ".txt"), "-")
		u := link.URL("http://" + host + articles[rng.IntN(len(articles))].url.RequestURI())
		trials = append(trials, trial{"for any path: " + label, u, page, page}, trial{"for one path: " + label, u, page, nil})
	}
	return trials, nil
}

// liveTrials answers a made-up path with the likest page at hand: another article of the site, or else of the set.
func liveTrials(articles []article) (trials []trial) {
	for _, a := range articles {
		i := slices.IndexFunc(articles, func(b article) bool { return b.url.Host() == a.url.Host() && b.url != a.url })
		if i < 0 {
			i = slices.IndexFunc(articles, func(b article) bool { return b.url != a.url })
		}
		trials = append(trials, trial{a.group, a.url, a.body, articles[i].body})
	}
	return trials
}

func overHTTP(u link.URL) link.URL { return link.URL("http://" + u.Host() + u.RequestURI()) }

func benchmarkArticles(folder string) (articles []article, _ error) {
	data, err := os.ReadFile(filepath.Join(folder, "ground-truth.json"))
	if err != nil {
		return nil, err
	}
	var truth map[string]struct{ URL string }
	if err := json.Unmarshal(data, &truth); err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(truth)) {
		ref, err := link.Parse(truth[id].URL)
		if err != nil {
			return nil, err
		}
		body, err := gunzip(filepath.Join(folder, "html", id+".html.gz"))
		if err != nil {
			return nil, err
		}
		articles = append(articles, article{ownAddress, overHTTP(ref.URL), body})
	}
	return articles, nil
}

func gunzip(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

// readabilityArticles puts each page at the address that it gives as its own, or else at one without words.
func readabilityArticles(folder string) (articles []article, _ error) {
	names, _ := filepath.Glob(filepath.Join(folder, "test", "test-pages", "*", "source.html"))
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no test pages", folder)
	}
	for i, name := range names {
		body, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		group, u := noAddress, link.URL(fmt.Sprintf("http://site%d.example/n/%d", i, 8800+i))
		if ref, err := link.Parse(document.Read("text/html", body, document.Summary).Canonical); err == nil {
			group, u = ownAddress, overHTTP(ref.URL)
		}
		articles = append(articles, article{group, u, body})
	}
	return articles, nil
}
