// Package diagnose finds out about rate limits: it probes a host's, and lists each source's.
package diagnose

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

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
		lines = append(lines, sourceLine{
			Name: info.Name, On: inUse.Named(info.Name) != nil, Links: info.Links, Batch: max(info.BatchSize, 1), Limits: limitsOf(info.APIs),
		})
	}
	return report.Table(w, format, lines, []string{"SOURCE", "LINKS", "BATCH", "LIMITS"}, func(l sourceLine) []string {
		if !l.On {
			l.Name += " (off)"
		}
		return []string{l.Name, l.Links, fmt.Sprint(l.Batch), strings.Join(l.Limits, "; ")}
	})
}

// limitsOf words the limits of a source's APIs, once for those that share them.
func limitsOf(apis []sources.API) []string {
	if len(apis) == 0 {
		return []string{"each host's own pace"}
	}
	var limits []string
	for len(apis) > 0 {
		api, sharing := apis[0], 1
		for api.Shared != "" && sharing < len(apis) && apis[sharing].Shared == api.Shared {
			sharing++
		}
		apis = apis[sharing:]

		limit := link.URL(api.Prefix + "/").Host()
		if sharing > 1 {
			limit += fmt.Sprintf(" and %d more, together", sharing-1)
		}
		limit += ": " + report.Pace(api.Delay, max(api.InFlight, 1))
		for _, budget := range api.Budgets {
			limit += ", " + budget.String()
		}
		limits = append(limits, limit)
	}
	return slices.Compact(limits)
}
