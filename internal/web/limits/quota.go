package limits

import (
	"cmp"
	"net/http"
	"strings"
	"time"
)

// absent is a count that the host did not give.
const absent = -1

// families are the spellings of the Limit, Remaining and Reset headers.
var families = []struct{ limit, remaining, reset, resetAfter, interval string }{
	{"X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset", "X-Ratelimit-Reset-After", "X-Ratelimit-Interval"},
	{"X-Rate-Limit-Limit", "X-Rate-Limit-Remaining", "X-Rate-Limit-Reset", "X-Rate-Limit-Reset-After", "X-Rate-Limit-Interval"},
	{"Ratelimit-Limit", "Ratelimit-Remaining", "Ratelimit-Reset", "Ratelimit-Reset-After", "Ratelimit-Interval"},
}

// readQuotas sets the quota and the published pace. It returns the latest reset
// that came without a count, which makes no quota but can date a refusal.
func (s *Signal) readQuotas(header http.Header, now time.Time) (reset time.Duration) {
	s.InFlight = max(parseCount(header.Get("X-Concurrency-Limit")), 0)
	policies := parseList(header["Ratelimit-Policy"])
	quotas := listedQuotas(parseList(header["Ratelimit"]), policies, now)

	for _, names := range families {
		// Up to draft 03 the policies follow the limit: "100, 100;w=60".
		limits := parseList(header[names.limit])
		q := Quota{
			Left:   parseCount(firstValue(parseList(header[names.remaining]))),
			Limit:  parseCount(firstValue(limits)),
			Reset:  cmp.Or(parseSeconds(header.Get(names.resetAfter)), parseReset(header.Get(names.reset), now)),
			Window: parseSpan(header.Get(names.interval)),
		}
		if q.Limit > 0 {
			s.Delay = max(s.Delay, q.Window/time.Duration(q.Limit))
		}
		q.Window = cmp.Or(q.Window, windowOf(q.Limit, limits), windowOf(q.Limit, policies))
		quotas = append(quotas, q)
	}

	for _, q := range quotas {
		if q.Left == absent {
			reset = max(reset, q.Reset)
			continue
		}
		// A quota is whole again after one window at the latest.
		q.Limit, q.Reset = max(q.Limit, 0), cmp.Or(q.Reset, q.Window)
		if s.Quota == nil || q.Left < s.Quota.Left || q.Left == s.Quota.Left && q.Reset > s.Quota.Reset {
			s.Quota = new(q)
		}
	}
	return reset
}

// listedQuotas reads the RateLimit header of the IETF drafts from 07 on.
func listedQuotas(list, policies []item, now time.Time) (quotas []Quota) {
	// Draft 07 spreads one quota over the list: "limit=100, remaining=0, reset=30".
	spread := make(map[string]string)
	for _, it := range list {
		if key, value, ok := strings.Cut(it.value, "="); ok && it.params == nil {
			spread[strings.ToLower(key)] = value
			continue
		}
		var policy item
		for _, p := range policies {
			if p.value == it.value {
				policy = p
			}
		}
		if unit := policy.params["qu"]; unit != "" && unit != "requests" && parseCount(it.params["r"]) != 0 {
			continue // what is left, bytes for one, is no count of requests
		}
		quotas = append(quotas, Quota{
			Limit:  parseCount(policy.params["q"]),
			Left:   parseCount(it.params["r"]),
			Reset:  parseReset(it.params["t"], now),
			Window: parseSeconds(policy.params["w"]),
		})
	}
	limit := parseCount(spread["limit"])
	return append(quotas, Quota{
		Limit:  limit,
		Left:   parseCount(spread["remaining"]),
		Reset:  parseReset(spread["reset"], now),
		Window: windowOf(limit, policies),
	})
}

// windowOf finds the window of the policy that is known by its limit: "100;w=60".
func windowOf(limit int, policies []item) time.Duration {
	for _, p := range policies {
		if window := parseSeconds(p.params["w"]); window > 0 && limit != absent && parseCount(p.value) == limit {
			return window
		}
	}
	return 0
}

// An item is a member of a structured list (RFC 9651), without its quotes.
type item struct {
	value  string
	params map[string]string
}

// maxItems is far more policies than any host announces.
const maxItems = 32

func parseList(lines []string) (items []item) {
	for _, member := range splitUnquoted(strings.Join(lines, ","), ',') {
		parts := splitUnquoted(member, ';')
		if len(parts) == 0 {
			continue
		}
		it := item{value: unquote(parts[0])}
		if len(parts) > 1 {
			it.params = make(map[string]string)
		}
		for _, param := range parts[1:] {
			key, value, _ := strings.Cut(param, "=")
			it.params[strings.ToLower(strings.TrimSpace(key))] = unquote(value)
		}
		items = append(items, it)
	}
	return items
}

func firstValue(items []item) string {
	if len(items) == 0 {
		return ""
	}
	return items[0].value
}

func unquote(s string) string { return strings.Trim(s, "\" \t") }

// splitUnquoted splits s at each sep outside quotes, and keeps the first [maxItems] parts.
func splitUnquoted(s string, sep byte) (parts []string) {
	start, quoted := 0, false
	for i := 0; i < len(s) && len(parts) < maxItems; i++ {
		switch {
		case quoted && s[i] == '\\':
			i++
		case s[i] == '"':
			quoted = !quoted
		case !quoted && s[i] == sep:
			parts, start = append(parts, s[start:i]), i+1
		}
	}
	if start < len(s) && len(parts) < maxItems {
		parts = append(parts, s[start:])
	}
	return parts
}
