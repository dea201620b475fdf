// Package robots reads robots.txt files by RFC 9309, with the Crawl-delay and
// Sitemap extensions.
package robots

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
)

// MaxSize is how much of a file [Parse] reads. RFC 9309 §2.5 asks for 500 KiB.
const MaxSize = 512 << 10

// Rules are what one file says to one agent. The zero value allows everything.
type Rules struct {
	CrawlDelay time.Duration // a week at most; 0 if none
	Sitemaps   []string      // as written
	rules      []rule        // by precedence
}

// Allows reports whether the agent may ask for requestURI, a path and query.
func (r *Rules) Allows(requestURI string) bool {
	if len(r.rules) == 0 {
		return true
	}
	target := normalise(cmp.Or(requestURI, "/"))
	if target == "/robots.txt" {
		return true
	}
	for _, rule := range r.rules {
		if rule.matches(target) {
			return rule.allow
		}
	}
	return true
}

// Parse returns the rules for agent, a product token or a User-Agent that starts
// with one. It passes over lines that it cannot read.
func Parse(body []byte, agent string) *Rules {
	if len(body) >= MaxSize {
		// Half of a rule would match more than the whole does.
		body = body[:bytes.LastIndexAny(body[:MaxSize], "\r\n")+1]
	}
	// Editors leave a byte order mark, and some leave only its beginning.
	for _, b := range []byte("\uFEFF") {
		body = bytes.TrimPrefix(body, []byte{b})
	}
	p := parser{agent: productToken(agent)}
	for line := range strings.FieldsFuncSeq(string(body), func(r rune) bool { return r == '\n' || r == '\r' }) {
		p.read(splitLine(line))
	}
	rules := p.anyone
	if p.agentNamed {
		rules = p.own
	}
	rules.Sitemaps = p.sitemaps
	slices.SortFunc(rules.rules, func(a, b rule) int { return b.precedence() - a.precedence() })
	return &rules
}

// splitLine forgives a missing colon, as the large crawlers do.
func splitLine(line string) (key, value string) {
	line, _, _ = strings.Cut(line, "#")
	key, value, found := strings.Cut(line, ":")
	if !found {
		words := strings.Fields(line)
		if len(words) != 2 {
			return "", ""
		}
		key, value = words[0], words[1]
	}
	// The copy keeps a short value from holding the whole file in memory.
	return strings.ToLower(strings.TrimSpace(key)), strings.Clone(strings.Trim(value, " \t"))
}

func productToken(agent string) string {
	rest := strings.TrimLeft(agent, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-")
	return strings.ToLower(agent[:len(agent)-len(rest)])
}

type parser struct {
	agent       string
	agentNamed  bool
	own, anyone Rules // from the groups that name the agent, and from those for "*"
	sitemaps    []string

	// Crawl-delay does not end a group, yet its author means it only for the
	// agents named right above it. So each has an audience of its own.
	ruled, delayed audience
}

// An audience is who a run of User-agent lines addresses.
type audience struct {
	members  []*Rules
	complete bool // the next User-agent line starts a new one
}

// add takes a User-agent line; member is nil for somebody else's.
func (a *audience) add(member *Rules) {
	if a.complete {
		*a = audience{}
	}
	if member != nil && !slices.Contains(a.members, member) {
		a.members = append(a.members, member)
	}
}

func (p *parser) read(key, value string) {
	switch key {
	case "user-agent", "useragent", "user agent":
		var member *Rules
		if value == "*" || strings.HasPrefix(value, "* ") || strings.HasPrefix(value, "*\t") {
			member = &p.anyone
		} else if p.agent != "" && productToken(value) == p.agent {
			member, p.agentNamed = &p.own, true
		}
		p.ruled.add(member)
		p.delayed.add(member)
	case "allow", "disallow":
		p.ruled.complete, p.delayed.complete = true, true
		for _, member := range p.ruled.members {
			if value != "" {
				member.rules = append(member.rules, newRule(value, key == "allow"))
			}
		}
	case "crawl-delay":
		p.delayed.complete = true
		for _, member := range p.delayed.members {
			member.CrawlDelay = max(member.CrawlDelay, parseDelay(value))
		}
	case "sitemap":
		if value != "" {
			p.sitemaps = append(p.sitemaps, value)
		}
	}
}

// parseDelay returns 0 for anything but a decimal number of seconds.
func parseDelay(value string) time.Duration {
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.Trim(value, "0123456789.") != "" {
		return 0
	}
	return time.Duration(min(seconds, link.LongestWait.Seconds()) * float64(time.Second))
}
