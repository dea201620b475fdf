package config

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"golang.org/x/net/http/httpproxy"
)

// ParseDuration is [time.ParseDuration] with days, as in "30d", and no negatives.
func ParseDuration(text string) (time.Duration, error) {
	hours, scale := text, time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		hours, scale = days+"h", 24
	}
	d, err := time.ParseDuration(hours)
	if err != nil || d < 0 || d*scale/scale != d {
		return 0, fmt.Errorf("%q is no duration; write one as 250ms, 20s, 9m, 12h or 30d", text)
	}
	return d * scale, nil
}

// ParseTime reads a time, in UTC unless it names a zone. It returns the first
// instant that the text stands for, and how long a stretch that is: a date is a whole day.
func ParseTime(text string) (time.Time, time.Duration, error) {
	for _, form := range []struct {
		layout string
		span   time.Duration
	}{
		{time.RFC3339, time.Second}, {"2006-01-02T15:04:05", time.Second}, {time.DateTime, time.Second}, {"20060102150405", time.Second},
		{"2006-01-02T15:04", time.Minute}, {"2006-01-02 15:04", time.Minute}, {time.DateOnly, 24 * time.Hour}, {"20060102", 24 * time.Hour},
	} {
		if t, err := time.Parse(form.layout, text); err == nil {
			if t.Nanosecond() != 0 {
				form.span = time.Nanosecond
			}
			return t, form.span, nil
		}
	}
	return time.Time{}, 0, fmt.Errorf("%q is no time; write one as 2027-01-31 or 2027-01-31T12:00:00Z", text)
}

// Patterns returns a test for URLs that contain any of the patterns, or nil if
// there are none. A pattern counts both as it is written, with * for any text,
// and as a regular expression.
func Patterns(patterns []string) (func(url string) bool, error) {
	var choices []string
	for _, pattern := range patterns {
		if pattern == "" {
			return nil, errors.New("an empty pattern would match every link")
		}
		choices = append(choices, globExpression(pattern))
		if _, err := regexp.Compile(pattern); err == nil {
			choices = append(choices, "(?:"+pattern+")")
		} else if !strings.ContainsAny(pattern, "*/") {
			return nil, fmt.Errorf("pattern %q: %w", pattern, err)
		}
	}
	if choices == nil {
		return nil, nil
	}
	expression, err := regexp.Compile(strings.Join(choices, "|"))
	if err != nil {
		return nil, err
	}
	return expression.MatchString, nil
}

// TakedownPatterns is [Patterns] for what is to be destroyed, where a second reading must not
// match more than was meant. A pattern is a regular expression only if it plainly is one, and it
// matches a URL as it is cited too: without escapes, or with capitals in its host.
func TakedownPatterns(patterns []string) (func(url string) bool, error) {
	var choices []string
	for _, pattern := range patterns {
		if strings.TrimSpace(pattern) == "" { // as from a shell variable that is not set
			return nil, errors.New("an empty pattern would take everything down")
		}
		if strings.HasPrefix(pattern, "^") || strings.HasSuffix(pattern, "$") || strings.Contains(pattern, `\`) {
			if _, err := regexp.Compile(pattern); err != nil {
				return nil, fmt.Errorf("pattern %q: %w", pattern, err)
			}
			choices = append(choices, "(?:"+pattern+")")
			continue
		}
		choices = append(choices, globExpression(pattern))
		if ref, err := link.Parse(pattern); err == nil && (ref.Fragment == "" || ref.Route() != "") {
			choices = append(choices, globExpression(string(ref.Page())))
		}
	}
	if choices == nil {
		return nil, nil
	}
	expression, err := regexp.Compile(strings.Join(choices, "|"))
	return func(url string) bool {
		return expression.MatchString(url) || expression.MatchString(link.Unescape(url))
	}, err
}

func globExpression(pattern string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
}

// Proxy returns the choice of proxy for each URL: the one given or else those of
// the usual environment variables, less NO_PROXY and loopback. It is nil without any.
func Proxy(given string) (func(*url.URL) (*url.URL, error), error) {
	settings := httpproxy.FromEnvironment()
	for _, address := range []*string{&settings.HTTPProxy, &settings.HTTPSProxy} {
		for _, choice := range []string{given, *address, os.Getenv("ALL_PROXY"), os.Getenv("all_proxy")} {
			if *address = choice; choice != "" {
				break
			}
		}
		if *address == "" {
			continue
		}
		if !strings.Contains(*address, "://") {
			*address = "http://" + *address
		}
		// The library passes over an address that it cannot read, and would go direct.
		// The address may hold a password, so the message does not repeat it.
		if u, err := url.Parse(*address); err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
			return nil, errors.New("the proxy must be http://, https:// or socks5://, then [USER:PASSWORD@]HOST:PORT, with special characters percent-encoded")
		}
	}
	if settings.HTTPProxy == "" && settings.HTTPSProxy == "" {
		return nil, nil
	}
	return settings.ProxyFunc(), nil
}
