package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

// A notice is the body that a web hook gets. Chat services show Text, and programs read the rest.
type notice struct {
	Text       string               `json:"text"`
	Command    string               `json:"command"`
	ExitStatus int                  `json:"exit_status"`
	Failure    string               `json:"failure,omitempty"`
	Verdicts   map[link.Verdict]int `json:"verdicts,omitempty"`
	Died       list                 `json:"died"`
	Drifted    list                 `json:"drifted"`
}

// IsNews reports whether something died, drifted or failed.
func (r *Run) IsNews() bool { return r.Failure != "" || r.died.Count > 0 || r.drifted.Count > 0 }

// Notify posts the run's summary to a web hook. The options say how, as through which proxy.
func (r *Run) Notify(ctx context.Context, hook link.Ref, opts crawl.Options) error {
	body, err := json.Marshal(notice{r.summary(), r.Command, r.ExitStatus, r.Failure, r.verdicts, r.died, r.drifted})
	if err != nil {
		return err
	}
	// The run's own store may be what failed, and has no business with the hook's address.
	dir, err := os.MkdirTemp("", "holdfast-notify")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	store, err := cache.Open(dir, cache.Options{Unshared: true})
	if err != nil {
		return err
	}
	defer store.Close()
	engine := crawl.New(store, opts)
	defer engine.Close()

	client := web.Of(engine)
	client.Allow(hook)
	response, err := client.Do(ctx, web.Request{Kind: web.Notice, Method: http.MethodPost, URL: hook.URL, User: hook.User,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: body, Retry: web.Usual})
	if err != nil {
		return err
	}
	defer response.Close()
	if response.Status/100 != 2 {
		return fmt.Errorf("it answered %d", response.Status)
	}
	return nil
}

// inert keeps a stranger's address from being taken for a chat service's markup or mention.
var inert = strings.NewReplacer("<", "%3C", ">", "%3E", "@", "%40", "[", "%5B", "]", "%5D", "`", "%60")

func (r *Run) summary() string {
	var counts []string
	for _, verdict := range link.Verdicts() {
		if n := r.verdicts[verdict]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, verdict))
		}
	}
	lines := []string{strings.TrimSuffix("holdfast "+r.Command+": "+strings.Join(counts, ", "), ": ")}
	if r.Failure != "" {
		lines = append(lines, "Failed: "+r.Failure)
	}
	lines = append(lines, r.died.lines("Died")...)
	lines = append(lines, r.drifted.lines("Drifted")...)
	return inert.Replace(strings.Join(lines, "\n"))
}

func (l list) lines(title string) []string {
	if l.Count == 0 {
		return nil
	}
	return append([]string{fmt.Sprintf("%s: %d", title, l.Count)}, l.URLs...)
}
