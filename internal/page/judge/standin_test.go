package judge

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
)

const slugged = site + "/blog/mending-wooden-boats"

func article(title string) string {
	return page(title, "<article><h1>"+title+"</h1>"+essay+"</article>")
}

// A host that gives one page for every path. Only words for "missing" or "for sale" make that dead.
func TestStandIns(t *testing.T) {
	for body, want := range map[string]link.Reason{
		page("Acme", "<p>Your bookmark for {} is stale.</p>"): link.Suspect,
		page("Nothing at {}", blurb):                          link.Suspect,
		page("Boxlet", "<p>We closed in May.</p>"+script):     link.Suspect,
		page("Building", "<img src=sign.gif>"+script):         link.Suspect,
		article("Acme"): link.Suspect,
		`<frameset><frame src="https://other.example/"></frameset>`:                             link.Suspect,
		`<frameset><frame src="https://other.example{}"></frameset>`:                            link.OK,
		page("Wait", "<script>location.replace('/home?from={}')</script>"):                      link.Suspect,
		page("Acme", "<nav>"+menus+`</nav><div class="spinner"></div>`+script):                  link.OK,
		page("Acme", "<p>The page you are trying to open is down for maintenance.</p>"):         link.Suspect,
		page("Acme", "<p>The page you requested is busy.</p>"):                                  link.Suspect,
		page("Acme", "<p>Fatal error: table posts does not exist</p>"):                          link.Suspect,
		page("Acme", "<p>Page not found, since we are doing maintenance.</p>"+blurb):            link.Suspect,
		page("Opening Tunes", "<p>We could not find Tunes on your computer.</p>"):               link.Suspect,
		page("Error", "<p>Het is nu erg druk.</p>"):                                             link.Suspect,
		page("Page not found", "<p>Look elsewhere, or try again later.</p>"):                    link.Soft404,
		page("Acme", "<p>そのファイルはみつかりませんでした。</p>"):                                               link.Soft404,
		page("Acme", "<p>This video is no longer available in your country.</p>"):               link.Forbidden,
		page("Ledger Login", form+"<p>Use the name that your adviser gave you.</p>"):            link.Login,
		page("Cookies op acme.example", "<p>Geef toestemming.</p>"):                             link.Login,
		"<script>document.cookie = 'a=1'; location.reload()</script>":                           link.BotWall,
		`<script src="/_Incapsula_Resource?SWJIYLWA=1"></script>`:                               link.BotWall,
		`<div id="app"></div><script src="/_Incapsula_Resource?SWJIYLWA=1"></script>`:           link.OK,
		page("Parked at Loopia", blurb):                                                         link.DomainParked,
		page("Acme.example is a business name for sale on BrandBucket", "<h1>Yours</h1>"+blurb): link.DomainParked,
		page("acme.example steht zum Verkauf", blurb):                                           link.DomainParked,
	} {
		a := answer(slugged, 200, strings.ReplaceAll(body, "{}", link.URL(slugged).Path()))
		madeUpAnswer := answer(madeUp, 200, strings.ReplaceAll(body, "{}", link.URL(madeUp).Path()))
		if got := settle(slugged, a, madeUpAnswer); got != want {
			t.Errorf("%.90q gives %s, want %s", body, got, want)
		}
	}
}

func TestFrontPageIsJudgedByItsMarkers(t *testing.T) {
	for body, want := range map[string]link.Reason{
		page("Welcome to nginx!", "<h1>Welcome to nginx!</h1>"):                   link.Suspect,
		page("Account Suspended", "<p>Call us.</p>"):                              link.Suspect,
		page("www.acme.example is coming soon", `<a href="https://hover.com/">`):  link.DomainParked,
		page("Acme is down for maintenance", "<p>Until noon.</p>"):                link.Suspect,
		page("Acme garden maintenance", "<p>Call us.</p>"):                        link.OK,
		page("Account Suspended: what it means", "<p>Your host wants money.</p>"): link.OK,
	} {
		if f, doubt := Judge(site+"/", answer(site+"/", 200, body)); f.Reason != want || doubt != NoDoubt {
			t.Errorf("%q gives %s with doubt %d, want %s", body, f.Reason, doubt, want)
		}
	}
}

func TestWhichPagesAreDoubted(t *testing.T) {
	for _, c := range []struct {
		path, text, body string
		want             Doubt
	}{
		{"/blog/mending-wooden-boats.html", "", page("How to care for wooden boats", ""), NoDoubt},
		{"/mending-wooden-boats/8812", "", page("Acme", `<meta property=og:title content="Mending boats">`), NoDoubt},
		{"/wiki?title=Caf%C3%A9_society", "", page("Café society", ""), NoDoubt},
		{"/issues/8812", "", page("Issue 8812", ""), NoDoubt},
		{"/n/8812", "", article("Tides"), NoDoubt},
		{"/n/8812", "notes on mending wooden boats", page("Mending wooden boats", ""), NoDoubt},
		{"/blog/mending-wooden-boats", "", page("Nothing at /blog/mending-wooden-boats", ""), Slight},
		{"/blog/mending-wooden-boats", "", article("Tides"), Slight},
		{"/blog/mending-wooden-boats", "Harbour Ferries", page("Harbour Ferries", essay), Slight},
		{"/acme-rockets", "", page("Acme", essay), Slight},
		{"/news/8812", "", page("Daily news", essay), Slight},
		{"/n/8812", "", `<link rel=canonical href="/">` + article("Home"), Slight},
	} {
		cited := Cited{URL: link.URL(site + c.path), Texts: []string{c.text}}
		if f, doubt := cited.Judge(answer(site+c.path, 200, c.body)); doubt != c.want || f.Reason != link.OK {
			t.Errorf("%s, %.60q: %s with doubt %d, want %d", c.path, c.body, f.Reason, doubt, c.want)
		}
	}
}

func TestLivePagesThatResembleTheMadeUpOne(t *testing.T) {
	blog := page("Notes", essay)
	named := `<link rel=canonical href="/writing/">` + blog
	down := at(site+"/down/", "Acme", "<h1>Back soon</h1>"+blurb)
	for _, c := range []struct {
		name, cited     string
		a, madeUpAnswer *Answer
		want            link.Reason
	}{
		{"one title for all pages", deep, at(deep, "Club", "<p>The regatta starts at nine.</p>"), at(madeUp, "Club", "<p>Pick a topic.</p>"), link.OK},
		{"another picture", deep, at(deep, "Photos", "<img src=1.jpg>"), at(madeUp, "Photos", "<img src=2.jpg>"), link.OK},
		{"another player", deep, at(deep, "Films", "<iframe src=/embed/1></iframe>"), at(madeUp, "Films", "<iframe src=/embed/2></iframe>"), link.OK},
		{"other links", deep, at(deep, "Files", "<a href=a>tides</a>"), at(madeUp, "Files", "<a href=a>home</a>"), link.OK},
		{"all paths lead to the cited one", site + "/writing", answer(site+"/writing/", 200, blog), answer(site+"/writing/", 200, blog), link.OK},
		{"the fallback names the cited address", site + "/writing/", answer(site+"/writing/", 200, named), answer(madeUp, 200, named), link.OK},
		{"all paths lead to an outage", deep, down, down, link.Suspect},
	} {
		if got := settle(c.cited, c.a, c.madeUpAnswer); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestStoredCopyIsEvidence(t *testing.T) {
	cited := Cited{URL: site + "/n/8812", Stored: func() *Answer { return answer(site+"/n/8812", 200, article("Tides")) }}
	for body, want := range map[string]struct {
		reason link.Reason
		doubt  Doubt
	}{
		article("Tides"):                         {link.OK, NoDoubt},
		article("Acme"):                          {link.OK, Serious},
		page("Acme", "<p>Wij zijn gestopt.</p>"): {link.Suspect, Serious},
		page("Tides", "<div></div>"):             {link.Suspect, Serious},
		page("Acme", `<div id="root">`+script):   {link.OK, NoDoubt},
	} {
		if f, doubt := cited.Judge(answer(site+"/n/8812", 200, body)); f.Reason != want.reason || doubt != want.doubt {
			t.Errorf("%.60q: %s with doubt %d, want %v", body, f.Reason, doubt, want)
		}
	}
}

// A host may give a true 404 for a made-up path, and a stand-in only for the link.
func TestPageThatDiffersFromItsSlug(t *testing.T) {
	for body, want := range map[string]link.Reason{
		page("Page not found | Acme", blurb):                        link.Suspect,
		page("Ledger Login", form):                                  link.Login,
		page("Acme", "<p>The shop is temporarily unavailable.</p>"): link.Suspect,
		page("Acme | Under maintenance", blurb):                     link.Suspect,
		page("A later title | Boats under maintenance", blurb):      link.OK,
		article("Something went wrong"):                             link.OK,
		page("A later title", "<p>Back on Monday.</p>"):             link.OK,
		page("A later title", form+"<p>Two planks a day.</p>"):      link.OK,
		article("Page not found"):                                   link.OK,
	} {
		if got := settle(slugged, answer(slugged, 200, body), real404); got != want {
			t.Errorf("%.90q gives %s, want %s", body, got, want)
		}
	}
}

// No address or text of a link makes an ordinary article dead.
func FuzzCited(f *testing.F) {
	f.Add("/blog/rfc9110-caf%C3%A9.html?title=a%2", "Low water")
	f.Add("/4711/404/", "見つかりません")
	f.Fuzz(func(t *testing.T, uri, text string) {
		ref, err := link.Parse(site + "/" + uri)
		if err != nil {
			return
		}
		cited := Cited{URL: ref.URL, Texts: []string{text}}
		a, other := answer(string(ref.URL), 200, article("Tides")), answer(madeUp, 200, article("Tides"))
		if f := cited.Compare(a, madeUp, other); f.Verdict == link.Dead {
			t.Errorf("%s is %s", ref.URL, f.Reason)
		}
	})
}
