package article

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/itlightning/dateparse"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/holdfast/holdfast/link"
)

// dateTags are the names under which a <meta> gives the date of publication, the surest first.
const dateTags = "article:published_time datepublished citation_publication_date citation_date dc.date.issued dcterms.issued " +
	"og:article:published_time og:published_time published_time article:published article.published parsely-pub-date sailthru.date " +
	"pubdate publishdate publish-date publish_date publication_date pub_date published_at published-date dcterms.created dc.date.created " +
	"dc.date dcterms.date date datecreated article.created"

// declaredDate returns the date of publication that a page gives to programs, or zero.
func (m metadata) declaredDate() time.Time {
	candidates := []string{m.property("datePublished")}
	for name := range strings.FieldsSeq(dateTags) {
		candidates = append(candidates, m.tag(name))
	}
	for _, text := range append(candidates, m.property("dateCreated")) {
		if date := parseDate(text); !date.IsZero() {
			return date
		}
	}
	return time.Time{}
}

// shownDate returns the date that stands nearest to the start of the article, or zero.
// One within a sentence is a date of something else, and so is one that is far away.
func shownDate(scope, start *html.Node, monthFirst bool) time.Time {
	f := dateFinder{monthFirst: monthFirst, start: start}
	f.walk(scope)
	var best time.Time
	least := maxDateDistance
	for _, d := range f.found {
		distance := d.at - f.startAt
		if distance < 0 {
			distance *= -2 // The day's date, in the site's masthead, comes before.
		}
		if d.marked {
			distance = min(distance/4, maxDateDistance-1)
		}
		if distance < least {
			best, least = d.date, distance
		}
	}
	return best
}

const (
	// maxDateDistance is how many characters may lie between the start of an article and its date.
	maxDateDistance = 600
	// maxDateLine is the length of the longest line that is a dateline and not prose.
	maxDateLine = 120
)

type datedLine struct {
	date   time.Time
	at     int  // characters from the top of the page
	marked bool // as a date, by the markup
}

type dateFinder struct {
	monthFirst  bool
	start       *html.Node
	at, startAt int
	line        strings.Builder
	marked      bool
	found       []datedLine
}

func (f *dateFinder) walk(n *html.Node) {
	if n == f.start {
		f.startAt = f.at
	}
	if n.Type == html.TextNode {
		if text := oneLine(n.Data); text != "" {
			f.line.WriteString(text + " ")
			f.at += len(text)
		}
		return
	}
	if isBlock(n) || n.DataAtom == atom.Br || n.DataAtom == atom.Td {
		f.endLine()
		defer f.endLine()
	}
	if is(atom.Pre, atom.Code, atom.Svg, atom.Figcaption)(n) {
		return
	}
	names := nameWords(attr(n, "class") + " " + attr(n, "itemprop"))
	marked := n.DataAtom == atom.Time || set(" date published pubdate posted dateline timestamp byline ").hasAny(names)
	if marked && !set(" modified ").hasAny(names) {
		for _, name := range [...]string{"datetime", "content", "title"} {
			if date := parseDate(attr(n, name)); !date.IsZero() {
				f.found = append(f.found, datedLine{date, f.at, true})
				return
			}
		}
		f.marked = true
	}
	for child := range n.ChildNodes() {
		f.walk(child)
	}
}

func (f *dateFinder) endLine() {
	text := f.line.String()
	if text == "" {
		return
	}
	if len([]rune(text)) <= maxDateLine && (f.marked || !strings.HasSuffix(text, ". ") || strings.HasSuffix(text, ".m. ")) {
		if date := dateIn(text, f.monthFirst); !date.IsZero() {
			f.found = append(f.found, datedLine{date, f.at - len(text)/2, f.marked})
		}
	}
	f.line.Reset()
	f.marked = false
}

var dateInPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/((?:19|20)\d\d)[/-](\d\d?|[a-z]{3})[/-](\d\d?)(?:[/-]|$)`)
})

// addressDate returns the date in a path such as /2021/03/04/title, or zero.
func addressDate(at link.URL) time.Time {
	m := dateInPath().FindStringSubmatch(at.Path())
	if m == nil {
		return time.Time{}
	}
	return day(m[1], m[2], m[3])
}

// parseDate reads a value that is a date and perhaps a time, and returns zero for any other.
func parseDate(text string) time.Time {
	if text == "" || len(text) > maxDateLine {
		return time.Time{}
	}
	if date, err := dateparse.ParseIn(text, time.UTC); err == nil && date.Year() > 1000 && date.Unix() != 0 {
		return date
	}
	return dateIn(text, true)
}

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const year, ordinal = `((?:19|20)\d\d)`, `(?:st|nd|rd|th|er|º|\.)?`
	month := `((?i:` + strings.Join(strings.Fields(strings.Join(months[:], " ")), "|") + `)\pL*)\.?`
	return regexp.MustCompile(`\b` + year + ` ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)` +
		`|\b(\d\d?)` + ordinal + `[ -](?:de |of )?` + month + `,?[ -](?:de )?` + year +
		`|` + month + ` (\d\d?) ?` + ordinal + ` ?,? ` + year +
		`|\b(\d\d?)([/.-])(\d\d?)[/.-]` + year)
})

// months has how their names begin in the commonest languages that use the Latin or Cyrillic alphabet.
var months = [...]string{"jan ene gen янв", "feb fev fév фев", "mar mär maart mrt мар", "apr abr avr апр", "may mai mag mei мая май", "jun juin giu июн",
	"jul juil lug июл", "aug ago agu aoû авг", "sep set сен", "oct okt out ott окт", "nov ноя", "dec dez dic déc des дек"}

// dateIn returns the first date in a line, or zero.
func dateIn(text string, monthFirst bool) time.Time {
	if !strings.Contains(text, "19") && !strings.Contains(text, "20") {
		return time.Time{}
	}
	m := datePattern().FindStringSubmatch(text)
	switch {
	case m == nil:
		return time.Time{}
	case m[1] != "":
		return day(m[1], m[2], m[3])
	case m[4] != "":
		return day(m[6], m[5], m[4])
	case m[7] != "":
		return day(m[9], m[7], m[8])
	}
	american, other := day(m[13], m[10], m[12]), day(m[13], m[12], m[10])
	if other.IsZero() || monthFirst && m[11] != "." && !american.IsZero() {
		return american
	}
	return other
}

// day returns zero unless the calendar has such a day. The month is a number or a name.
func day(year, month, dayOfMonth string) time.Time {
	y, _ := strconv.Atoi(year)
	m, _ := strconv.Atoi(month)
	d, _ := strconv.Atoi(dayOfMonth)
	for i, beginnings := range months {
		for beginning := range strings.FieldsSeq(beginnings) {
			if strings.HasPrefix(strings.ToLower(month), beginning) {
				m = i + 1
			}
		}
	}
	date := time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC)
	if int(date.Month()) != m || date.Day() != d {
		return time.Time{}
	}
	return date
}
