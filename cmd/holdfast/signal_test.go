//go:build unix

package main

import (
	"bytes"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

func TestASignalEndsTheRunWithAWholeReport(t *testing.T) {
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		web, dir, asked := newWeb(t), t.TempDir(), make(chan bool, 1)
		web.Handle("a.test", webtest.Site{"/robots.txt": http.NotFoundHandler(), "*": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked <- true
			webtest.Hang().ServeHTTP(w, r)
		})})
		var report bytes.Buffer
		cmd := process(web, dir, "check", "--format", "jsonl", "https://a.test/1", "https://a.test/2")
		if cmd.Stdout = &report; cmd.Start() != nil {
			t.Fatal("holdfast does not start")
		}
		<-asked

		// Meanwhile a second writer is turned away, and a reader is served.
		if out, _ := process(web, dir, "check", "https://a.test/3").CombinedOutput(); !strings.Contains(string(out), "in use by another process") {
			t.Errorf("a second run says: %s", out)
		}
		if out, err := process(web, dir, "hosts").CombinedOutput(); err != nil {
			t.Errorf("a reader says: %s", out)
		}

		cmd.Process.Signal(signal)
		cmd.Wait()
		if status := cmd.ProcessState.ExitCode(); status != want || strings.Count(report.String(), `"reason":"interrupted"`) != 2 {
			t.Errorf("after %v: exit status %d, and\n%s", signal, status, &report)
		}
	}
}
