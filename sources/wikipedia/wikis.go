package wikipedia

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

var (
	// families have a wiki for each language.
	families = []string{
		"wikipedia.org", "wikibooks.org", "wikinews.org", "wikiquote.org", "wikisource.org", "wikiversity.org", "wikivoyage.org", "wiktionary.org",
	}
	// singles serve all languages.
	singles = []string{"commons.wikimedia.org", "meta.wikimedia.org", "species.wikimedia.org", "www.mediawiki.org", "www.wikidata.org"}
)

// wikiOf returns the desktop host of the wiki that u is on, or "".
func wikiOf(u link.URL) string {
	site := sources.Site(u)
	if !strings.HasSuffix(site, ".org") {
		return ""
	}
	site = strings.Replace(strings.TrimPrefix(site, "m."), ".m.", ".", 1)
	language, family, _ := strings.Cut(site, ".")
	switch {
	case slices.Contains(singles, "www."+site):
		return "www." + site
	case slices.Contains(singles, site), len(language) > 1 && slices.Contains(families, family):
		return site
	}
	return ""
}

func isSister(origin string) bool { return !strings.HasSuffix(origin, ".wikipedia.org") }

// The calls that Wikimedia allows in a minute, over all its wikis, without a contact and with one.
const (
	callsWithout     = 10
	callsWithContact = 200
)

var apisWithout, apisWithContact = apis(callsWithout), apis(callsWithContact)

func apis(calls int) []sources.API {
	var all []sources.API
	for _, host := range slices.Concat(families, singles) {
		if slices.Contains(families, host) {
			host = "*." + host
		}
		all = append(all, sources.API{
			Prefix: "https://" + host + "/w/api.php", Shared: "wikimedia", InFlight: 3, Budgets: []link.Budget{{Requests: calls, Per: time.Minute}},
		})
	}
	return all
}
