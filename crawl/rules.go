package crawl

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A Rule sets the terms for some hosts. Where several apply, each term comes
// from the one with the longest Host that sets it. Nil and zero leave a term alone.
type Rule struct {
	// Host is a name, "*.example.org" for the names below one, or "*" for all.
	Host     string
	Delay    *time.Duration
	InFlight int
	// Budgets hold for each host on its own, and across runs.
	Budgets []link.Budget
	// Backoff answers a 429 that states no wait with 1, 2 and 4 seconds before parking.
	Backoff *bool
	// Robots, if false, leaves robots.txt unread.
	Robots *bool
	// Header goes to these hosts alone, and is never recorded.
	Header http.Header
}

func (r *Rule) covers(host string) bool {
	if suffix, wild := strings.CutPrefix(r.Host, "*"); wild {
		return strings.HasSuffix(host, suffix)
	}
	return host == r.Host
}

// HasSecretsFor reports whether the rules send headers to u's host, on any of its names.
func (o *Options) HasSecretsFor(u link.URL) bool {
	return slices.ContainsFunc(o.Rules, func(rule Rule) bool { return len(rule.Header) > 0 && rule.paces(u) })
}

// paces reports whether the rule is for u's host or its "www." twin.
func (r *Rule) paces(u link.URL) bool {
	key := u.PaceKey()
	return r.covers(strings.TrimSuffix(u.Host(), ".")) || r.covers(key) || r.Host == "www."+key
}

// ruleFor merges the rules for u's host. A host shares its pace with its "www." twin, but not its secrets.
func (o *Options) ruleFor(u link.URL) Rule {
	if len(o.Rules) == 0 {
		return Rule{}
	}
	host := strings.TrimSuffix(u.Host(), ".")
	var rules []*Rule
	for i := range o.Rules {
		if rule := &o.Rules[i]; rule.paces(u) {
			rules = append(rules, rule)
		}
	}
	slices.SortStableFunc(rules, func(a, b *Rule) int {
		return len(strings.TrimPrefix(a.Host, "*.")) - len(strings.TrimPrefix(b.Host, "*."))
	})
	var merged Rule
	for _, rule := range rules {
		merged.Host, merged.InFlight = rule.Host, cmp.Or(rule.InFlight, merged.InFlight)
		merged.Delay, merged.Backoff, merged.Robots = cmp.Or(rule.Delay, merged.Delay), cmp.Or(rule.Backoff, merged.Backoff), cmp.Or(rule.Robots, merged.Robots)
		merged.Budgets = mergeBudgets(merged.Budgets, rule.Budgets)
		if len(rule.Header) > 0 && rule.covers(host) {
			merged.Header = cloneHeader(merged.Header)
			maps.Copy(merged.Header, rule.Header)
		}
	}
	return merged
}

// mergeBudgets lets each of over replace the one of base that has its period.
func mergeBudgets(base, over []link.Budget) []link.Budget {
	if len(over) == 0 {
		return base
	}
	return append(slices.DeleteFunc(slices.Clone(base), func(b link.Budget) bool {
		return slices.ContainsFunc(over, func(o link.Budget) bool { return o.Per == b.Per })
	}), over...)
}

// A route is the API that a request goes to; zero for a page.
type route struct {
	source string
	api    *sources.API
}

// pace returns the scheduler's key and terms for a request.
func (o *Options) pace(u link.URL, via route, crawlDelay time.Duration) (string, schedule.Pace) {
	key := u.PaceKey()
	pace := schedule.Pace{Delay: o.Delay, InFlight: o.PerHost, Group: u.Domain(), Why: "--delay and --per-host"}
	if u.IsLoopback() {
		pace.Delay, pace.Why = 0, "loopback"
	}
	if api := via.api; api != nil {
		key = cmp.Or(api.Shared, key)
		pace.Delay, pace.InFlight, pace.Budgets = api.Delay, max(api.InFlight, 1), api.Budgets
		pace.Patient, pace.Lasting, pace.Why = o.WaitOutBudgets, api.Delay >= time.Second, "the "+via.source+" API's limits"
	}
	rule := o.ruleFor(u)
	if rule.Delay != nil || rule.InFlight > 0 || len(rule.Budgets) > 0 {
		pace.Why = fmt.Sprintf("the rule for %q", rule.Host)
	}
	if rule.Delay != nil {
		pace.Delay = *rule.Delay
	}
	if pace.InFlight = cmp.Or(rule.InFlight, pace.InFlight); rule.InFlight > schedule.GroupLimit {
		pace.Group = ""
	}
	pace.Budgets, pace.Backoff = mergeBudgets(pace.Budgets, rule.Budgets), rule.Backoff != nil && *rule.Backoff
	if crawlDelay > 0 {
		pace.Delay, pace.InFlight, pace.Lasting, pace.Why = max(pace.Delay, crawlDelay), 1, true, "Crawl-delay in robots.txt"
	}
	return key, pace
}

// A Shard is one of several workers that split a job with no coordinator. Each
// API and each registrable domain belongs to exactly one. The zero value has them all.
type Shard struct{ Index, Count int } // Index counts from 0

// owns reports whether requests for u are this shard's to make.
func (s Shard) owns(u link.URL, source string) bool {
	if s.Count <= 1 {
		return true
	}
	return int(crc32.ChecksumIEEE([]byte(cmp.Or(source, u.Domain())))%uint32(s.Count)) == s.Index
}
