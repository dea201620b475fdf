package article

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

const (
	tides = `<p>The harbour empties twice a day, and the boats settle on the mud where they were moored. Fishermen walk out to them,
		carrying rope, paint and bread, and work until the water comes back along the channel.</p>
		<p>Nobody in the village owns a tide table. They read the weed on the wall, the colour of the bar and the noise of the birds,
		and they are seldom wrong by more than a quarter of an hour. See <a href="charts">the charts</a>.</p>`
	casino = `<p>Spin the wheel tonight and claim a welcome bonus on your first deposit. Our tables never close, payouts arrive within
		minutes, and loyal players climb through five tiers of rewards.</p><p>Join thousands of winners, pick a game and start playing now.</p>`
)

func site(menu, article, extra string) string {
	return `<html lang="en"><head><meta charset="utf-8"><title>Low water in the old harbour</title><meta name="author" content="Staff">
		<meta property="article:published_time" content="2024-05-06T07:00:00Z"></head><body><nav>` + menu + `</nav><article>` +
		article + `</article>` + extra + `<footer>All rights reserved</footer></body></html>`
}

func mustExtract(t testing.TB, page string) Article {
	t.Helper()
	a, err := Extract("text/html; charset=utf-8", []byte(page), "https://example.org/posts/tides")
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestExtract(t *testing.T) {
	a := mustExtract(t, site("Subscribe", tides, `<div id="comments">`+casino+`</div>`))
	if got, want := fmt.Sprint(a.Title, "|", a.Author, "|", a.Language, "|", a.Date.Year()), "Low water in the old harbour|Staff|en|2024"; got != want {
		t.Errorf("metadata is %q, want %q", got, want)
	}
	markdown, err := a.Markdown()
	if err != nil || !strings.Contains(markdown, "[the charts](https://example.org/posts/charts)") {
		t.Errorf("Markdown() = %q, %v", markdown, err)
	}
	for _, text := range []string{a.Text, a.HTML, markdown} {
		for word, want := range map[string]bool{"harbour empties": true, "Subscribe": false, "bonus": false, "reserved": false} {
			if strings.Contains(text, word) != want {
				t.Errorf("has %q: %v, want %v, in %q", word, !want, want, text)
			}
		}
	}
}

func TestExtractOtherKinds(t *testing.T) {
	a, err := Extract("text/plain; charset=iso-8859-1", []byte("caf\xe9\n  <b>"), "https://example.org/")
	if markdown, _ := a.Markdown(); err != nil || a.Text != "café\n  <b>" || markdown != "café\n  \\<b>" {
		t.Errorf("plain text gives %+v, %v", a, err)
	}
	if _, err := Extract("image/png", []byte("\x89PNG"), "https://example.org/"); !errors.Is(err, ErrNoText) {
		t.Errorf("an image gives %v, want ErrNoText", err)
	}
}

func hostilePages() map[string]string {
	var formatting strings.Builder
	for i := range 400 {
		fmt.Fprintf(&formatting, "<b id=%d>", i)
	}
	return map[string]string{
		"too deep to parse":  strings.Repeat("<div>", 5000) + tides,
		"deep and long":      strings.Repeat("<div>", 500) + strings.Repeat(tides, 2000),
		"copied formatting":  "<p>" + formatting.String() + strings.Repeat("<p>x", 20_000) + tides,
		"too many elements":  strings.Repeat("<br>", maxNodes+1) + tides,
		"long base and refs": `<base href="/` + strings.Repeat("a", 15_000) + `/">` + strings.Repeat("<a href=x>y</a>", 20_000) + tides,
	}
}

func TestExtractFallsBackToVisibleText(t *testing.T) {
	for name, page := range hostilePages() {
		if a := mustExtract(t, page); a.HTML != "" || !strings.Contains(a.Text, "The harbour empties") {
			t.Errorf("%s: %d bytes of HTML and %d of text, want only the text", name, len(a.HTML), len(a.Text))
		}
	}
}

func TestMarkdownTables(t *testing.T) {
	for row, want := range map[string]bool{
		"<tr><td>low<td>noon":                                                 true,
		"<tr><td colspan=20000 rowspan=20000>low":                             false,
		strings.Repeat("<td>low", 2000) + strings.Repeat("<tr><td>low", 2000): false,
	} {
		markdown, err := Article{HTML: "<table><tr><th>Tide<th>Time" + row + "</table>"}.Markdown()
		if err != nil || !strings.Contains(markdown, "low") || strings.Contains(markdown, "| Tide | Time |") != want {
			t.Errorf("%.40q gives %.80q, %v; want a table: %v", row, markdown, err, want)
		}
	}
}

func TestDrifted(t *testing.T) {
	const (
		chinese      = "<p>港口每天退潮两次，渔船停在泥滩上。渔民带着绳子和油漆走过去，一直工作到海水沿着航道回来。村里没有人看潮汐表。</p>"
		otherChinese = "<p>今晚注册即可领取新人奖金，我们的游戏全天开放，提款几分钟到账，忠实玩家还能获得五个等级的奖励。</p>"
		short        = "<p>The ferry leaves from the north quay on every weekday morning.</p>"
	)
	page := func(article string) string { return site("Home", article, "") }
	for _, c := range []struct {
		name, first, now string
		want             bool
	}{
		{"unchanged", page(tides), page(tides), false},
		{"new menu and advert", page(tides), site(casino, tides, "<aside>"+casino+"</aside>"), false},
		{"comments longer than the article", page(tides), site("", tides, "<div>"+strings.Repeat(casino, 9)+"</div>"), false},
		{"comments removed", site("", tides, `<div id="comments">`+strings.Repeat(casino, 9)+"</div>"), page(tides), false},
		{"new date", page("<p>1 May 2020</p>" + short), page("<p>9 June 2031</p>" + short), false},
		{"light edits", page(tides), page(strings.NewReplacer("boats", "vessels", "seldom", "rarely", "bread", "lunch").Replace(tides)), false},
		{"replaced", page(tides), page(casino), true},
		{"withdrawn", page(tides), page("<p>This article was taken down at the request of its author.</p>"), true},
		{"short and replaced", page(short), page(casino), true},
		{"Chinese, edited", page(chinese), page(strings.Replace(chinese, "油漆", "工具", 1)), false},
		{"Chinese, replaced", page(chinese), page(otherChinese), true},
		{"too little at first", page("<p>Coming soon</p>"), page(casino), false},
		{"now drawn by a script", page(tides), `<div id="app">Loading</div><script src="app.js"></script>`, false},
	} {
		if got := Drifted(mustExtract(t, c.first), mustExtract(t, c.now)); got != c.want {
			t.Errorf("%s: Drifted = %v, want %v", c.name, got, c.want)
		}
	}
}

func FuzzExtract(f *testing.F) {
	f.Add(site("Home", tides, "<table><tr><td colspan=2>a<td>b</table>"))
	f.Add(`<p class=byline>By A. Keeper, 4 March 2021<time datetime="2021-03-04T10:00Z"></time><p>This article was retracted`)
	f.Add(`<script type="application/ld+json">{"@graph": [{"@type": ["Article"], "author": {"name": "A"}, "datePublished": "3/4/2021"}]}</script>` + tides)
	f.Add(`<span class=katex><math><mfrac><mi>a</mi><mroot><mn>2</mn></mroot></mfrac><mtable><mtr><mtd></math></span><pre><div>a</div></pre>`)
	f.Add(`<picture><source srcset="a,b 2x, c 9w"><img></picture><noscript><img src=d></noscript><svg viewBox="0 0 90 90"><text>e</text></svg><video src=f>`)
	f.Fuzz(func(t *testing.T, page string) {
		Whole(page, "https://example.org/")
		a, err := Extract("text/html", []byte(page), "https://example.org/")
		if err != nil {
			return // it begins as a PDF does
		}
		if a.Markdown(); Drifted(a, a) {
			t.Error("a page has drifted from itself")
		}
	})
}
