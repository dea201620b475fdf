package crawl

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// A trap is told by the shape of its addresses and by how they were reached,
// never by their number alone: a manual may well have ten thousand numbered pages.
const (
	maxPathDepth = 20
	// maxRepeats is how often one name may stand in a path, or one parameter in a query.
	maxRepeats = 4
	// A streak is pages of one shape, each found on the last.
	maxCalendarStreak = 36
	maxQueryStreak    = 1000
	// maxEchoes is how many pages of one shape may, in a row, say nothing new.
	maxEchoes = 20
	// Numbered pages get more rope, since so many real ones are numbered.
	maxNumberedEchoes = 100
	// maxSessions is under how many session ids one address may be taken.
	maxSessions = 20
	// rememberedTexts bounds what is held to recognise an echo.
	rememberedTexts = 200_000
)

// traps tracks the families of a crawl.
type traps struct {
	mu       sync.Mutex
	texts    map[uint64]bool
	echoes   map[string]int // by shape
	sessions map[string]int // by address without its session id
	// entrances holds the first link into each trap, by the trap's name.
	entrances map[string]link.Mention
}

var (
	textSeed = maphash.MakeSeed()
	// A date is a year and a month, or a parameter named for a part of one. Digits
	// alone may as well be an id, so they count only as a whole day of this century or the last.
	datePattern = regexp.MustCompile(`(?i)(?:^|\D)((?:19|2\d)\d\d)[-/_.]\d\d?(?:\D|$)|[?&](?:year|yr|y)=(\d{4})(?:&|$)|` +
		`[?&](?:month|week|day|date)=|calendar|\D(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\D|$)`)
	sessionPattern = regexp.MustCompile(`(?i)[?&;](\w*sess\w*=[\w-]+|(sid|token|nonce|rand\w*|cb|_)=[\w-]{8,}|s=[0-9a-f]{16,})`)
)

// shapeOf replaces what varies within a family: numbers, tokens and the query's values.
func shapeOf(u link.URL) string {
	var shape strings.Builder
	shape.WriteString(siteOf(u))
	for _, segment := range strings.Split(u.Path(), "/")[1:] {
		shape.WriteByte('/')
		if name, _, session := strings.Cut(segment, ";"); session {
			shape.WriteString(name + ";*")
			continue
		} else if isToken(segment) {
			shape.WriteByte('*')
			continue
		}
		for i, b := range []byte(segment) {
			if !isDigit(b) {
				shape.WriteByte(b)
			} else if i == 0 || !isDigit(segment[i-1]) {
				shape.WriteByte('N')
			}
		}
	}
	if _, query, found := strings.Cut(string(u), "?"); found {
		var names []string
		for parameter := range strings.SplitSeq(query, "&") {
			name, _, named := strings.Cut(parameter, "=")
			if !named {
				name = ""
			}
			names = append(names, name+"=*")
		}
		slices.Sort(names)
		shape.WriteString("?" + strings.Join(names, "&"))
	}
	return shape.String()
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isToken reports whether s looks like a random identifier.
func isToken(s string) bool {
	const shortest = 12
	return len(s) >= shortest && strings.ContainsAny(s, "0123456789") &&
		(!strings.ContainsAny(s, "-_.%") || strings.Trim(s, "0123456789abcdef-") == "")
}

// notePage takes in a page's text, and returns its address's shape.
func (t *traps) notePage(u link.URL, streak int, c Content, page *document.Page) string {
	shape := shapeOf(u)
	varies := streak > 0 || strings.Contains(shape, "*") || datePattern.MatchString(u.RequestURI())
	if !varies || page.Kind != document.HTML {
		return shape
	}
	// What a page repeats of its own address is nothing new.
	own := strings.FieldsFunc(link.Unescape(u.RequestURI()), isSeparator)
	var text maphash.Hash
	text.SetSeed(textSeed)
	text.WriteString(shape)
	for word := range strings.FieldsFuncSeq(document.VisibleText(document.ToUTF8(c.Type, c.Body)), isSeparator) {
		if !slices.Contains(own, word) {
			text.WriteString(word)
		}
	}
	// Nor are links to more of the same; links to other things are, and pictures.
	for _, target := range page.Resolve(u, page.Links) {
		if other := shapeOf(target); other != shape && !strings.Contains(other, "*") {
			text.WriteString(string(target))
		}
	}
	for _, asset := range page.Resolve(u, page.Assets) {
		text.WriteString(sessionPattern.ReplaceAllString(string(asset), ""))
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.texts == nil || len(t.texts) >= rememberedTexts {
		t.texts, t.echoes = map[uint64]bool{}, map[string]int{}
	}
	if sum := text.Sum64(); t.texts[sum] {
		t.echoes[shape]++
	} else {
		t.texts[sum] = true
		delete(t.echoes, shape)
	}
	return shape
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// judge returns u's streak, given the shape and streak of the page that links to it, and whether u is in a trap.
func (t *traps) judge(from link.Citation, u link.URL, fromShape string, fromStreak int) (streak int, trapped bool) {
	shape := shapeOf(u)
	if shape == fromShape {
		streak = fromStreak + 1
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	name := trapName(u, shape, streak, t.echoes[shape])
	if u.Path() != u.RequestURI() || strings.Contains(shape, ";") {
		name = cmp.Or(t.sessionTrap(u), name)
	}
	if _, met := t.entrances[name]; name != "" && !met {
		if t.entrances == nil {
			t.entrances = map[string]link.Mention{}
		}
		t.entrances[name] = link.Mention{URL: string(u), Citation: from}
	}
	return streak, name != ""
}

// sessionTrap counts the session ids under which one address is linked to.
func (t *traps) sessionTrap(u link.URL) string {
	address := sessionPattern.ReplaceAllString(string(u), "")
	if address == string(u) {
		return ""
	}
	if t.sessions == nil || len(t.sessions) >= rememberedTexts {
		t.sessions = map[string]int{}
	}
	if t.sessions[address]++; t.sessions[address] <= maxSessions {
		return ""
	}
	return "ever new session ids on " + siteOf(u)
}

func trapName(u link.URL, shape string, streak, echoes int) string {
	segments := strings.Split(strings.Trim(u.Path(), "/"), "/")
	_, query, hasQuery := strings.Cut(shape, "?")
	switch {
	case len(segments) > maxPathDepth || mostRepeated(segments) > maxRepeats:
		return "ever deeper paths under " + siteOf(u) + "/" + segments[0]
	case hasQuery && mostRepeated(strings.Split(query, "&")) > maxRepeats:
		return "an ever longer query at " + siteOf(u) + u.Path()
	case streak == 0 && echoes < maxEchoes:
		return ""
	}
	date := datePattern.FindStringSubmatch(u.RequestURI())
	switch {
	case date != nil && (streak > maxCalendarStreak || echoes >= maxEchoes || streak > 2 && isFarOff(date[1]+date[2])):
		return "a calendar at " + shape
	case echoes >= maxEchoes && strings.Contains(shape, "*"), echoes >= maxNumberedEchoes:
		return "the same page under ever new ids at " + shape
	case hasQuery && streak > maxQueryStreak:
		return fmt.Sprintf("over %d ids in a row at %s", maxQueryStreak, shape)
	}
	return ""
}

func isFarOff(year string) bool {
	n, _ := strconv.Atoi(year)
	return n > time.Now().Year()+2
}

func mostRepeated(names []string) (most int) {
	if len(names) <= maxRepeats {
		return 1
	}
	counts := map[string]int{}
	for _, name := range names {
		counts[name]++
		most = max(most, counts[name])
	}
	return most
}
