package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Terms are what the user has said of pace and of particular hosts.
type Terms struct {
	Delay   time.Duration
	PerHost int
	Rules   []Rule
	// WaitOutBudgets waits for the budgets of APIs however long it takes.
	WaitOutBudgets bool
}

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
func (t *Terms) HasSecretsFor(u link.URL) bool {
	return slices.ContainsFunc(t.Rules, func(rule Rule) bool { return len(rule.Header) > 0 && rule.paces(u) })
}

// paces reports whether the rule is for u's host or its "www." twin.
func (r *Rule) paces(u link.URL) bool {
	key := u.PaceKey()
	return r.covers(strings.TrimSuffix(u.Host(), ".")) || r.covers(key) || r.Host == "www."+key
}

// ruleFor merges the rules for u's host. A host shares its pace with its "www." twin, but not its secrets.
func (t *Terms) ruleFor(u link.URL) Rule {
	if len(t.Rules) == 0 {
		return Rule{}
	}
	host := strings.TrimSuffix(u.Host(), ".")
	var rules []*Rule
	for i := range t.Rules {
		if rule := &t.Rules[i]; rule.paces(u) {
			rules = append(rules, rule)
		}
	}
	slices.SortStableFunc(rules, func(a, b *Rule) int {
		return len(strings.TrimPrefix(a.Host, "*.")) - len(strings.TrimPrefix(b.Host, "*."))
	})
	var merged Rule
	for _, rule := range rules {
		merged.Host = rule.Host
		merged.InFlight = cmp.Or(rule.InFlight, merged.InFlight)
		merged.Delay = cmp.Or(rule.Delay, merged.Delay)
		merged.Backoff = cmp.Or(rule.Backoff, merged.Backoff)
		merged.Robots = cmp.Or(rule.Robots, merged.Robots)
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

func (t *Terms) obeysRobots(u link.URL) bool {
	obey := t.ruleFor(u).Robots
	return obey == nil || *obey
}

// pace returns the scheduler's key and terms for a request, which goes to a source's API unless api is nil.
func (t *Terms) pace(u link.URL, source string, api *sources.API, crawlDelay time.Duration) (string, schedule.Pace) {
	key := u.PaceKey()
	pace := schedule.Pace{Delay: t.Delay, InFlight: t.PerHost, Group: u.Domain(), Why: "--delay and --per-host"}
	if u.IsLoopback() {
		pace.Delay, pace.Why = 0, "loopback"
	}
	if api != nil {
		key = cmp.Or(api.Shared, key)
		pace.Delay, pace.InFlight, pace.Budgets = api.Delay, max(api.InFlight, 1), api.Budgets
		pace.Patient, pace.Lasting, pace.Why = t.WaitOutBudgets, api.Delay >= time.Second, "the "+source+" API's limits"
	}
	rule := t.ruleFor(u)
	if rule.Delay != nil || rule.InFlight > 0 || len(rule.Budgets) > 0 {
		pace.Why = fmt.Sprintf("the rule for %q", rule.Host)
	}
	if rule.Delay != nil {
		pace.Delay = *rule.Delay
	}
	pace.InFlight = cmp.Or(rule.InFlight, pace.InFlight)
	if rule.InFlight > schedule.GroupLimit {
		pace.Group = ""
	}
	pace.Budgets, pace.Backoff = mergeBudgets(pace.Budgets, rule.Budgets), rule.Backoff != nil && *rule.Backoff
	if crawlDelay > 0 {
		pace.Delay, pace.InFlight, pace.Lasting, pace.Why = max(pace.Delay, crawlDelay), 1, true, "Crawl-delay in robots.txt"
	}
	return key, pace
}
