//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

func TestFewDescriptorsAreEnough(t *testing.T) {
	const hosts, perHost = 150, 8
	web := newWeb(t)
	// Plain HTTP needs a connection for each request in flight, and a large body a spool file too.
	site := webtest.Site{"/0": webtest.Content("application/pdf", strings.Repeat("large ", 50_000)), "/robots.txt": webtest.Status(404), "*": webtest.Article("Small")}
	var list strings.Builder
	for h := range hosts {
		web.Handle(fmt.Sprintf("h%d.test", h), site)
		for p := range perHost {
			fmt.Fprintf(&list, "http://h%d.test/%d\n", h, p)
		}
	}
	plain := process(web, t.TempDir())
	cmd := exec.Command("sh", "-c", "ulimit -n 256 && exec holdfast archive --delay 0s --per-host 8 --format jsonl -")
	cmd.Dir, cmd.Env, cmd.Stdin = plain.Dir, plain.Env, strings.NewReader(list.String())
	report, err := cmd.CombinedOutput()
	if got := bytes.Count(report, []byte(`"change":"new"`)); err != nil || got != hosts*perHost {
		t.Errorf("%d of %d captured: %v\n%.1000s", got, hosts*perHost, err, report[max(bytes.Index(report, []byte(`"unknown"`)), 0):])
	}
}
