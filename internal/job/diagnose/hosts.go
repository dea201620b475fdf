// Package diagnose puts what is known of rate limits into plain words: each
// host's state, each source's limits, and what a probe found.
package diagnose

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A HostLine is a host's state as it is shown.
type HostLine struct {
	Host         string    `json:"host"`
	DelaySeconds float64   `json:"delay_s"`
	InFlight     int       `json:"in_flight"`
	Pace         string    `json:"-"`
	Why          string    `json:"why"`
	Left         string    `json:"left,omitempty"`
	Parked       string    `json:"parked,omitempty"`
	ParkedUntil  time.Time `json:"parked_until,omitzero"`
}

const timeLayout = "2006-01-02 15:04:05 UTC"

// Describe words a host's state.
func Describe(h crawl.Host) HostLine {
	line := HostLine{Host: h.Name, DelaySeconds: h.Delay.Seconds(), InFlight: h.InFlight,
		Pace: pace(h.Delay, h.InFlight), Why: h.Why, ParkedUntil: h.ParkedUntil.UTC()}
	var left []string
	for _, budget := range h.Budgets {
		left = append(left, fmt.Sprintf("%d of %v", budget.Left, budget.Budget))
	}
	if q := h.Quota; q != nil {
		left = append(left, fmt.Sprintf("%d of its quota until %s", q.Left, q.Reset.UTC().Format(timeLayout)))
	}
	line.Left = strings.Join(left, ", ")
	if !h.ParkedUntil.IsZero() {
		line.Parked = fmt.Sprintf("parked until %s: %s", line.ParkedUntil.Format(timeLayout), h.Parked)
	} else if h.Parked != "" {
		line.Parked = "parked until the next run's one request is answered: " + h.Parked
	}
	return line
}

func pace(delay time.Duration, inFlight int) string {
	if delay == 0 {
		return fmt.Sprintf("%d at once", inFlight)
	}
	return fmt.Sprintf("%v apart, %d at once", delay, inFlight)
}

// Hosts writes the hosts' states: the parked first, then the slowed.
func Hosts(w io.Writer, format report.Format, hosts []crawl.Host) error {
	rank := func(h crawl.Host) int { return slices.Index([]bool{h.Parked != "", h.Slowed, true}, true) }
	var lines []HostLine
	for _, h := range slices.SortedStableFunc(slices.Values(hosts), func(a, b crawl.Host) int { return rank(a) - rank(b) }) {
		lines = append(lines, Describe(h))
	}
	return report.Table(w, format, lines, []string{"HOST", "PACE", "SET BY", "LEFT", "STATE"}, func(l HostLine) []string {
		return []string{l.Host, l.Pace, l.Why, cmp.Or(l.Left, "-"), cmp.Or(l.Parked, "open")}
	})
}

type sourceLine struct {
	Name   string   `json:"name"`
	On     bool     `json:"on"`
	Links  string   `json:"links"`
	Batch  int      `json:"batch"`
	Limits []string `json:"limits"`
}

// Sources writes the known sources with their limits, and whether each is in use.
func Sources(w io.Writer, format report.Format, known, inUse sources.Registry) error {
	var lines []sourceLine
	for _, source := range known {
		info := source.Info()
		line := sourceLine{Name: info.Name, On: inUse.Named(info.Name) != nil, Links: info.Links, Batch: max(info.BatchSize, 1)}
		for _, api := range info.APIs {
			limit := link.URL(api.Prefix+"/").Host() + ": " + pace(api.Delay, max(api.InFlight, 1))
			for _, budget := range api.Budgets {
				limit += ", " + budget.String()
			}
			line.Limits = append(line.Limits, limit)
		}
		if line.Limits = slices.Compact(line.Limits); line.Limits == nil {
			line.Limits = []string{"each host's own pace"}
		}
		lines = append(lines, line)
	}
	return report.Table(w, format, lines, []string{"SOURCE", "LINKS", "BATCH", "LIMITS"}, func(l sourceLine) []string {
		if !l.On {
			l.Name += " (off)"
		}
		return []string{l.Name, l.Links, fmt.Sprint(l.Batch), strings.Join(l.Limits, "; ")}
	})
}
