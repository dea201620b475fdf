package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

func TestTheSummaryNamesAKeyThatWouldSaveMinutes(t *testing.T) {
	const hint = "To save about 3 minutes on the youtube links, set HOLDFAST_YOUTUBE_KEY."
	web := newWeb(t)
	web.Handle("www.youtube.com", webtest.Status(429)) // so that the run ends at once
	for _, test := range []struct {
		links  int
		format string
		want   bool
	}{{900, "text", true}, {900, "jsonl", true}, {100, "text", false}} {
		args := []string{"check", "--max-wait", "0s", "--format", test.format}
		for i := range test.links {
			args = append(args, fmt.Sprintf("https://youtu.be/%011d", i))
		}
		out, _ := process(web, t.TempDir(), args...).CombinedOutput()
		if got := strings.Contains(string(out), hint); got != test.want || !got && strings.Contains(string(out), "To save") {
			t.Errorf("%d links, as %s, end with: %s", test.links, test.format, out[max(len(out)-300, 0):])
		}
	}
}
