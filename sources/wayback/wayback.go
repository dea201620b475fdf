// Package wayback speaks to the Internet Archive's Wayback Machine. Its source
// answers for links to snapshots. Finding or making a snapshot of another link
// tells the Archive that link, so only fix and archive --wayback do it.
package wayback

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const (
	cdxAPI = "https://web.archive.org/cdx/search/cdx"
	layout = "20060102150405"
	// candidates leaves room for rows that repeat or have a broken date.
	candidates = 5
)

// APIs returns the pace of the CDX API: 80% of its limit, as the Archive asks.
func APIs() []sources.API {
	return []sources.API{{
		Prefix: cdxAPI, Delay: time.Second, Budgets: []link.Budget{{Requests: 24, Per: time.Minute}},
		Throttle: throttle,
	}}
}

// throttle waits a minute after a 429 that states no wait, unless it is a capture of somebody else's.
func throttle(resp *sources.Response) sources.Throttle {
	if resp.Status != http.StatusTooManyRequests || isCapture(resp) || resp.Header.Get("Retry-After") != "" {
		return sources.Throttle{}
	}
	return sources.Throttle{Refused: true, Wait: time.Minute}
}

// A Snapshot is one capture of a page.
type Snapshot struct {
	URL  link.URL // the address meant for people, with the Archive's banner
	Time time.Time
}

// Nearest returns the capture of u with status 200 that is nearest to day. It
// returns false if there is none, or if the site is excluded from the Archive.
// The fetcher must keep the pace of [APIs].
func Nearest(ctx context.Context, f sources.Fetcher, u link.URL, day time.Time) (Snapshot, bool, error) {
	stamp := day.UTC().Format(layout)
	distance := func(a, b Snapshot) int { return cmp.Compare(a.Time.Sub(day).Abs(), b.Time.Sub(day).Abs()) }
	found, rows, err := search(ctx, f, u, fmt.Sprint("closest=", stamp, "&sort=closest&limit=", candidates))
	if err != nil || rows == 0 {
		return Snapshot{}, false, err
	}
	// sort=closest is not in the API's manual. If the rows show that it was
	// ignored, or are of no use, ask for each side of the day, in the documented way.
	if rows >= candidates && (len(found) == 0 || !slices.IsSortedFunc(found, distance)) {
		for _, side := range []string{"to=" + stamp + "&limit=-", "from=" + stamp + "&limit="} {
			more, _, err := search(ctx, f, u, fmt.Sprint(side, candidates))
			if err != nil {
				return Snapshot{}, false, err
			}
			found = append(found, more...)
		}
	}
	if len(found) == 0 {
		return Snapshot{}, false, nil
	}
	return slices.MinFunc(found, distance), true, nil
}

// search returns the good snapshots, and the number of rows that they were among.
func search(ctx context.Context, f sources.Fetcher, u link.URL, params string) (good []Snapshot, rows int, err error) {
	// Without matchType, a URL that ends in * would stand for all under it.
	resp, err := sources.Get(ctx, f, cdxAPI+"?url="+url.QueryEscape(string(u))+
		"&matchType=exact&output=json&fl=timestamp,original,statuscode&filter=statuscode:200&"+params)
	if err != nil {
		return nil, 0, err
	}
	if resp.Status == http.StatusForbidden && excluded.Match(resp.Body) {
		return nil, 0, nil
	}
	captures, ok := parse(resp.Body)
	if resp.Status != http.StatusOK || !ok {
		return nil, 0, resp.Unexpected()
	}
	for _, c := range captures {
		at, timeErr := time.Parse(layout, c.timestamp)
		original, err := link.Parse(c.original)
		if c.status == "200" && timeErr == nil && err == nil {
			good = append(good, Snapshot{link.URL("https://web.archive.org/web/"+c.timestamp+"/") + original.URL, at})
		}
	}
	return good, len(captures), nil
}

var (
	excluded  = regexp.MustCompile(`Blocked Site Error|Blocked By Robots`)
	timestamp = regexp.MustCompile(`^\d{14}$`)
)

type capture struct{ timestamp, original, status string }

// parse reads the API's rows, as JSON with a header or in its default text form.
// In both, an empty row comes before the key for resuming.
func parse(body []byte) (captures []capture, ok bool) {
	var rows [][]string
	if body = bytes.TrimSpace(body); bytes.HasPrefix(body, []byte("[")) {
		if json.Unmarshal(body, &rows) != nil {
			return nil, false
		}
	} else {
		rows = [][]string{{"urlkey", "timestamp", "original", "mimetype", "statuscode"}}
		for line := range strings.Lines(string(body)) {
			rows = append(rows, strings.Fields(line))
		}
	}
	if len(rows) == 0 {
		return nil, true
	}
	when, original, status := slices.Index(rows[0], "timestamp"), slices.Index(rows[0], "original"), slices.Index(rows[0], "statuscode")
	if min(when, original, status) < 0 {
		return nil, false
	}
	for _, row := range rows[1:] {
		if len(row) == 0 {
			break
		}
		if len(row) <= max(when, original, status) || !timestamp.MatchString(row[when]) {
			return nil, false
		}
		captures = append(captures, capture{row[when], row[original], row[status]})
	}
	return captures, true
}
