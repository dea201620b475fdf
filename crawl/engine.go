// Package crawl is holdfast's engine. It checks links, keeps their pages and
// follows them, sending each either to its site's API or, at the pace that the
// host allows, through colly.
//
// Open a [cache.Store], make an [Engine] on it, and call [Engine.Check],
// [Engine.Archive] or [Engine.Crawl]. A broken link is a result; an error means
// that the job could not be done.
package crawl

import (
	"cmp"
	"net/http"
	"net/url"
	"runtime"
	"sync"
	"time"

	"github.com/holdfast/holdfast/cache"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Agent is the product token in the user agent, and the name that robots.txt rules address.
const Agent = "holdfast"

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
	// Timeout runs to the headers, and for each 16 KiB of the body.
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
	// Exclude, if set, picks URLs that are never requested, however they are reached.
	Exclude func(url string) bool
	Shard   Shard

	// AllowPrivate lets requests go to loopback, private and link-local addresses.
	AllowPrivate bool
	// Proxy is as in [http.Transport].
	Proxy func(*url.URL) (*url.URL, error)
	// Network stands in for the real one in tests.
	Network fetch.Network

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
	}
}

// An Engine makes the requests of one job. What it learns holds for its whole
// life: a host that it parks stays parked, and no page is asked for twice. So
// make a new one for each job.
type Engine struct {
	opts    Options
	store   *storage.Store
	client  *fetch.Client
	pacer   *schedule.Scheduler
	started time.Time
	// openHosts is how many hosts may have connections at once.
	openHosts int

	network network
	proxy   proxyState
	robots  *memo[string, robotsAnswer]
	probes  *memo[string, madeUp]
	// parsing bounds how many bodies are held decoded.
	parsing chan struct{}
	// named holds the origins that the user named, which may so be private, with their credentials.
	named sync.Map
	// plain holds the http origins that the user wrote as such. No other gets a secret in the clear.
	plain sync.Map
}

// New returns an engine that remembers in store. The caller must call [Engine.Close].
func New(opened *cache.Store, opts Options) *Engine {
	store := storage.Of(opened)
	opts.PerHost = max(opts.PerHost, 1)
	opts.Timeout, opts.MaxSize = cmp.Or(opts.Timeout, Defaults().Timeout), cmp.Or(opts.MaxSize, Defaults().MaxSize)
	e := &Engine{
		opts: opts, store: store, started: time.Now().Truncate(time.Millisecond),
		openHosts: openHosts(descriptorLimit(), opts.PerHost),
		robots:    newMemo[string, robotsAnswer](2 * maxOpenHosts),
		probes:    newMemo[string, madeUp](2 * maxOpenHosts),
		parsing:   make(chan struct{}, runtime.GOMAXPROCS(0)+1),
	}
	agent := Agent + "/" + cmp.Or(opts.Version, "dev")
	if opts.Contact != "" {
		agent += " (" + opts.Contact + ")"
	}
	e.client = fetch.New(fetch.Options{UserAgent: agent, Timeout: opts.Timeout, Proxy: opts.Proxy,
		MaxHosts: e.openHosts, SpoolDir: store.SpoolDir(), Network: opts.Network})
	e.pacer = schedule.New(schedule.Options{
		MaxWait: opts.MaxWait, MaxInFlight: e.openHosts,
		Load: func(key string) schedule.State {
			// An unreadable index fails the run at its next read or commit.
			state, _, _ := HostStates.Get(store.Reader, key)
			return state
		},
		Save: func(key string, state schedule.State) { HostStates.Put(store, key, state) },
	})
	return e
}

// Close closes the engine's connections. The store stays open.
func (e *Engine) Close() { e.client.Close() }

const (
	// An open host costs about 200 KB, most of it TLS and HTTP/2 buffers.
	maxOpenHosts     = 1000
	spareDescriptors = 48
)

func openHosts(descriptors, perHost int) int {
	// Besides a host's connections there may be two sockets for DNS, and a spool file.
	each := min(perHost, schedule.GroupLimit) + 3
	return min(max((descriptors-spareDescriptors)/each, 1), maxOpenHosts)
}

func (e *Engine) note(text string) {
	if e.opts.Note != nil {
		e.opts.Note(text)
	}
}

// fresh reports whether something learned at a time is still to be trusted.
func (e *Engine) fresh(u link.URL, at time.Time, maxAge time.Duration) bool {
	// A site on this machine is one that is being worked on.
	if u.IsLoopback() {
		maxAge = 0
	}
	age := time.Since(at)
	return age > -time.Second && (age < maxAge || e.during(at))
}

// during reports whether a time falls in this engine's life.
func (e *Engine) during(at time.Time) bool { return !at.Before(e.started) }

// cloneHeader is [http.Header.Clone], but never nil.
func cloneHeader(h http.Header) http.Header {
	if h == nil {
		return http.Header{}
	}
	return h.Clone()
}
