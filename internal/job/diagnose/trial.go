package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A Trial is what a source made of a link whose fate is known.
type Trial struct {
	Source string       `json:"source"`
	URL    string       `json:"url,omitempty"` // empty for a source that has no examples
	Want   link.Verdict `json:"want,omitempty"`
	// Got is empty if the source left the link to its page.
	Got      link.Verdict `json:"got,omitempty"`
	Surprise string       `json:"surprise,omitempty"`
}

// Try asks each source's live service about its examples.
func Try(ctx context.Context, registry sources.Registry, fetcher func(sources.Info) sources.Fetcher) []Trial {
	trials := make([][]Trial, len(registry))
	var wg sync.WaitGroup
	for i, source := range registry {
		wg.Go(func() { trials[i] = try(ctx, source, fetcher(source.Info())) })
	}
	wg.Wait()
	return slices.Concat(trials...)
}

func try(ctx context.Context, source sources.Source, f sources.Fetcher) []Trial {
	var examples []sources.Example
	if exemplifier, ok := source.(sources.Exemplifier); ok {
		examples = exemplifier.Examples()
	}
	name := source.Info().Name
	if len(examples) == 0 {
		return []Trial{{Source: name}}
	}
	// They go together, so that a batch has both kinds.
	var urls []string
	for _, example := range examples {
		urls = append(urls, example.URL)
	}
	var trials []Trial
	for i, answer := range sources.Lookup(ctx, source, f, false, urls...) {
		t := Trial{Source: name, URL: urls[i], Want: link.Dead, Got: answer.Verdict}
		switch {
		case examples[i].Exists && answer.Verdict.Works():
			t.Want, t.Surprise = link.Alive, tryAlone(ctx, source, f, urls[i])
		case examples[i].Exists:
			t.Want, t.Surprise = link.Alive, evidence(answer)
		case answer.Verdict != link.Dead && !answer.Decline:
			t.Surprise = evidence(answer)
		}
		trials = append(trials, t)
	}
	return trials
}

func evidence(answer sources.Answer) string {
	switch {
	case answer.Decline:
		return "the API did not confirm it"
	case answer.Verdict.Works():
		return "the API says that it exists"
	}
	return (&link.Failure{Finding: answer.Finding}).Error()
}

// tryAlone checks and archives a link that exists, and returns what was amiss.
// For such a link every call should succeed, so this also shows an API that
// fails while another stands in for it.
func tryAlone(ctx context.Context, source sources.Source, f sources.Fetcher, url string) string {
	watched := &watcher{Fetcher: f}
	sources.Lookup(ctx, source, watched, false, url)
	kept := sources.Lookup(ctx, source, watched, true, url)[0]
	switch {
	case watched.fault != "":
		return watched.fault
	case kept.Decline:
		return ""
	case !kept.Verdict.Works():
		return "when archiving: " + evidence(kept)
	case kept.Partial:
		return "its document lacks parts"
	}
	if describer, ok := source.(sources.Describer); ok && kept.Document != nil {
		ref, _ := link.Parse(url) // the source has taken it
		target, _ := source.Match(ref)
		if _, ok := describer.Describe(target.Key, kept.Document); !ok {
			return "its document has no title"
		}
	}
	return ""
}

// A watcher notes the first call that gives no 200.
type watcher struct {
	sources.Fetcher
	once  sync.Once
	fault string
}

func (w *watcher) Fetch(ctx context.Context, req sources.Request) (*sources.Response, error) {
	resp, err := w.Fetcher.Fetch(ctx, req)
	host := link.URL(req.URL).Host()
	if err != nil {
		w.once.Do(func() { w.fault = fmt.Sprintf("%s: %v", host, err) })
	} else if resp.Status != http.StatusOK {
		w.once.Do(func() { w.fault = fmt.Sprintf("%s answered %d", host, resp.Status) })
	}
	return resp, err
}

// Trials writes the trials.
func Trials(w io.Writer, format report.Format, trials []Trial) error {
	return report.Table(w, format, trials, []string{"SOURCE", "LINK", "WANT", "GOT", "RESULT"}, func(t Trial) []string {
		if t.URL == "" {
			return []string{t.Source, "-", "-", "-", "not tried: it has no examples"}
		}
		result := "ok"
		if t.Surprise != "" {
			result = "SURPRISE: " + t.Surprise
		}
		return []string{t.Source, t.URL, string(t.Want), cmp.Or(string(t.Got), "its page"), result}
	})
}
