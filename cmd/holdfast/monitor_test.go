package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
)

func TestANightIsNoticedWhenThereIsNews(t *testing.T) {
	web, dir := newWeb(t), t.TempDir()
	notices := make(chan string, 10)
	web.Handle("a.test", webtest.Site{"/essay": webtest.Article("Essay")})
	web.Handle("hook.test", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		notices <- r.Method + " " + r.URL.Path + " " + string(body)
	}))
	night := func(hook string, urls ...string) (status int, metrics, notice string) {
		cmd := process(web, dir, append([]string{"archive", "--delay", "0s", "--metrics", "night.prom", "--notify", hook}, urls...)...)
		cmd.Run()
		written, _ := os.ReadFile(filepath.Join(dir, "night.prom"))
		if len(notices) > 0 {
			notice = <-notices
		}
		return cmd.ProcessState.ExitCode(), string(written), notice
	}
	wantIn := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("no %s in:\n%s", part, text)
			}
		}
	}
	const hook = "https://hook.test/key"
	urls := []string{"https://a.test/essay", "https://a.test/@all", "https://a.test/lost?access_token=hunter2"}

	status, metrics, notice := night(hook, urls...)
	wantIn(metrics, `holdfast_links{command="archive",verdict="dead"} 2`, `holdfast_captures{command="archive",change="new"} 1`,
		`holdfast_last_run_exit_status{command="archive"} 0`)
	wantIn(notice, "POST /key ", `holdfast archive: 2 dead, 1 alive\nDied: 2\nhttps://a.test/%40all"`)
	if status != 0 || strings.Contains(notice, "hunter2") {
		t.Errorf("exit status %d, notice %s", status, notice)
	}

	os.Mkdir(filepath.Join(dir, ".git"), 0o700)
	os.WriteFile(filepath.Join(dir, "post.md"), []byte("[a](missing.md)"), 0o600)
	urls = append(urls, "post.md")
	_, _, notice = night(hook, urls...)
	wantIn(notice, "Died: 1")
	if _, _, notice := night(hook, urls...); notice != "" {
		t.Errorf("a night with no news sent %s", notice)
	}
	if status, _, _ := night("https://a.test/no-hook", "https://a.test/newly-lost"); status != exitTrouble {
		t.Errorf("exit status %d after a notice that was not delivered", status)
	}

	storetest.Open(t, filepath.Join(dir, ".holdfast"))
	_, metrics, notice = night(hook, urls...)
	wantIn(metrics, `holdfast_last_run_exit_status{command="archive"} 2`)
	wantIn(notice, "Failed: exit status 2; wait for the other run")
}
