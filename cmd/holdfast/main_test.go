package main

import (
	"fmt"
	"io"
	"log"
	"maps"
	"mime"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

// webVariable hands a test's stand-in web to the holdfast that it starts, which can reach nothing else.
const webVariable = "STAND_IN_WEB"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"holdfast": func() {
		log.SetOutput(io.Discard)
		network, err := webtest.Import(os.Getenv(webVariable))
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(125)
		}
		os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr, network))
	}})
}

func newWeb(t testing.TB) *webtest.Web {
	web, err := webtest.OnLoopback()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(web.Close)
	return web
}

// quickExit keeps a process built with the race detector from lingering for a second.
const quickExit = "GORACE=atexit_sleep_ms=0"

// process returns a real holdfast process, to be run in dir against web.
func process(web *webtest.Web, dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("holdfast", args...)
	cmd.Dir, cmd.Env = dir, []string{webVariable + "=" + web.Export(), quickExit, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// TestScripts runs testdata/scripts. Besides testscript's commands they have:
//
//	exits STATUS PROGRAM ARG...        runs a program, and wants that exit status
//	site HOST FOLDER                   serves the folder's files as they are at each request
//	answer HOST PATH STATUS [NAME VALUE]...  gives a path, or *, a bare answer with these headers
//	hackernews STORY COMMENTS...       serves Hacker News and its APIs with these threads, about blog.test/STORY
//	requests HOST COUNT                wants so many requests, robots.txt aside, since the last count
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("..", "..", "testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			web, err := webtest.OnLoopback()
			if err != nil {
				return err
			}
			env.Defer(web.Close)
			env.Values[webVariable] = &scriptWeb{Web: web, sites: map[string]webtest.Site{}, counted: map[string]int{}}
			env.Vars = append(env.Vars, webVariable+"="+web.Export(), quickExit)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "site": onWeb((*scriptWeb).site), "answer": onWeb((*scriptWeb).answer),
			"hackernews": onWeb((*scriptWeb).hackerNews), "requests": onWeb((*scriptWeb).requests),
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := err.(*exec.ExitError); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); status != number(ts, args[0]) {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

type scriptWeb struct {
	*webtest.Web
	sites   map[string]webtest.Site
	counted map[string]int
}

func onWeb(command func(*scriptWeb, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		web := ts.Value(webVariable).(*scriptWeb)
		command(web, ts, args)
		ts.Setenv(webVariable, web.Export())
	}
}

func (w *scriptWeb) route(host, path string, handler http.Handler) {
	site := webtest.Site{}
	maps.Copy(site, w.sites[host])
	site[path], w.sites[host] = handler, site
	w.Handle(host, site)
}

func (w *scriptWeb) site(ts *testscript.TestScript, args []string) {
	folder := ts.MkAbs(args[1])
	w.route(args[0], "*", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		name := r.URL.Path
		if strings.HasSuffix(name, "/") {
			name += "index.html"
		}
		body, err := os.ReadFile(filepath.Join(folder, path.Clean(name)))
		if err != nil {
			http.NotFound(rw, r)
			return
		}
		kind := mime.TypeByExtension(path.Ext(name))
		if kind == "" {
			kind = http.DetectContentType(body)
		}
		webtest.Content(kind, string(body)).ServeHTTP(rw, r)
	}))
}

func (w *scriptWeb) answer(ts *testscript.TestScript, args []string) {
	w.route(args[0], args[1], webtest.Status(number(ts, args[2]), args[3:]...))
}

func (w *scriptWeb) hackerNews(ts *testscript.TestScript, args []string) {
	var items []hackernews.Item
	for pair := range slices.Chunk(args, 2) {
		thread := hntest.Thread(hackernews.ID(number(ts, pair[0])), number(ts, pair[1]))
		thread[0].URL = "https://blog.test/" + pair[0]
		items = append(items, thread...)
	}
	for host, handler := range hntest.New(items...).Handlers() {
		w.Handle(host, handler)
	}
}

func (w *scriptWeb) requests(ts *testscript.TestScript, args []string) {
	var uris []string
	for _, r := range w.Requests() {
		if r.Host == args[0] && r.URI != "/robots.txt" {
			uris = append(uris, r.URI)
		}
	}
	fresh := uris[w.counted[args[0]]:]
	if w.counted[args[0]] = len(uris); len(fresh) != number(ts, args[1]) {
		ts.Fatalf("%s got %d requests, want %s: %q", args[0], len(fresh), args[1], fresh)
	}
}
