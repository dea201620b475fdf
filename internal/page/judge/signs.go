package judge

import (
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// How much prose a page has, in bytes, says what it can be.
const (
	maxShell  = 100 // no more than a script shell's "Loading"
	maxNotice = 250 // a sentence or two
	maxShort  = 700 // an error page with some advice; more is an article
)

// signs are what a successful answer shows of not being the page that was cited.
type signs struct {
	*Answer
	cited      link.URL
	stored     func() *Answer
	fit        fit
	redirected bool  // to another place, beyond a change of scheme or the like
	headlines  topic // of the title and the heading
	plain      topic // those that are all that a headline says
	prose      topic
}

func signsOf(c Cited, a *Answer) *signs {
	s := &signs{Answer: a, cited: c.URL, stored: c.Stored, redirected: !samePlace(c.URL, a.URL)}
	p := a.Page
	if p.Kind != document.HTML && len(p.Prose) > maxNotice {
		return s // a file, whatever it says
	}
	for _, headline := range [...]string{p.Title, p.Heading} {
		if topics, _ := topicsOf(headline); topics&^filler != 0 {
			s.headlines |= topics
			s.plain |= plainTopics(headline)
		}
	}
	s.fit = c.fitOf(p)
	// An article that is plainly the one cited may speak of anything, and need not be read.
	if s.fit != vouches || s.isShort() || s.headlines != 0 {
		s.prose = a.proseTopics()
	}
	return s
}

func (s *signs) isNotice() bool { return len(s.Page.Prose) <= maxNotice }
func (s *signs) isShort() bool  { return len(s.Page.Prose) <= maxShort }

// isShell reports a shell that says nothing of why it is empty.
func (s *signs) isShell() bool { return s.prose&^(filler|signIn) == 0 && IsShell(s.Answer) }

// barrier returns the signs that the page is there, behind a wall or an outage.
// In a long text they count for nothing: any site may have a word on maintenance.
func (s *signs) barrier() topic {
	topics := s.headlines
	if s.isShort() {
		topics |= s.prose
	}
	return topics & (outage | upkeep | denied | robotCheck | gate)
}

func (s *signs) headline() string {
	if s.Page.Title != "" {
		return s.Page.Title
	}
	return s.Page.Heading
}

func (s *signs) alive() link.Finding { return s.finding(link.OK, "") }

// unconfirmed returns unknown for a page that is plainly not the one cited, and alive for any other.
func (s *signs) unconfirmed(plainly bool) link.Finding {
	if plainly {
		return s.finding(link.Suspect, s.headline())
	}
	return s.alive()
}

// gated recognises a login, consent or subscription page, for a link that was not to one.
func (s *signs) gated() ruling {
	if !s.isGate() {
		return ruling{}
	}
	return certain(s.finding(link.Login, gateDetail))
}

const gateDetail = "a login, consent or subscription page stands in its place"

func (s *signs) isGate() bool {
	if s.Page.Kind != document.HTML {
		return false
	}
	inPlace := s.cited.RequestURI() == s.URL.RequestURI() && !s.redirected
	// The front page of an application is often its login.
	if inPlace && !(s.Page.Password && s.isNotice() && s.plain&(signIn|gate) != 0 && !isFrontPage(s.cited)) {
		return false
	}
	if gatePath().MatchString(s.cited.RequestURI()) || namesGate(s.cited) && isFrontPage(s.cited) {
		return false
	}
	asks := s.Page.Password || s.headlines&(signIn|gate) != 0
	switch {
	case inPlace:
		return true
	case namesGate(s.URL):
		return carriesReturn(s.URL) || s.Page.Password || s.plain&gate != 0 || s.isShort() && (asks || s.isNotice())
	case carriesReturn(s.URL) && !carriesReturn(s.cited):
		return asks && s.isShort() || s.plain&(signIn|gate) != 0
	case !s.redirected:
		return false
	case s.Page.Password:
		return s.plain&signIn != 0 || s.headlines&gate != 0 || s.isNotice() && (s.headlines|s.prose)&anyMissing == 0
	}
	return s.plain&(signIn|gate) != 0 && s.isShort()
}

// refusal recognises a challenge, a denial or an outage that is sent as a success.
func (s *signs) refusal() ruling {
	// A front page cannot be compared with a made-up path, so its word is taken.
	announces := isFrontPage(s.cited) && s.isNotice() && s.headlines&outage != 0
	switch {
	case s.Page.Kind != document.HTML || !s.isNotice():
	case s.plain&robotCheck != 0 || s.prose&robotCheck != 0 && s.Page.Scripts:
		return certain(s.finding(link.BotWall, s.headline()))
	case s.plain&denied != 0:
		return certain(s.finding(link.Forbidden, s.headline()))
	case s.plain&outage != 0 && s.plain&anyMissing == 0, announces:
		return certain(s.finding(link.Suspect, s.headline()))
	}
	return ruling{}
}
