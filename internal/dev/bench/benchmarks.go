//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const (
	postgresManual = "/usr/share/doc/postgresql-doc-15/html"
	pythonManual   = "/usr/share/doc/python3.11/html"
)

// prose returns paragraphs of 70 words, the same for the same seed.
func prose(seed uint64, paragraphs int) string {
	words := strings.Fields(`harbour lantern orchard ledger bridge winter market letter garden compass meadow carries
		follows measures shelters gathers crosses quiet narrow early distant patient amber the of and with under beside`)
	rng := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for range paragraphs {
		text.WriteString("<p>")
		for range 70 {
			text.WriteString(words[rng.IntN(len(words))] + " ")
		}
		text.WriteString("</p>\n")
	}
	return text.String()
}

// articles answers after a latency with an article for any path but robots.txt.
func articles(latency time.Duration, text func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		if r.URL.Path == "/robots.txt" || r.URL.Path == "/favicon.ico" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprintf(w, "<!doctype html><title>On %s%s</title><article><h1>On %[1]s%[2]s</h1>%s</article>", r.Host, r.URL.Path, text())
	}
}

// writeList writes links.txt: n links in no order, so many to each host.
func (b *bench) writeList(w *web, n, perHost int) error {
	var list bytes.Buffer
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		fmt.Fprintln(&list, w.url(i/perHost, fmt.Sprintf("/notes/an-article-numbered-%d", i%perHost)))
	}
	// Loopback addresses have no delay unless a rule gives them the default one.
	return errors.Join(os.WriteFile(b.path("links.txt"), list.Bytes(), 0o600),
		os.WriteFile(b.path("polite.toml"), []byte("[host.\"*\"]\ndelay = \"250ms\"\n"), 0o600))
}

func (b *bench) remove(name string) func() { return func() { os.RemoveAll(b.path(name)) } }

func holdfast(words string, more ...string) []string {
	return append(strings.Fields("holdfast "+words), more...)
}

func alive(n int) func([]byte) error {
	return func(report []byte) error {
		if got := bytes.Count(report, []byte(`"verdict":"alive"`)); got != n {
			return fmt.Errorf("%d links alive, want %d", got, n)
		}
		return nil
	}
}

// polite runs check or archive over the list, at the default pace.
func (b *bench) polite(verb string, w *web, n int) command {
	return command{fmt.Sprintf("holdfast %s, %d links", verb, n), holdfast(verb + " --config polite.toml --allow-private --deadline 0s --format jsonl links.txt"),
		b.remove(".holdfast"), func(report []byte) error { return errors.Join(alive(n)(report), w.asked(n)(nil)) }}
}

// wide checks 20,000 links on 2,000 hosts that take 100 ms to answer.
func (b *bench) wide() error {
	const links = 20_000
	text := prose(1, 30)
	w, err := b.serve(articles(100*time.Millisecond, func() string { return text }))
	if err != nil {
		return err
	}
	defer w.Close()
	if err := b.writeList(w, links, 10); err != nil {
		return err
	}
	return b.compare(b.rounds, append([]command{b.polite("check", w, links)}, lychees(w, links)...)...)
}

// lychees checks the list with lychee at its defaults, and tuned.
func lychees(w *web, links int) []command {
	return []command{
		{"lychee", strings.Fields("lychee --no-progress links.txt"), nil, w.asked(links)},
		{"lychee --max-concurrency 2000", strings.Fields("lychee --no-progress --max-concurrency 2000 links.txt"), nil, w.asked(links)},
	}
}

// pages checks 5,000 links on 500 hosts, to the pages of the Python manual that are over 100 KB, sent with gzip.
func (b *bench) pages() error {
	const links = 5000
	var packed [][]byte
	names, _ := filepath.Glob(pythonManual + "/*/*.html")
	for _, name := range names {
		if page, _ := os.ReadFile(name); len(page) > 100<<10 {
			var buffer bytes.Buffer
			packer := gzip.NewWriter(&buffer)
			packer.Write(page)
			packer.Close()
			packed = append(packed, buffer.Bytes())
		}
	}
	if len(packed) == 0 {
		return errors.New("needs Debian's python3.11-doc")
	}
	w, err := b.serve(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond)
		if !strings.HasPrefix(r.URL.Path, "/notes/an-article") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Encoding", "gzip")
		w.Write(packed[int(crc32.ChecksumIEEE([]byte(r.Host+r.URL.Path)))%len(packed)])
	})
	if err != nil {
		return err
	}
	defer w.Close()
	if err := b.writeList(w, links, 10); err != nil {
		return err
	}
	return b.compare(b.rounds, append([]command{b.polite("check", w, links)}, lychees(w, links)...)...)
}

// scale checks and archives a long list, 20 links to a host.
func (b *bench) scale() error {
	text := prose(1, 4)
	w, err := b.serve(articles(100*time.Millisecond, func() string { return text }))
	if err != nil {
		return err
	}
	defer w.Close()
	if err := b.writeList(w, b.links, 20); err != nil {
		return err
	}
	if err := b.compare(1, b.polite("check", w, b.links)); err != nil {
		return err
	}
	return b.compare(1, b.polite("archive", w, b.links))
}

// crawl archives the PostgreSQL manual from four hosts, with no delay.
func (b *bench) crawl() error {
	files := map[string][]byte{}
	names, _ := filepath.Glob(postgresManual + "/*")
	for _, name := range names {
		files["/"+filepath.Base(name)], _ = os.ReadFile(name)
	}
	if len(files) == 0 {
		return errors.New("needs Debian's postgresql-doc-15")
	}
	w, err := b.serve(func(w http.ResponseWriter, r *http.Request) {
		body, found := files[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(r.URL.Path)))
		// No two hosts have the same page, so that holdfast gains nothing by storing it once.
		last := "<!-- " + r.Host + " -->"
		w.Header().Set("Content-Length", fmt.Sprint(len(body)+len(last)))
		w.Write(body)
		io.WriteString(w, last)
	})
	if err != nil {
		return err
	}
	defer w.Close()
	var seeds []string
	for host := range 4 {
		seeds = append(seeds, w.url(host, "/index.html"))
	}
	all := w.asked(len(seeds) * len(files) * 99 / 100)
	return b.compare(b.rounds,
		command{"holdfast crawl", holdfast("crawl --per-host 8 --format jsonl", seeds...), b.remove(".holdfast"), all},
		command{"wget --warc-file", append(strings.Fields("wget -q -r -l inf -p --delete-after --warc-file=peer --ca-certificate "+rootsName), seeds...), nil, all})
}

// listLinks lists the links of three manuals.
func (b *bench) listLinks() error {
	manuals := []string{postgresManual, pythonManual, "/usr/share/doc/sqlite3"}
	return b.compare(b.rounds,
		command{label: "holdfast links", args: holdfast("links", manuals...)},
		command{label: "lychee --dump", args: append([]string{"lychee", "--dump"}, manuals...)})
}

// store archives a list, and then times each command that uses the store.
func (b *bench) store() error {
	w, err := b.serve(articles(0, func() string { return prose(rand.Uint64(), 3) }))
	if err != nil {
		return err
	}
	defer w.Close()
	if err := b.writeList(w, b.links, 100); err != nil {
		return err
	}
	one := w.url(0, "/notes/an-article-numbered-0")
	if err := os.WriteFile(b.path("post.md"), []byte("[One]("+one+")\n"), 0o600); err != nil {
		return err
	}
	steps := []command{
		{fmt.Sprintf("archive, %d pages", b.links), holdfast("archive --allow-private --format jsonl links.txt"), b.remove(".holdfast"), alive(b.links)},
		{label: "archive, one page", args: holdfast("archive --allow-private", one)},
		{label: "fix, one post", args: holdfast("fix --allow-private post.md")},
		{label: "cat", args: holdfast("cat", one)},
		{label: "history", args: holdfast("history", one)},
		{label: "diff", args: holdfast("diff", one)},
	}
	for _, words := range []string{"links links.txt", "hosts", "verify", "export --table links --to out.jsonl", "export --table links --to out.csv",
		"export --table links --to out.parquet", "export --table pages --to out.parquet", "export --to out.wacz", "export --to site/",
		"merge --store merged .holdfast", "verify --repair"} {
		steps = append(steps, command{label: words, args: holdfast(words)})
	}
	for _, step := range steps {
		if err := b.compare(1, step); err != nil {
			return err
		}
	}
	return nil
}
