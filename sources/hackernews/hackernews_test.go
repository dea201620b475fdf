package hackernews_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	hn "github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

const (
	site     = "https://news.ycombinator.com"
	item     = site + "/item?id="
	firebase = hntest.FirebaseHost
	algolia  = hntest.AlgoliaHost
)

// serve answers 503 to every URL that contains one of down.
func serve(world *hntest.World, down ...string) *st.Web {
	up := world.Handler()
	return &st.Web{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, part := range down {
			if strings.Contains(r.URL.String(), part) {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
		}
		up.ServeHTTP(w, r)
	})}
}

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, hn.New(), map[string]link.URL{
		"http://News.YCombinator.com/item?p=2&id=007&utm_source=x#9": item + "7",
		site + "/latest?id=7":                  item + "7",
		site + "/context?id=7":                 item + "7",
		site + "/reply?id=7&goto=news":         item + "7",
		"https://hn.algolia.com/story/7/title": item + "7",
		site + "/favorites?id=a_b":             site + "/user?id=a_b",
		site + "/threads?id=Ab&next=5":         site + "/threads?id=Ab",
		site:                                   site + "/news",
		site + "/newest?next=9&n=31":           site + "/newest",
		item + "7).":                           "",
		site + "/user?id=../maxitem":           "",
		site + "/from?site=example.org":        "",
		site + "/newsfaq.html":                 "",
		site + ":8443/item?id=7":               "",
		site + ".example/item?id=7":            "",
		"https://hn.algolia.com/?q=go":         "",
	})
}

func mixedWorld() *hntest.World {
	world := hntest.New(append(hntest.Thread(100, 13),
		hn.Item{ID: 200, Type: hn.Story, Deleted: true, Dead: true},
		hn.Item{ID: 201, Type: hn.Story, Dead: true},
		hn.Item{ID: 202, Type: hn.Story, Title: "Not in Algolia"},
		hn.Item{ID: 203, Type: hn.Story, Title: "Not in Firebase"},
		hn.Item{ID: 204, Type: hn.Comment, Parent: 202, Deleted: true})...)
	world.Unindexed, world.Unpublished = map[hn.ID]bool{202: true}, map[hn.ID]bool{203: true}
	return world
}

func TestVerdicts(t *testing.T) {
	const ok, down = link.OK, link.APIDown
	outages := [][]string{nil, {algolia}, {firebase}, {algolia, firebase}}
	for url, want := range map[string][4]link.Reason{
		item + "100":              {ok, ok, ok, down},
		item + "105":              {ok, ok, ok, down},
		item + "200":              {link.Deleted, link.Deleted, down, down},
		item + "201":              {link.Flagged, link.Flagged, down, down},
		item + "202":              {ok, ok, down, down},
		item + "203":              {ok, down, ok, down},
		item + "150":              {link.APIUnclear, down, down, down},
		item + "210":              {link.APIUnclear, down, down, down},
		item + "9000000":          {link.NeverIssued, down, down, down},
		item + "abc":              {link.NeverIssued, link.NeverIssued, link.NeverIssued, link.NeverIssued},
		site + "/user?id=poster":  {ok, ok, ok, down},
		site + "/user?id=Poster":  {link.NotFound, down, down, down},
		site + "/best":            {ok, ok, ok, down},
		site + "/vote?id=1&how=u": {link.Action, link.Action, link.Action, link.Action},
	} {
		for i, outage := range outages {
			t.Run(fmt.Sprint(outage), func(t *testing.T) {
				web := serve(mixedWorld(), outage...)
				st.Expect(t, hn.New(), web, st.Reasons{url: want[i]})
				st.ExpectRequests(t, web, hntest.SiteHost, 0)
			})
		}
	}
}

func TestLiveItemCostsOneRequest(t *testing.T) {
	web := serve(mixedWorld())
	st.Check(hn.New(), web, item+"100", item+"100&p=2", site+"/latest?id=100")
	st.ExpectRequests(t, web, "", 1)
}

func TestAnchors(t *testing.T) {
	web, source := serve(mixedWorld()), hn.New()
	for _, test := range []struct {
		page     hn.ID
		fragment string
		want     bool
	}{
		{100, "100", true}, {100, "113", true}, {100, "up_104", true}, {101, "113", true},
		{100, "202", false}, {100, "999", false}, {202, "204", false},
	} {
		if got, err := source.HasAnchor(t.Context(), web, test.page.URL(), test.fragment); got != test.want || err != nil {
			t.Errorf("%+v: got %v, %v", test, got, err)
		}
	}
	st.ExpectRequests(t, web, "/100", 0)
	st.ExpectRequests(t, web, "/104", 1)

	if ok, err := hn.New().HasAnchor(t.Context(), serve(mixedWorld(), firebase), item+"100", "113"); !ok || err != nil {
		t.Errorf("with Firebase down: %v, %v", ok, err)
	}
	if _, err := hn.New().HasAnchor(t.Context(), serve(mixedWorld(), firebase), item+"202", "204"); err == nil {
		t.Error("Algolia's 404 alone was taken as proof")
	}
}

// slow takes a second over every request.
type slow struct{ sources.Fetcher }

func (s slow) Fetch(ctx context.Context, req sources.Request) (*sources.Response, error) {
	time.Sleep(time.Second)
	return s.Fetcher.Fetch(ctx, req)
}

func TestOutageIsPaidForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		world, source := hntest.New(hntest.Thread(1, 400)...), hn.New()
		web := serve(world, firebase)
		var links sync.WaitGroup
		for id := range hn.ID(400) {
			links.Go(func() { st.Expect(t, source, slow{web}, st.Reasons{string((id + 1).URL()): link.OK}) })
		}
		links.Wait()
		retried := 0
		for _, req := range web.Requests(firebase) {
			if !req.Once {
				retried++
			}
		}
		if all := len(web.Requests(firebase)); retried > 20 || all > 50 {
			t.Errorf("%d requests to Firebase, %d with retries", all, retried)
		}

		web = serve(world)
		for range 40 {
			st.Check(source, web, item+"1")
		}
		if n := len(web.Requests(algolia)); n > 16 {
			t.Errorf("%d requests to Algolia after Firebase came back", n)
		}
	})
}

func TestUserAndListDocuments(t *testing.T) {
	answers := st.Archive(hn.New(), serve(mixedWorld()),
		site+"/user?id=poster", site+"/submitted?id=poster", site+"/threads?id=reader0", site+"/news")
	for i, part := range []string{`"karma":1`, `"Story 100"`, "Comment 108 ", `"ids":[100,`} {
		st.ExpectDocument(t, answers[i], part)
		if _, err := hn.ParseThread(answers[i].Document); err == nil {
			t.Errorf("parsed as a thread: %s", answers[i].Document)
		}
	}
}

func TestFirebaseSamples(t *testing.T) {
	for name, want := range map[string]link.Reason{
		"story": link.OK, "comment": link.OK, "job": link.OK, "ask": link.OK, "poll": link.OK, "pollopt": link.OK,
		"delayed-comment": link.OK, "deleted-comment": link.Deleted, "deleted-story": link.Deleted, "dead-and-deleted": link.Deleted,
		"dead-comment": link.Flagged, "flagged-comment": link.Flagged, "dead-story": link.Flagged,
	} {
		body := st.Sample(t, "hn/firebase-"+name+".json")
		parsed, err := hn.ParseThread([]byte(body))
		if err != nil {
			t.Fatal(name, err)
		}
		st.Expect(t, hn.New(), st.Always(200, body), st.Reasons{string(parsed.ID.URL()): want})
	}
}

func TestOtherSamples(t *testing.T) {
	mux := http.NewServeMux()
	for path, name := range map[string]string{
		"/v0/": "firebase-null", "/v0/maxitem.json": "firebase-maxitem", "/v0/newstories.json": "firebase-newstories",
		"/v0/user/jl.json": "firebase-user", "/api/v1/users/pg": "algolia-user", "/api/v1/items/45774086": "algolia-item-tree",
	} {
		mux.Handle(path, st.Reply(200, st.Sample(t, "hn/"+name+".json")))
	}
	mux.Handle("/", st.Reply(404, st.Sample(t, "hn/algolia-404.json")))
	web := &st.Web{Handler: mux}
	st.Expect(t, hn.New(), web, st.Reasons{
		item + "45774086": link.OK, item + "99000000": link.NeverIssued, site + "/newest": link.OK,
		site + "/user?id=jl": link.OK, site + "/user?id=pg": link.OK,
	})
	if got := parse(t, st.Archive(hn.New(), web, item+"45774086")[0]).Count(); got != 6 {
		t.Errorf("%d comments in the tree, want 6", got)
	}
}
