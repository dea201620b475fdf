package limits

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
)

// hostTime returns the time by the host's clock, which its dates refer to.
func hostTime(header http.Header, now time.Time) time.Time {
	date, ok := parseDate(header.Get("Date"))
	if !ok {
		return now
	}
	// An answer from a cache keeps the Date of when it was made.
	age, _ := parseNumber(header.Get("Age"))
	return date.Add(time.Duration(min(age, math.MaxInt32)) * time.Second)
}

// parseNumber accepts only unsigned decimals. One too large for a float is +Inf.
func parseNumber(s string) (n float64, ok bool) {
	s = strings.TrimSpace(s)
	if s == "" || strings.Trim(s, "0123456789.") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(s, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseCount returns [absent] for what is no number. Reddit counts in floats.
func parseCount(s string) int {
	n, ok := parseNumber(s)
	if !ok {
		return absent
	}
	return int(min(n, math.MaxInt32))
}

func parseDate(s string) (time.Time, bool) {
	s = strings.TrimSpace(s)
	if s == "" {
		return time.Time{}, false
	}
	for _, layout := range []string{http.TimeFormat, time.RFC3339, time.RFC850, time.ANSIC, time.RFC1123Z, time.RFC1123} {
		if t, err := time.Parse(layout, s); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// bounded caps seconds before the conversion, which could overflow.
func bounded(seconds float64) time.Duration {
	return time.Duration(math.Round(min(max(seconds, minWait.Seconds()), link.LongestWait.Seconds())*1000)) * time.Millisecond
}

// parseSeconds, like the parsers below, returns 0 for a malformed value.
func parseSeconds(s string) time.Duration {
	if n, ok := parseNumber(s); ok {
		return bounded(n)
	}
	return 0
}

// parseSpan reads a number of seconds, or a time with units such as "6m0s".
func parseSpan(s string) time.Duration {
	if d, err := time.ParseDuration(s); err == nil && d >= 0 {
		return bounded(d.Seconds())
	}
	return parseSeconds(s)
}

func parseRetryAfter(s string, now time.Time) time.Duration {
	if date, ok := parseDate(s); ok {
		return bounded(date.Sub(now).Seconds())
	}
	return parseSeconds(s)
}

// parseReset tells seconds from now, epoch seconds and epoch milliseconds apart
// by their size, as one header name carries all three.
func parseReset(s string, now time.Time) time.Duration {
	epoch := float64(now.UnixMilli()) / 1000
	switch n, ok := parseNumber(s); {
	case n >= 1e12:
		return bounded(n/1000 - epoch)
	case n >= 1e9:
		return bounded(n - epoch)
	case ok:
		return bounded(n)
	}
	if date, ok := parseDate(s); ok {
		return bounded(date.Sub(now).Seconds())
	}
	return parseSpan(s)
}
