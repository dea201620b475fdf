package article

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/holdfast/holdfast/link"
)

var benchmarkDir = flag.String("benchmark", "", "a checkout of scrapinghub/article-extraction-benchmark, to write output/holdfast.json in")

// TestBenchmarkOutput writes what the benchmark's own evaluate.py scores.
func TestBenchmarkOutput(t *testing.T) {
	if *benchmarkDir == "" {
		t.Skip("no -benchmark folder")
	}
	type entry struct {
		URL    link.URL  `json:"url"`
		Body   string    `json:"articleBody"`
		Title  string    `json:"title"`
		Author string    `json:"author"`
		Date   time.Time `json:"date,omitzero"`
		HTML   string    `json:"html"`
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var pages map[string]entry
	truth, err := os.ReadFile(filepath.Join(*benchmarkDir, "ground-truth.json"))
	must(err)
	must(json.Unmarshal(truth, &pages))
	for id, page := range pages {
		file, err := os.Open(filepath.Join(*benchmarkDir, "html", id+".html.gz"))
		must(err)
		unzipped, err := gzip.NewReader(file)
		must(err)
		body, err := io.ReadAll(unzipped)
		must(err)
		file.Close()
		a, err := Extract("text/html; charset=utf-8", body, page.URL)
		must(err)
		pages[id] = entry{page.URL, a.Text, a.Title, a.Author, a.Date, a.HTML}
	}
	output, err := json.Marshal(pages)
	must(err)
	must(os.WriteFile(filepath.Join(*benchmarkDir, "output", "holdfast.json"), output, 0o644))
}
