package document

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLateCharset(t *testing.T) {
	padding := "<script>" + strings.Repeat("var a = '<meta charset=koi8-r>';", 60) + "</script>"
	for head, title := range map[string]string{
		`<meta charset="utf-8">`:  "café",
		`<meta charset="UTF-16">`: "café",
		`<meta content="text/html; charset='macintosh'" http-equiv=Content-Type>`: "caf\x8e",
		`<body><meta charset="utf-8">`:                                            "caf\xe9",
		`<meta charset="nonsense">`:                                               "caf\xe9",
	} {
		if got := Read("text/html", []byte(padding+head+"<title>"+title+"</title>"), Summary).Title; got != "café" {
			t.Errorf("%s: the title is %q", head, got)
		}
	}
	if got := Read("text/html; charset=utf-8", []byte(padding+"<meta charset=gbk><title>café</title>"), Summary).Title; got != "café" {
		t.Errorf("the header did not win: %q", got)
	}
}

func TestLazyTemplates(t *testing.T) {
	for markup, want := range map[string]string{
		`<img data-src="a_{width}x.jpg" data-widths="[180, 900, 4472]">`: "a_900x.jpg",
		`<img src=a.jpg data-src="a_{width}x.jpg">`:                      "a.jpg",
	} {
		if got := urls(Scan(HTML, []byte(markup), Assets).Assets); got != want {
			t.Errorf("%s: %q, want %q", markup, got, want)
		}
	}
}

func TestReadSitemap(t *testing.T) {
	for body, want := range map[string]string{
		"\n<?xml version='1.0'?><urlset><url><loc>http://a/</loc></url></urlset>": "http://a/",
		"\ufeffhttp://a/\r\n\r\n HTTPS://b/ \rnot a URL\nhttp://c/":               "http://a/ HTTPS://b/ http://c/",
		"<html>http://a/ <a href=b>":                                              "b",
	} {
		if got := urls(ReadSitemap("text/html", []byte(body), Links).Links); got != want {
			t.Errorf("%q: %q, want %q", body, got, want)
		}
	}
}

func FuzzReadSitemap(f *testing.F) {
	f.Add("http://a/\r\nhttp://b/")
	f.Fuzz(func(t *testing.T, body string) { ReadSitemap("text/plain", []byte(body), everything) })
}

func TestMount(t *testing.T) {
	sentence := "<p>The harbour empties twice a day, and the boats settle.</p>"
	for markup, want := range map[string]bool{
		`<div id="root"></div>` + sentence:                               true,
		`<app-root>Loading…</app-root>`:                                  true,
		`<body ng-app>` + sentence + `<div data-ui-view></div></body>`:   true,
		`<main><div class="page-spinner">`:                               true,
		`<div id="root"><div></div>` + sentence + `</div>`:               false,
		`<div id="fb-root"></div><div hidden><div id="app"></div></div>`: false,
		strings.Repeat(sentence, 20) + `<div class="loader"></div>`:      false,
	} {
		if got := Scan(HTML, []byte(markup), Summary).Mount; got != want {
			t.Errorf("%.70s: Mount is %v", markup, got)
		}
	}
}

func TestWhatAPageSaysOfItself(t *testing.T) {
	p := Scan(HTML, []byte(`<meta property=og:title content="Tides &amp; kelp"><link rel=canonical href=" /tides "><meta property=og:url content=/other>
		<nav><img src=logo></nav><article><h1>Tides</h1><img src=chart><iframe src=map></iframe><iframe hidden src=pixel></iframe></article>`), Summary)
	if p.SocialTitle != "Tides & kelp" || p.Canonical != "/tides" || !p.Article ||
		!slices.Equal(p.Media, []string{"chart"}) || !slices.Equal(p.Frames, []string{"map"}) {
		t.Errorf("got %+v", p)
	}
}

func FuzzLateCharset(f *testing.F) {
	f.Add(`<meta charset="utf-16">`)
	f.Add("<meta content='a; charset=gbk' http-equiv=content-type>\x81")
	f.Fuzz(func(t *testing.T, head string) {
		if text := ToUTF8("text/html", []byte(strings.Repeat(" ", sniffSize)+head)); !utf8.Valid(text) {
			t.Errorf("%q is not UTF-8", text[sniffSize:])
		}
	})
}
