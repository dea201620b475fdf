package hackernews_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	hn "github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

func TestCitedCommentNamesItsStory(t *testing.T) {
	items := hntest.Thread(100, 15)
	items[0].URL = "https://blog.test/essay"
	want := hn.Context{Story: 100, Title: "Story 100", URL: items[0].URL, ParentBy: items[4].By}
	for _, down := range [][]string{nil, {firebase}, {algolia}} {
		thread := parse(t, st.Archive(hn.New(), serve(hntest.New(items...), down...), item+"113")[0])
		if thread.Context == nil || *thread.Context != want {
			t.Errorf("%v down: the context is %+v", down, thread.Context)
		}
	}
	whole := parse(t, st.Archive(hn.New(), serve(hntest.New(items...)), item+"100")[0])
	part := whole.Part(113)
	if whole.Context != nil || *part.Context != want || whole.Part(99) != nil {
		t.Errorf("the story has the context %v, and its part %v", whole.Context, part.Context)
	}
	if text := part.PlainText(); !strings.HasPrefix(text, "A comment by reader5 on “Story 100”\n\n"+item+"100\n") || !strings.Contains(text, "in reply to reader3") {
		t.Errorf("the comment reads:\n%s", text)
	}
}

// chain returns a story with one line of replies.
func chain(replies int) *hn.Thread {
	root := &hn.Thread{Item: hn.Item{ID: 1, Type: hn.Story, Title: "Deep", By: "user2"}}
	for last := root; last.ID <= hn.ID(replies); last = last.Comments[0] {
		id := last.ID + 1
		last.Comments = []*hn.Thread{{Item: hn.Item{ID: id, Type: hn.Comment, Parent: last.ID, By: fmt.Sprint("user", id), Text: "Text"}}}
	}
	return root
}

func page(t *testing.T, thread *hn.Thread) *goquery.Document {
	t.Helper()
	doc, err := goquery.NewDocumentFromReader(bytes.NewReader(thread.HTML()))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestDeepRepliesSayWhomTheyAnswer(t *testing.T) {
	thread := chain(hn.MaxDepth)
	if text := thread.Markdown(); !strings.Contains(text, "user400, 1970-01-01 00:00 UTC, in reply to user399") || strings.Contains(text, "in reply to user5\n") {
		t.Error("the text does not name the parents of exactly the replies that it cannot indent")
	}
	doc := page(t, thread)
	if n := doc.Find("article.comment").Length(); n != hn.MaxDepth {
		t.Errorf("the page has %d comments", n)
	}
	if got := doc.Find(`[id="400"] > .byline a[href="#399"]`).Text(); got != "to user399" {
		t.Errorf("a deep reply says %q", got)
	}
	if got := doc.Find(`[id="2"] > .byline`).Text(); strings.Contains(got, "to ") || !strings.Contains(got, "poster") {
		t.Errorf("the poster's first comment says %q", got)
	}
}

func TestPageLinksWithinTheThread(t *testing.T) {
	thread := chain(3)
	for _, url := range []string{item + "3", item + "1#up_4", "item?id=2", item + "9#10"} {
		thread.Text += fmt.Sprintf(`<a href="%s">%[1]s</a>`, url)
	}
	thread.Text += "<p>&gt; <i>Quoted</i>"
	doc := page(t, thread)
	got := doc.Find(".story > .text a").Map(func(_ int, a *goquery.Selection) string { return a.AttrOr("href", "") })
	if want := "#3 #4 #2 " + item + "9#10"; strings.Join(got, " ") != want || doc.Find("title").Text() != "Deep" || doc.Find(".quote i").Text() != "Quoted" {
		t.Errorf("the links are %q, want %q, in\n%s", got, want, thread.HTML())
	}
}

func FuzzPageRunsAndLoadsNothing(f *testing.F) {
	for _, seed := range []string{`"><script>x</script>`, `</title><img src=x onerror=y>`, `<a href="javascript:x">y</a>`, "javascript:x", `<a href="https://a.test/&quot;onclick=&quot;x">`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, markup string) {
		it := hn.Item{ID: 2, Type: hn.Type(markup), By: markup, Title: markup, URL: markup, Text: markup, Parent: 1}
		doc := page(t, &hn.Thread{Item: it, Context: &hn.Context{Title: markup, ParentBy: markup}, Options: []hn.Item{it}, Comments: []*hn.Thread{{Item: it}}})
		if doc.Find(`script, [src], [onerror], [onclick], [href]:not([href^="http"]):not([href^="#"])`).Length() > 0 || doc.Find("article").Length() != 2 {
			t.Errorf("%q became markup", markup)
		}
	})
}
