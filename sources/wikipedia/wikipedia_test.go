package wikipedia_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	st "github.com/holdfast/holdfast/sources/sourcetest"
	"github.com/holdfast/holdfast/sources/wikipedia"
)

const wiki = "https://en.wikipedia.org/wiki/"

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, wikipedia.New(""), map[string]link.URL{
		"http://en.m.wikipedia.org/wiki/Go%20%28game%29?wprov=x#Rules": wiki + "Go_(game)",
		wiki + "C++": wiki + "C%2B%2B", wiki + "AC/DC": wiki + "AC/DC", wiki + "100%": wiki + "100%25",
		wiki + "Go?oldid=1": "", wiki + "Caf%E9": "", wiki + "%1Fa": "", wiki: "",
		"https://www.wikipedia.org/wiki/Go": "", "https://m.wikipedia.org/wiki/Go": "", "https://upload.wikimedia.org/wiki/Go": "",
		"https://de.m.wiktionary.org/wiki/laufen":         "https://de.wiktionary.org/wiki/laufen",
		"https://commons.m.wikimedia.org/wiki/File:A.png": "https://commons.wikimedia.org/wiki/File:A.png",
		"https://m.wikidata.org/wiki/Q7":                  "https://www.wikidata.org/wiki/Q7",
	})
}

func TestFewLinksToASisterWikiAreLeftToTheirPages(t *testing.T) {
	const book = "https://en.wikibooks.org/wiki/Go"
	web := st.Always(200, `{"query":{"pages":{"1":{"pageid":1,"title":"Go"}}}}`)
	st.Expect(t, wikipedia.New(""), web, st.Reasons{book: st.Declined, wiki + "Go": link.OK})
	st.Expect(t, wikipedia.New("me@example.org"), web, st.Reasons{book: link.OK})
	many := []string{book}
	for i := range 9 {
		many = append(many, fmt.Sprint(book, i))
	}
	if got := st.Check(wikipedia.New(""), web, many...)[0]; got.Reason != link.OK {
		t.Errorf("one of ten: %+v", got)
	}
}

func TestVerdicts(t *testing.T) {
	web := st.Always(200, `{"query":{
		"normalized":[{"from":"old_name","to":"Old name"},{"fromencoded":"","from":"e%CC%81","to":"É"}],
		"redirects":[{"from":"Old name","to":"AT&T"},{"from":"A","to":"B"},{"from":"B","to":"A"}],
		"interwiki":[{"title":"fr:Go"}],
		"pages":{"1":{"pageid":1,"title":"AT&T","lastrevid":77},"2":{"pageid":2,"title":"É"},
			"-1":{"title":"Gone","missing":""},"-2":{"title":"File:A.png","missing":"","known":""},
			"-5":{"title":"Category:Used","missing":"","categoryinfo":{"size":4}},"-6":{"title":"Category:Emptied","missing":"","categoryinfo":{"size":0}},
			"-3":{"title":"<","invalid":""},"-4":{"title":"Special:Random","special":""}}}}`)
	st.Expect(t, wikipedia.New(""), web, st.Reasons{
		wiki + "old_name": link.OK, wiki + "AT&T": link.OK, wiki + "e%CC%81": link.OK, wiki + "File:A.png": link.OK,
		wiki + "Gone": link.NotFound, wiki + "%3C": link.NotFound, wiki + "Gone%7CAT&T": link.NotFound,
		wiki + "Category:Used": link.OK, wiki + "Category:Emptied": link.NotFound,
		wiki + "A": link.APIUnclear, wiki + "Unmentioned": link.APIUnclear, wiki + "fr:Go": st.Declined, wiki + "Special:Random": st.Declined,
	})
	st.ExpectRequests(t, web, "%7CAT%26T%7C", 1)
	st.ExpectDocument(t, st.Archive(wikipedia.New(""), web, wiki+"old_name")[0], "https://en.wikipedia.org/w/index.php?oldid=77")
}

func TestLongTitlesFitTheRequestLine(t *testing.T) {
	var urls []string
	for i := range 50 {
		urls = append(urls, fmt.Sprint(wiki, strings.Repeat("語", 80), i))
	}
	web := st.Always(200, "{}")
	st.Check(wikipedia.New(""), web, urls...)
	st.ExpectRequests(t, web, "", 6)
}

func TestSamples(t *testing.T) {
	for name, want := range map[string]st.Reasons{
		"batch-with-redirect": {wiki + "Argentine_Constitution": link.OK, wiki + "En_uni%C3%B3n_y_libertad": link.OK},
		"missing":             {wiki + "it_is_non-existing_definitely": link.NotFound},
		"invalid-title":       {wiki + "It%2527s_not": link.NotFound},
		"alive-normalized":    {wiki + "Common_loon": link.OK},
	} {
		st.Expect(t, wikipedia.New(""), st.Always(200, st.Sample(t, "wikipedia/"+name+".json")), want)
	}
}
