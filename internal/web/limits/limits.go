// Package limits reads what an HTTP answer says about a host's rate limits:
// refusals, stated waits, quotas and published paces.
package limits

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// minWait keeps a wait of zero, or until a time gone by, from causing a burst.
const minWait = time.Second

// secondaryWait is what GitHub's documentation asks for when it states no wait.
const secondaryWait = time.Minute

// discourseDelay keeps under the 200 requests a minute that a Discourse forum allows by default, and does not announce.
const discourseDelay = 310 * time.Millisecond

// IsMemento reports whether an answer is a web archive's replay of an old one
// (RFC 7089), whose status then says nothing of the archive or of today.
func IsMemento(header http.Header) bool { return header["Memento-Datetime"] != nil }

// A Signal is what one answer says. The zero value says nothing.
type Signal struct {
	// Refused is set if the host turned the request away because of its rate.
	Refused bool
	// Wait is the stated wait, from one second to [link.LongestWait], or 0 if there is
	// none. It may be set without Refused.
	Wait time.Duration
	// Quota is the tightest quota announced, if any.
	Quota *Quota
	// Delay and InFlight are a pace that the host publishes, or 0.
	Delay    time.Duration
	InFlight int
	// Headers holds the limit headers that came, sorted, as "Name: value".
	Headers []string
}

// A Quota is a number of requests that a host allows for a time. Limit, Reset
// and Window are 0 if the host does not give them.
type Quota struct {
	Limit, Left int
	Reset       time.Duration // from now
	Window      time.Duration
}

// Read returns the signal in an answer that came at now. body is decoded, and
// may be a prefix. Malformed values count as absent.
func Read(status int, header http.Header, body []byte, now time.Time) Signal {
	if IsMemento(header) {
		return Signal{}
	}
	s := Signal{
		Refused: status == http.StatusTooManyRequests || isThrottlePage(status, body),
		Headers: limitHeaders(header),
	}
	var reset time.Duration
	if s.Headers != nil {
		now = hostTime(header, now)
		for _, value := range header["Retry-After"] {
			s.Wait = max(s.Wait, parseRetryAfter(value, now))
		}
		reset = s.readQuotas(header, now)
	}
	if header["X-Discourse-Route"] != nil {
		s.Delay = max(s.Delay, discourseDelay)
	}
	if !s.Refused && status != http.StatusForbidden && status != http.StatusServiceUnavailable {
		return s
	}

	if s.Wait == 0 {
		s.Wait = waitInJSON(body)
	}
	spent := s.Quota != nil && s.Quota.Left == 0
	switch {
	case s.Wait > 0:
	case spent && s.Quota.Reset > 0:
		s.Wait = s.Quota.Reset
	case reset > 0:
		s.Wait = reset
	case namesSecondaryLimit(body):
		s.Wait = secondaryWait
	case status == http.StatusTooManyRequests && s.Quota != nil:
		s.Wait = s.Quota.Reset // though it counts some as left
	}
	s.Refused = s.Refused || spent || s.Wait > 0
	return s
}

// The most that [Signal.Headers] holds, as it may be stored and shown.
const (
	maxHeaders      = 16
	maxHeaderLength = 256
)

func limitHeaders(header http.Header) (lines []string) {
	for name, values := range header {
		if isLimitHeader(name) {
			line := name + ": " + strings.Join(values, ", ")
			lines = append(lines, strings.Clone(line[:min(len(line), maxHeaderLength)]))
		}
	}
	slices.Sort(lines)
	return lines[:min(len(lines), maxHeaders)]
}

func isLimitHeader(name string) bool {
	name = strings.TrimPrefix(name, "X-")
	return strings.HasPrefix(name, "Ratelimit") || strings.HasPrefix(name, "Rate-Limit") ||
		name == "Retry-After" || name == "Concurrency-Limit" || name == "Discourse-Rate-Limit-Error-Code"
}
