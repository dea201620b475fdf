package config

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/link"
)

type hostTable struct {
	PerMinute *int              `toml:"per_minute"`
	PerHour   *int              `toml:"per_hour"`
	PerDay    *int              `toml:"per_day"`
	InFlight  *int              `toml:"in_flight"`
	Delay     *string           `toml:"delay"`
	On429     string            `toml:"on_429"`
	Robots    *bool             `toml:"robots"`
	Headers   map[string]string `toml:"headers"`
}

// Rules returns the rules for hosts, with the variables in their headers expanded.
func (f *File) Rules() ([]crawl.Rule, error) { return f.rules(os.LookupEnv) }

// Paces returns the rules for a command that sends nothing, and so needs no variable to be set.
func (f *File) Paces() []crawl.Rule {
	rules, _ := f.rules(noSecret) // Load has checked them
	return rules
}

func noSecret(string) (string, bool) { return "", true }

func (f *File) rules(lookUp func(string) (string, bool)) ([]crawl.Rule, error) {
	var rules []crawl.Rule
	for _, host := range slices.Sorted(maps.Keys(f.tables.Host)) {
		rule, key, err := f.tables.Host[host].rule(host, lookUp)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", f.where("host", host, key), strings.TrimSuffix(fmt.Sprintf("host %q: %s", host, key), ": "), err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// rule returns, with an error, the key that it is about.
func (t hostTable) rule(host string, lookUp func(string) (string, bool)) (_ crawl.Rule, key string, err error) {
	rule := crawl.Rule{Robots: t.Robots}
	if rule.Host, err = hostPattern(host); err != nil {
		return rule, "", err
	}
	for _, count := range []struct {
		key   string
		value *int
		per   time.Duration
	}{{"per_minute", t.PerMinute, time.Minute}, {"per_hour", t.PerHour, time.Hour}, {"per_day", t.PerDay, 24 * time.Hour}, {"in_flight", t.InFlight, 0}} {
		switch {
		case count.value == nil:
		case *count.value < 1:
			return rule, count.key, errors.New("must be 1 or more")
		case count.per == 0:
			rule.InFlight = *count.value
		default:
			rule.Budgets = append(rule.Budgets, link.Budget{Requests: *count.value, Per: count.per})
		}
	}
	if t.Delay != nil {
		delay, err := ParseDuration(*t.Delay)
		if err != nil {
			return rule, "delay", err
		}
		rule.Delay = &delay
	}
	switch t.On429 {
	case "":
	case "park", "backoff":
		rule.Backoff = new(t.On429 == "backoff")
	default:
		return rule, "on_429", fmt.Errorf(`%q is neither "park" nor "backoff"`, t.On429)
	}
	rule.Header, err = headers(t.Headers, lookUp)
	return rule, "headers", err
}

func hostPattern(pattern string) (string, error) {
	if pattern == "*" {
		return pattern, nil
	}
	name, wild := strings.CutPrefix(pattern, "*.")
	ref, err := link.Parse("http://" + name + "/")
	if err != nil || strings.ContainsAny(name, "*/@?#") || strings.Contains(name, ":") && !strings.HasSuffix(name, "]") {
		return "", errors.New(`want a name such as "example.org" or "*.example.org", with no scheme, port or path`)
	}
	host := strings.TrimSuffix(ref.URL.Host(), ".")
	if wild {
		host = "*." + host
	}
	return host, nil
}

// reservedHeaders are holdfast's to set: it says who it is, and frames its own requests.
var reservedHeaders = []string{"User-Agent", "Host", "Content-Length", "Transfer-Encoding", "Connection", "Proxy-Authorization"}

func headers(table map[string]string, lookUp func(string) (string, bool)) (http.Header, error) {
	header := http.Header{}
	for name, text := range table {
		value, err := expand(text, lookUp)
		value = strings.TrimSpace(value)
		switch {
		case err != nil:
			return nil, err
		case !httpguts.ValidHeaderFieldName(name) || slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name)):
			return nil, fmt.Errorf("%q cannot be set", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("the value of %s has a line break or a control character", name)
		}
		header.Set(name, value)
	}
	return header, nil
}
