package hackernews_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/sources"
	hn "github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

func parse(t *testing.T, answer sources.Answer) *hn.Thread {
	t.Helper()
	thread, err := hn.ParseThread(answer.Document)
	if err != nil {
		t.Fatal(err, answer.Finding)
	}
	return thread
}

// moderated returns thread 100, with the comments at the given indexes dead.
func moderated(comments int, dead ...int) []hn.Item {
	items := hntest.Thread(100, comments)
	for _, i := range dead {
		items[i].Dead, items[i].Text = true, "[dead]"
	}
	*items[0].Descendants -= len(dead)
	return items
}

// expectOneThread archives items[0] by every route.
func expectOneThread(t *testing.T, items []hn.Item) {
	t.Helper()
	var first []byte
	for _, down := range [][]string{nil, {"search"}, {"/items/"}, {algolia}} {
		answer := st.Archive(hn.New(), serve(hntest.New(items...), down...), string(items[0].ID.URL()))[0]
		if got := parse(t, answer).Count(); got != *items[0].Descendants || answer.Partial {
			t.Errorf("%v down: %d of %d comments, partial %v", down, got, *items[0].Descendants, answer.Partial)
		}
		if first == nil {
			first = answer.Document
		} else if !bytes.Equal(first, answer.Document) {
			t.Errorf("%v down: another document", down)
		}
	}
}

func TestEveryRouteGivesOneThread(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		size := 1 + random.IntN(60)
		dead := random.Perm(size)[:random.IntN(size/2+1)]
		for i := range dead {
			dead[i]++
		}
		expectOneThread(t, moderated(size, dead...))
	}
}

func TestSampleThread(t *testing.T) {
	var items []hn.Item
	for line := range strings.Lines(st.Sample(t, "hn/firebase-thread.jsonl")) {
		items = append(items, hn.Item{})
		if err := json.Unmarshal([]byte(line), &items[len(items)-1]); err != nil {
			t.Fatal(err)
		}
	}
	expectOneThread(t, items)
}

func TestThreadCosts(t *testing.T) {
	for _, test := range []struct {
		name           string
		items          []hn.Item
		id             hn.ID
		down           []string
		count, request int
		partial        bool
	}{
		{"no comments", moderated(0), 100, nil, 0, 1, false},
		{"whole tree", moderated(40), 100, nil, 40, 2, false},
		{"past 1,000 hits", moderated(2300, 1, 4), 100, nil, 2298, 7, false},
		{"a comment's subtree", moderated(15, 4), 101, nil, 5, 9, false},
		{"Firebase down", moderated(15, 4), 100, []string{firebase}, 14, 3, false},
		{"Firebase and search down", moderated(15, 4), 100, []string{firebase, "search"}, 11, 3, true},
		{"a subtree with Firebase down", moderated(15, 4), 101, []string{firebase}, 2, 5, true},
		{"one comment out of reach", moderated(3), 100, []string{algolia, "/102."}, 2, 6, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			web := serve(hntest.New(test.items...), test.down...)
			answer := st.Archive(hn.New(), web, string(test.id.URL()))[0]
			if got := parse(t, answer).Count(); got != test.count || answer.Partial != test.partial {
				t.Errorf("%d comments, partial %v", got, answer.Partial)
			}
			st.ExpectRequests(t, web, "", test.request)
		})
	}
}

func TestPollOptions(t *testing.T) {
	world := hntest.New(hn.Item{ID: 1, Type: hn.Poll, Parts: []hn.ID{2}}, hn.Item{ID: 2, Type: hn.PollOption, Poll: 1, Text: "Tabs", Score: 3})
	if text := parse(t, st.Archive(hn.New(), serve(world), item+"1")[0]).PlainText(); !strings.Contains(text, "Tabs (3 points)") {
		t.Error(text)
	}
}

func TestAssembleOddShapes(t *testing.T) {
	comment := func(id, parent hn.ID) hn.Hit { return hn.Hit{Item: hn.Item{ID: id, Type: hn.Comment, Parent: parent}} }
	hits := []hn.Hit{comment(50_001, 50_000), comment(60_000, 60_001), comment(60_001, 60_000), comment(1, 2)}
	for id := hn.ID(2); id <= 20_000; id++ {
		hits = append(hits, comment(id, id-1))
	}
	thread := parse(t, sources.Answer{Document: hn.Assemble(hn.Item{ID: 1, Type: hn.Story}, hits).Document()})
	if thread.Count() != 20_000 || !thread.Comments[1].Missing {
		t.Errorf("%d comments; want the chain and the orphan, under a stand-in", thread.Count())
	}
	if size := len(thread.Markdown()); size > 20_000*200 {
		t.Errorf("%d bytes of Markdown", size)
	}
}

func TestSearchAll(t *testing.T) {
	for crowd, wantErr := range map[int]error{0: nil, 700: nil, 1200: hn.ErrIncomplete} {
		var items []hn.Item
		for i := range 2500 + crowd {
			posted := int64(1000 + i)
			if i >= 2500 {
				posted = 2800
			}
			items = append(items, hn.Item{ID: hn.ID(i + 1), Type: hn.Story, Time: posted})
		}
		var ids []hn.ID
		var err error
		query := hn.Query{Tags: []hn.Tag{"story", "poll"}, Since: time.Unix(1100, 0), Until: time.Unix(3400, 0)}
		for hits, pageErr := range hn.NewClient(serve(hntest.New(items...))).SearchAll(t.Context(), query) {
			for _, hit := range hits {
				ids = append(ids, hit.ID)
			}
			err = pageErr
		}
		slices.Sort(ids)
		if want := 2299 + min(crowd+1, hn.MaxHits); len(ids) != want || len(slices.Compact(ids)) != want || !errors.Is(err, wantErr) {
			t.Errorf("%d in one second: %d hits, want %d; %v", crowd, len(ids), want, err)
		}
	}
}

func TestSearchRefusals(t *testing.T) {
	for body, query := range map[string]hn.Query{
		`{"hits":[]}`:                     {Author: "a,story"},
		`{}`:                              {},
		`{"hits":[],"message":"too far"}`: {},
		`{"hits":[{"objectID":"1","created_at_i":9}]}`: {Until: time.Unix(9, 0)},
	} {
		if _, err := hn.NewClient(st.Always(200, body)).Search(t.Context(), query); err == nil {
			t.Errorf("%s: no error", body)
		}
	}
}

func TestStandInRefusesWhatAlgoliaDoes(t *testing.T) {
	for params, want := range map[string]int{
		"numericFilters=created_at_i%3E5":               200,
		"numericFilters=created_at_i%3E5,points%3E%3D2": 400,
		"numericFilters=num_comments%3E2":               400,
		"query=" + strings.Repeat("a", hn.MaxQuery+1):   400,
	} {
		answer := httptest.NewRecorder()
		hntest.New().Algolia().ServeHTTP(answer, httptest.NewRequest("GET", "/api/v1/search_by_date?"+params, nil))
		if answer.Code != want {
			t.Errorf("%.60s: status %d, want %d", params, answer.Code, want)
		}
	}
}

func TestSearchSamples(t *testing.T) {
	for body, want := range map[string]int{
		st.Sample(t, "hn/algolia-search-by-date.json"):                20,
		st.Sample(t, "hn/algolia-search-empty-page.json"):             0,
		`{"hits":` + st.Sample(t, "hn/algolia-story-hits.json") + "}": 4,
	} {
		hits, err := hn.NewClient(st.Always(200, body)).Search(t.Context(), hn.Query{})
		odd := slices.ContainsFunc(hits, func(h hn.Hit) bool { return h.Type != hn.Story || h.Story != h.ID || h.Title == "" })
		if len(hits) != want || odd || err != nil {
			t.Errorf("%d hits, want %d stories; %v", len(hits), want, err)
		}
	}
}
