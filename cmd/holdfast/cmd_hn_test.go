//go:build unix

package main

import (
	"bufio"
	"bytes"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

func TestHNResumesAfterASignal(t *testing.T) {
	const items, firstBatch = 410, 400
	for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			web, dir := newWeb(t), t.TempDir()
			firebase := hntest.New(hntest.Thread(1, items-1)...).Firebase()
			var asked atomic.Int64
			web.Handle(hntest.FirebaseHost, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.Path, "/item/") && asked.Add(1) > firstBatch {
					<-r.Context().Done()
					return
				}
				firebase.ServeHTTP(w, r)
			}))
			args := []string{"hn", "--ids", "1-410", "--format", "jsonl"}
			cmd, stderr := process(web, dir, args...), new(bytes.Buffer)
			cmd.Stderr = stderr
			stdout, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			for lines, n := bufio.NewScanner(stdout), 0; n < firstBatch && lines.Scan(); n++ {
			}
			cmd.Process.Signal(signal)
			cmd.Wait()
			if got := cmd.ProcessState.ExitCode(); got != status || status > 0 && !strings.Contains(stderr.String(), "missing: items among 401-410") {
				t.Errorf("exit status %d: %s", got, stderr)
			}

			web.Handle(hntest.FirebaseHost, firebase)
			cmd = process(web, dir, args...)
			cmd.Stderr = stderr
			out, err := cmd.Output()
			if lines := bytes.Count(out, []byte("\n")); err != nil || lines != items || !strings.Contains(stderr.String(), "(400 from the store)") {
				t.Errorf("the second run printed %d items: %v: %s", lines, err, stderr)
			}
		})
	}
}
