package document

import (
	"bytes"
	"regexp"
	"strconv"
	"time"
)

// This is the start of a refresh as the HTML standard parses it (section
// 4.2.5.3): seconds, a separator, and an optional "url=".
var refreshStart = regexp.MustCompile(`(?i)^\s*(?:(\d+)|\.)[\d.]*(?:$|\s*[;,]\s*|\s+)(?:url\s*=\s*)?`)

// ParseRefresh reads the value of a Refresh header or of its meta element. The
// target is empty if the value is malformed or only reloads the page.
func ParseRefresh(value string) (target string, after time.Duration) {
	s, after := parseRefresh([]byte(value))
	return value[s.from:s.to], after
}

func parseRefresh(text []byte) (target span, after time.Duration) {
	m := refreshStart.FindSubmatch(text)
	if m == nil {
		return span{}, 0
	}
	seconds, _ := strconv.ParseInt(string(m[1]), 10, 32) // 0 if absent, and capped if huge
	target = span{len(m[0]), len(text)}
	if rest := text[target.from:]; len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'') {
		quoted, _, _ := bytes.Cut(rest[1:], rest[:1])
		target = span{target.from + 1, target.from + 1 + len(quoted)}
	}
	return trimmed(text, target), time.Duration(seconds) * time.Second
}

func (c *collector) refresh(text []byte) {
	s, after := parseRefresh(text)
	c.add(Links, text[s.from:s.to], s)
	if c.want&Summary != 0 && !c.page.Settled && c.page.Refresh == "" && s.to > s.from {
		c.page.Refresh, c.page.RefreshAfter = string(text[s.from:s.to]), after
	}
}
