package webtest

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// outcome returns the status of the answer, or the reason for its absence.
func outcome(t *testing.T, network fetch.Network, req fetch.Request) string {
	client := fetch.New(fetch.Options{Network: network})
	defer client.Close()
	res, err := client.Do(t.Context(), req)
	if failure, ok := errors.AsType[*link.Failure](err); ok {
		return string(failure.Reason)
	} else if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
	return fmt.Sprint(res.Status)
}

func expect(t *testing.T, network fetch.Network, url link.URL, want string) {
	t.Helper()
	if got := outcome(t, network, fetch.Request{URL: url}); got != want {
		t.Errorf("%s: %s, want %s", url, got, want)
	}
}

func TestNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := InMemory()
		defer web.Close()
		network := web.Network()
		web.Handle("a.test", Site{"/p?q=1": Status(201), "/p": Status(202)})
		web.Handle("b.test", Site{"*": Sequence(Status(500), Status(203))})
		expect(t, network, "https://a.test/p?q=1", "201")
		expect(t, network, "http://a.test:8080/p?q=2", "202")
		expect(t, network, "https://a.test./other", "404")
		for _, want := range []string{"500", "203", "203"} {
			expect(t, network, "https://b.test/any", want)
		}

		web.Handle("b.test", nil)
		expect(t, network, "https://b.test/", "no-such-domain")
		web.Break("a.test", Refused)
		expect(t, network, "https://a.test/p", "connection-refused")
		web.Break("a.test", Healthy)
		for offline, want := range map[bool]string{true: "no-such-domain", false: "202"} {
			web.Offline(offline)
			expect(t, network, "https://a.test/p", want)
			if network.Resolves(t.Context(), "example.com") == offline {
				t.Errorf("offline %v: example.com resolves %[1]v", offline)
			}
		}
	})
}

func TestLimitedAndTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := InMemory()
		defer web.Close()
		web.Handle("a.test", Slow(time.Second, Limited(2, 10*time.Second, time.Minute, Status(429), Article("A"))))
		for _, step := range []struct {
			wait time.Duration
			path link.URL
		}{{0, "/1"}, {0, "/robots.txt"}, {0, "/2"}, {0, "/3"}, {30 * time.Second, "/4"}, {30 * time.Second, "/5"}} {
			time.Sleep(step.wait)
			outcome(t, web.Network(), fetch.Request{URL: "https://a.test" + step.path})
		}
		synctest.Wait()
		var log []string
		for _, r := range web.Requests() {
			log = append(log, fmt.Sprintf("%s %d %v", r.URI, r.Status, r.End.Sub(r.Start)))
		}
		want := []string{"/1 200 1s", "/robots.txt 200 1s", "/2 200 1s", "/3 429 1s", "/4 429 1s", "/5 200 1s"}
		if !slices.Equal(log, want) {
			t.Errorf("log %q, want %q", log, want)
		}
	})
}

func TestContentRevalidates(t *testing.T) {
	web := InMemory()
	defer web.Close()
	web.Handle("a.test", HTML("one"))
	client := fetch.New(fetch.Options{Network: web.Network()})
	defer client.Close()
	first, err := client.Do(t.Context(), fetch.Request{URL: "https://a.test/"})
	if err != nil {
		t.Fatal(err)
	}
	again := fetch.Request{URL: "https://a.test/", Header: http.Header{"If-None-Match": first.Header["Etag"]}}
	same := outcome(t, web.Network(), again)
	web.Handle("a.test", HTML("two"))
	if changed := outcome(t, web.Network(), again); same != "304" || changed != "200" {
		t.Errorf("unchanged: %s, changed: %s", same, changed)
	}
}

// The bubble fails if a goroutine is left.
func TestCloseEndsEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := InMemory()
		web.Handle("a.test", Site{"/hang": Hang(), "/drip": Drip(), "/slow": Slow(time.Hour, Status(200)), "/idle": Status(200)})
		client := fetch.New(fetch.Options{Network: web.Network()})
		for _, origin := range []link.URL{"http://a.test", "https://a.test"} {
			for _, path := range []link.URL{"/hang", "/drip", "/slow", "/idle"} {
				go client.Do(t.Context(), fetch.Request{URL: origin + path})
			}
		}
		synctest.Wait()
		web.Close()
		requests := web.Requests()
		if len(requests) != 8 || slices.ContainsFunc(requests, func(r Request) bool { return r.End.IsZero() }) {
			t.Errorf("requests after Close: %v", requests)
		}
	})
}

func TestAnotherProcess(t *testing.T) {
	if description := os.Getenv("WEBTEST_WEB"); description != "" {
		network, err := Import(description)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, network, "https://a.test/from-child", "200")
		expect(t, network, "https://expired.test/", "cert-expired")
		expect(t, network, "https://inside.test/", "private-address")
		expect(t, network, "https://other.test/", "no-such-domain")
		return
	}
	web, err := OnLoopback()
	if err != nil {
		t.Fatal(err)
	}
	defer web.Close()
	web.Handle("a.test", Article("A"))
	web.Break("expired.test", ExpiredCert)
	web.Break("inside.test", PrivateAddress)
	child := exec.Command(os.Args[0], "-test.run=^TestAnotherProcess$")
	child.Env = append(os.Environ(), "WEBTEST_WEB="+web.Export())
	if out, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if got := web.Requests(); len(got) != 1 || got[0].URI != "/from-child" {
		t.Errorf("requests: %v", got)
	}
	if _, err := Import("not a web"); err == nil || !strings.Contains(err.Error(), "stand-in web") {
		t.Errorf("importing nonsense: %v", err)
	}
}
