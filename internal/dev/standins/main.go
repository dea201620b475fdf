// Standins measures a holdfast binary's verdicts on real pages: those that hosts
// sent in place of the one asked for, and live articles. It serves them as a
// proxy on loopback, so nothing reaches the network.
//
//	go run ./internal/dev/standins HOLDFAST ROBOTS-TOP-1M ARTICLE-EXTRACTION-BENCHMARK READABILITY
//
// The last three are clones of the repositories that docs/checking.md names.
package main

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/holdfast/holdfast/link"
)

// A trial is one link, on a host of its own.
type trial struct {
	group string
	url   link.URL
	page  []byte
	// other is the page for any other path; nil is a 404.
	other []byte
}

type tally struct{ links, alive, unknown, dead, extra int }

func main() {
	log.SetFlags(0)
	if len(os.Args) != 5 {
		log.Fatal("usage: standins HOLDFAST ROBOTS-TOP-1M ARTICLE-EXTRACTION-BENCHMARK READABILITY")
	}
	trials, err := loadTrials(os.Args[2], os.Args[3], os.Args[4])
	if err != nil {
		log.Fatal(err)
	}
	tallies := map[string]tally{}
	for _, t := range trials {
		result, requests, err := t.run(os.Args[1])
		if err != nil {
			log.Fatalf("%s: %v", t.url, err)
		}
		log.Printf("%s\t%s\t%s\t%s", t.group, result.Verdict, result.Reason, t.url)
		sum := tallies[t.group]
		sum.add(result.Verdict, requests)
		tallies[t.group] = sum
	}
	fmt.Println("| Pages | Links | alive | unknown | dead | Extra requests |\n|---|---|---|---|---|---|")
	for _, group := range slices.Sorted(maps.Keys(tallies)) {
		sum := tallies[group]
		fmt.Printf("| %s | %d | %d | %d | %d | %d |\n", group, sum.links, sum.alive, sum.unknown, sum.dead, sum.extra)
	}
}

func (t *tally) add(verdict link.Verdict, requests int) {
	t.links++
	t.extra += requests - 1
	switch {
	case verdict.Works():
		t.alive++
	case verdict == link.Dead:
		t.dead++
	case verdict == link.Unknown:
		t.unknown++
	}
}

// run checks the link with an empty store, and counts the requests but for robots.txt.
func (t trial) run(binary string) (result link.Result, requests int, _ error) {
	// holdfast trusts plain HTTP only once example.com has answered over HTTPS, and httptest's certificate has that name.
	witness := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer witness.Close()
	var asked atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect:
			tunnel(w, witness)
		case r.URL.Path == "/robots.txt":
			http.NotFound(w, r)
		default:
			asked.Add(1)
			t.serve(w, r)
		}
	}))
	defer proxy.Close()
	folder, err := os.MkdirTemp("", "standins")
	if err != nil {
		return result, 0, err
	}
	defer os.RemoveAll(folder)
	roots := filepath.Join(folder, "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: witness.Certificate().Raw}), 0o600); err != nil {
		return result, 0, err
	}

	check := exec.Command(binary, "check", "--format", "jsonl", "--proxy", proxy.URL, "--allow-private", "--delay", "0s", string(t.url))
	check.Args = append(check.Args, ordinaryPages...)
	check.Dir, check.Env = folder, []string{"SSL_CERT_FILE=" + roots}
	report, err := check.Output() // A dead link makes it exit with 1.
	if json.Unmarshal(report, &result) != nil {
		return result, 0, fmt.Errorf("no result: %w", err)
	}
	if asked.Load() == 0 || result.Status != http.StatusOK {
		return result, 0, fmt.Errorf("the page was not judged: %s %s", result.Reason, result.Detail)
	}
	return result, int(asked.Load()), nil
}

// tunnel connects a CONNECT request to a server, whichever host it names.
func tunnel(w http.ResponseWriter, to *httptest.Server) {
	far, err := net.Dial("tcp", to.Listener.Addr().String())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go io.Copy(near, far)
	io.Copy(far, near)
}

// ordinaryPages keeps the articles from the APIs of their sites, and all pages from
// a browser, since their scripts were not recorded.
var ordinaryPages = []string{"--render", "never", "--no-source", "wikipedia", "--no-source", "github"}

func (t trial) serve(w http.ResponseWriter, r *http.Request) {
	page := t.other
	if r.URL.RequestURI() == t.url.RequestURI() {
		page = t.page
	}
	if page == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/html")
	// A recorded page that echoes its address names robots.txt.
	w.Write(bytes.ReplaceAll(page, []byte("/robots.txt"), []byte(r.URL.RequestURI())))
}
