package crawl

import (
	"cmp"
	"net/url"
	"time"

	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Options configure an [Engine]. Start from [Defaults].
type Options struct {
	// Sources answer for their sites' links; see package sources/all.
	Sources sources.Registry
	// PageFallback loads the page itself when its site's API is down.
	PageFallback bool
	// Version and Contact go into the user agent.
	Version, Contact string

	// Delay is the least time between two starts on a host, and PerHost its most in flight.
	Delay   time.Duration
	PerHost int
	// Rules override them for some hosts.
	Rules []Rule
	// Timeout runs to the headers, and for each 16 KiB of the body. The time for a whole body follows it.
	Timeout time.Duration
	// MaxWait is the most that a run waits for one host between two good answers.
	MaxWait time.Duration
	// WaitOutBudgets lifts MaxWait for the budgets of APIs.
	WaitOutBudgets bool

	// MaxAge says how long a working link is trusted without asking again.
	MaxAge MaxAge
	// MaxSize bounds the bytes of one page with its assets.
	MaxSize int64
	// NoAssets keeps pages without their styles, images and the like.
	NoAssets bool
	// Fragments makes a link dead whose fragment is missing.
	Fragments bool
	// Render says which pages a browser draws. It starts on the first need. The zero value is [RenderAuto].
	Render Render
	// Browser is the program of a Chromium, Chrome or Edge. If it is empty, the usual ones are looked for.
	Browser string
	// NoBrowserSandbox lets strangers' scripts run without the browser's sandbox.
	NoBrowserSandbox bool
	// Exclude, if set, picks URLs that are never requested, however they are reached.
	Exclude func(url string) bool
	Shard   Shard

	// AllowPrivate lets requests go to loopback, private and link-local addresses.
	AllowPrivate bool
	// Proxy is as in [http.Transport].
	Proxy func(*url.URL) (*url.URL, error)
	// Network stands in for the real one in tests.
	Network Network

	// Progress, if set, is called a few times a second during a run.
	Progress func(link.Progress)
	// Note, if set, gets a line on anything worth knowing that is not a result.
	Note func(string)
}

// MaxAge holds the ages up to which the store is trusted. Zero asks again.
type MaxAge struct {
	Verdicts, Captures, Assets time.Duration
}

// Defaults returns the options that the command line starts from, without sources.
func Defaults() Options {
	return Options{
		Delay:   250 * time.Millisecond,
		PerHost: 2,
		Timeout: 20 * time.Second,
		MaxWait: time.Minute,
		MaxAge:  MaxAge{Verdicts: 24 * time.Hour, Captures: 12 * time.Hour, Assets: 30 * 24 * time.Hour},
		MaxSize: 2 << 30,
		Render:  RenderAuto,
	}
}

// A Rule sets the terms for some hosts: a Host, which is a name, "*.example.org" or
// "*", and any of Delay, InFlight, Budgets, Backoff, Robots and Header. They mean
// what the keys of a host's table in holdfast.toml do. Where several rules apply,
// each term comes from the one with the longest Host that sets it.
type Rule = web.Rule

// A Shard is one of Count workers that split a job with no coordinator. Its Index
// counts from 0. The zero value has all the work.
type Shard = web.Shard

// A Network is what connections are made through. The zero value is the real one.
type Network = fetch.Network

// terms returns what the options say of pace and hosts.
func (o *Options) terms() web.Terms {
	return web.Terms{Delay: o.Delay, PerHost: o.PerHost, Rules: o.Rules, WaitOutBudgets: o.WaitOutBudgets}
}

// HasSecretsFor reports whether the rules send headers to u's host, on any of its names.
func (o *Options) HasSecretsFor(u link.URL) bool {
	terms := o.terms()
	return terms.HasSecretsFor(u)
}

func (o *Options) excludes(url string) bool { return o.Exclude != nil && o.Exclude(url) }

func (o *Options) userAgent() string {
	agent := Agent + "/" + cmp.Or(o.Version, "dev")
	if o.Contact != "" {
		agent += " (" + o.Contact + ")"
	}
	return agent
}
