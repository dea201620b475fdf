//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

func TestServeBesideARunUntilASignal(t *testing.T) {
	web, dir := newWeb(t), t.TempDir()
	web.Handle("a.test", webtest.Site{"/one": webtest.Article("The first"), "/two": webtest.Article("The second")})
	archive := func(u string) {
		if out, err := process(web, dir, "archive", "--delay", "0s", u).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	archive("https://a.test/one")

	server := process(web, dir, "serve", "--addr", ":0")
	var stderr strings.Builder
	server.Stderr = &stderr
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer server.Process.Kill()
	base, _ := bufio.NewReader(stdout).ReadString('\n')
	if base = strings.TrimSpace(base); !strings.HasPrefix(base, "http://127.0.0.1:") {
		t.Fatalf("it printed %q", base)
	}

	archive("https://a.test/two")
	response, err := http.Get(base + "read?url=https://a.test/two")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "The second") {
		t.Errorf("got %s: %s", response.Status, page)
	}

	server.Process.Signal(syscall.SIGTERM)
	server.Wait()
	if status := server.ProcessState.ExitCode(); status != 143 || stderr.Len() > 0 {
		t.Errorf("exit status %d, with %q", status, stderr.String())
	}
}
