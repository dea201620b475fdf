package crawl

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const maxHops = 20

// A chain follows one URL through its redirects. Each hop meets the registry,
// robots.txt and the scheduler anew.
type chain struct {
	engine   *Engine
	start    link.URL
	user     *url.Userinfo // for the first host alone
	template call
	maxHops  int
	// keep records each exchange.
	keep bool
	// conditional sends the validators of a hop's newest good capture, of this standing.
	conditional storage.Standing
	// forRobots skips robots.txt.
	forRobots bool
	// source and apis are those of the source that is asking, if one is.
	source string
	apis   []sources.API
	// divert, if set, is offered each URL first, and ends the chain by returning true.
	divert func(link.Ref) bool

	// began is when the first request that was answered went out.
	began time.Time
	at    link.URL
	hops  []hop
	jar   *cookiejar.Jar
	// record is where the last answer's content is in the store, if it is.
	record *storage.Record
	// unmodified says that the last answer was a 304, and stands for record.
	unmodified bool
}

// A hop is a URL that redirected.
type hop struct {
	url                link.URL
	cookies            string
	permanent, private bool
	// fragment is the one that the redirect named.
	fragment string
}

// follow returns the first answer that is no redirect; nil with no error if the chain was diverted.
func (c *chain) follow(ctx context.Context) (*answer, error) {
	for ref := (link.Ref{URL: c.start}); ; {
		c.at, c.record = ref.URL, nil
		if exclude := c.engine.opts.Exclude; exclude != nil && !c.forRobots && c.source == "" && exclude(string(c.at)) {
			return nil, link.Fail(link.Excluded, "")
		}
		if c.divert != nil && c.divert(ref) {
			return nil, nil
		}
		cookies := c.cookies()
		if slices.ContainsFunc(c.hops, func(h hop) bool { return h.url == c.at && h.cookies == cookies }) {
			return nil, link.Fail(link.RedirectLoop, "")
		}
		a, err := c.ask(ctx, cookies)
		if err != nil {
			return nil, err
		}
		if c.began.IsZero() {
			c.began = a.response.Began
		}
		next, redirects := judge.Redirect(&a.Answer)
		// A refresh is for browsers; robots.txt and APIs are not read by one.
		redirects = redirects && a.wall == "" && (a.Status/100 == 3 || !c.forRobots && c.source == "")
		if err := c.recordAnswer(ctx, a, redirects); err != nil {
			a.close()
			return nil, err
		}
		if !redirects {
			return a, nil
		}
		a.close()
		c.hops = append(c.hops, hop{url: c.at, cookies: cookies, permanent: next.Permanent, private: a.call.private})
		c.keepCookies(a.Header)
		switch ref, err = c.at.Resolve(next.To); {
		case errors.Is(err, link.ErrNotHTTP):
			return nil, link.Fail(link.NotHTTP, "it redirects to "+clip(link.Redact(next.To)))
		case err != nil || next.To == "":
			return nil, link.Fail(link.BadRedirect, clip(link.Redact(next.To)))
		case len(c.hops) > c.maxHops:
			return nil, link.Fail(link.TooManyRedirects, "")
		}
		c.hops[len(c.hops)-1].fragment = ref.Fragment
	}
}

func clip(text string) string {
	const most = 200
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// ask requests the current URL.
func (c *chain) ask(ctx context.Context, cookies string) (*answer, error) {
	e, request := c.engine, c.template
	request.url = c.at
	if len(c.hops) > 0 && c.at.Origin() != c.start.Origin() {
		request.body = nil
	}
	if i := slices.IndexFunc(c.apis, func(api sources.API) bool { return api.Covers(c.at) }); i >= 0 {
		request.route = route{c.source, &c.apis[i]}
	} else if !c.forRobots {
		rules, err := e.robotsFor(ctx, c.at, c.keep)
		if err != nil {
			return nil, err
		}
		if !rules.Allows(c.at.RequestURI()) {
			return nil, link.Fail(link.Disallowed, "")
		}
		request.crawlDelay = rules.CrawlDelay
	}
	c.addSecrets(&request, cookies)

	previous, err := c.validated()
	if err != nil {
		return nil, err
	}
	if previous != nil {
		conditional := request
		conditional.header = cloneHeader(request.header)
		for name, value := range map[string]string{"If-None-Match": previous.ETag, "If-Modified-Since": previous.LastModified} {
			if value != "" {
				conditional.header.Set(name, value)
			}
		}
		a, err := e.exchange(ctx, &conditional)
		if err != nil || a.Status != http.StatusNotModified {
			return a, err
		}
		if err = c.recall(a, previous); err == nil {
			return a, nil
		}
		if a.close(); !errors.Is(err, storage.ErrDamaged) {
			return nil, err
		}
	}
	return e.exchange(ctx, &request)
}

// addSecrets gives a request the credentials that are meant for its host.
func (c *chain) addSecrets(request *call, cookies string) {
	secrets := http.Header{}
	if request.api != nil {
		maps.Copy(secrets, request.api.Header)
	}
	if _, plain := c.engine.plain.Load(c.at.Origin()); plain || strings.HasPrefix(string(c.at), "https:") || c.at.IsLoopback() {
		maps.Copy(secrets, c.engine.opts.ruleFor(c.at).Header)
		if c.user != nil && c.at.Authority() == c.start.Authority() {
			password, _ := c.user.Password()
			(&http.Request{Header: secrets}).SetBasicAuth(c.user.Username(), password)
		}
	}
	// Cookies that were handed to a user who signed in are as good as the password.
	c.template.private = c.template.private || len(secrets) > 0
	request.private = len(secrets) > 0 || c.template.private && cookies != ""
	if cookies != "" {
		secrets.Set("Cookie", strings.TrimPrefix(secrets.Get("Cookie")+"; "+cookies, "; "))
	}
	request.secrets = secrets
}

// noteCited takes in a URL that the user wrote.
func (e *Engine) noteCited(ref link.Ref) {
	if strings.HasPrefix(string(ref.URL), "http:") && (ref.User != nil || e.opts.HasSecretsFor(ref.URL)) {
		e.plain.Store(ref.URL.Origin(), true)
	}
}

// validated returns the record whose validators the current URL is asked with, if any.
func (c *chain) validated() (*storage.Record, error) {
	if c.conditional == "" {
		return nil, nil
	}
	newest, found, err := c.engine.store.Newest(c.at, c.conditional, time.Time{})
	if record := newest.Record; found && !newest.Fallback && record.URL == c.at && record.ETag+record.LastModified != "" {
		return &record, nil
	}
	return nil, err
}

// recall puts the stored answer in the place of a 304, so that it is judged as if sent again.
func (c *chain) recall(a *answer, record *storage.Record) error {
	header := http.Header{"Content-Type": {record.ContentType}}
	size := int64(0)
	if mayParse(record.ContentType) {
		size = glance
	}
	start, err := c.engine.store.Content(*record, size)
	if err == nil {
		a.Answer = summarise(c.at, record.Status, header, start)
		c.record, c.unmodified = record, true
	}
	return err
}

func (c *chain) recordAnswer(ctx context.Context, a *answer, redirects bool) error {
	if !c.keep {
		return nil
	}
	r := a.response
	x := storage.Exchange{URL: c.at, Began: r.Began, Addr: r.Addr, Method: http.MethodGet, Sent: r.Sent,
		Status: r.Status, Header: r.Header, Body: r.Body, Sum: r.Body.Sum(), Truncated: string(r.Cut),
		Private: a.call.private, Unmodified: c.record}
	if len(a.call.secrets) > 0 {
		x.Sent = r.Sent.Clone()
		for name := range a.call.secrets {
			x.Sent.Del(name)
		}
	}
	// These cookies are ones that we send, or a session's.
	if (redirects || x.Private || a.call.secrets["Cookie"] != nil) && x.Header["Set-Cookie"] != nil {
		x.Header = x.Header.Clone()
		x.Header.Del("Set-Cookie")
	}
	record, err := c.engine.store.KeepExchange(ctx, x)
	if !c.unmodified {
		c.record = &record
	}
	return err
}

func (c *chain) keepCookies(header http.Header) {
	cookies := (&http.Response{Header: header}).Cookies()
	if len(cookies) == 0 {
		return
	}
	if c.jar == nil {
		c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	}
	if at, err := url.Parse(string(c.at)); err == nil {
		c.jar.SetCookies(at, cookies)
	}
}

// cookies returns the Cookie header for the current URL.
func (c *chain) cookies() string {
	if c.jar == nil {
		return ""
	}
	at, err := url.Parse(string(c.at))
	if err != nil {
		return ""
	}
	var pairs []string
	for _, cookie := range c.jar.Cookies(at) {
		pairs = append(pairs, cookie.String())
	}
	return strings.Join(pairs, "; ")
}

// from turns the finding at the chain's end into the one for its ith hop.
func (c *chain) from(i int, f link.Finding) link.Finding {
	if i >= len(c.hops) {
		return f
	}
	f.Private = f.Private || c.hops[i].private
	if f.FinalURL == "" && c.at != c.hops[i].url {
		f.FinalURL = c.at
	}
	if !f.Verdict.Works() {
		return f
	}
	target := c.at
	if f.Verdict == link.Moved {
		target = f.MovedTo
	}
	fragment := ""
	for _, h := range c.hops[i:] {
		if !h.permanent {
			target = h.url
			break
		}
		fragment = cmp.Or(h.fragment, fragment)
	}
	if target == c.hops[i].url {
		f.Verdict, f.Reason, f.MovedTo = link.Alive, link.OK, ""
	} else {
		f.Verdict, f.Reason, f.MovedTo, f.MovedFragment = link.Moved, link.PermanentRedirect, target, fragment
	}
	return f
}

// refragmented reports whether a redirect named a fragment, so that the cited one does not reach the page.
func (c *chain) refragmented() bool {
	return slices.ContainsFunc(c.hops, func(h hop) bool { return h.fragment != "" })
}
