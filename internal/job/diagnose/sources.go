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
		line := sourceLine{Name: info.Name, On: inUse.Named(info.Name) != nil, Links: info.Links, Batch: max(info.BatchSize, 1)}
		for _, api := range info.APIs {
			limit := link.URL(api.Prefix+"/").Host() + ": " + report.Pace(api.Delay, max(api.InFlight, 1))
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
