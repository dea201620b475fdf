// Package web makes polite requests. Whoever asks, be it a visit, a source or a
// library user's collector, each hop meets robots.txt, a slot of the scheduler
// and the address guard, and goes into the WARC record if that is wanted.
//
// [Client.Do] makes one hop, and [Client.Follow] follows redirects. What differs
// between callers is said in a [Request], and by its [Kind].
package web

import (
	"net/url"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
)

// Agent is the product token in the user agent, and the name that robots.txt rules address.
const Agent = "holdfast"

// Options configure a [Client]. Package crawl documents those that it passes on.
type Options struct {
	Terms
	UserAgent        string
	Timeout, MaxWait time.Duration
	// RobotsMaxAge is how long a stored robots.txt is trusted, up to a day.
	RobotsMaxAge time.Duration
	Exclude      func(url string) bool
	Shard        Shard
	AllowPrivate bool
	Proxy        func(*url.URL) (*url.URL, error)
	Network      fetch.Network
	Note         func(string)
}

// A Client makes the requests of one job. A host that it parks stays parked for
// its whole life. It is safe for concurrent use.
type Client struct {
	opts      Options
	store     *storage.Store
	fetcher   *fetch.Client
	scheduler *schedule.Scheduler
	started   time.Time
	maxHosts  int

	robots  memo.Memo[string, robotsFile] // by origin
	issuers memo.Memo[link.URL, []byte]
	proof   proof
	proxy   proxyPauses
	// allowed holds the origins that the user named, which may so be private, with their credentials.
	allowed sync.Map
	// cleartext holds the http origins that the user wrote as such. No other gets a secret in the clear.
	cleartext sync.Map
}

// New returns a client that remembers in store. The caller must call [Client.Close].
func New(store *storage.Store, opts Options) *Client {
	c := &Client{opts: opts, store: store, started: time.Now().Truncate(time.Millisecond)}
	c.maxHosts = hostsFor(descriptorLimit(), runtime.GOMAXPROCS(0), opts.PerHost)
	c.robots.Size = 2 * MaxHosts
	c.issuers.Size = rememberedIssuers
	c.proof.verified = make(chan struct{})
	c.fetcher = fetch.New(fetch.Options{UserAgent: opts.UserAgent, Timeout: opts.Timeout, Proxy: opts.Proxy,
		MaxHosts: c.maxHosts, SpoolDir: store.SpoolDir(), Network: opts.Network})
	c.scheduler = schedule.New(schedule.Options{
		MaxWait:     opts.MaxWait,
		MaxInFlight: min(c.maxHosts, maxInFlight),
		Load: func(key string) schedule.State {
			// An unreadable index fails the run at its next read or commit.
			state, _, _ := HostStates.Get(store.Reader, key)
			return state
		},
		Save: func(key string, state schedule.State) { HostStates.Put(store, key, state) },
	})
	return c
}

// Close closes the client's connections. The store stays open.
func (c *Client) Close() { c.fetcher.Close() }

// Release closes the connections of a host that the job is done with.
func (c *Client) Release(paceKey string) { c.fetcher.Release(paceKey) }

const (
	// MaxHosts bounds the hosts that have connections at once. One costs about
	// 100 KB in buffers and stacks, and twice that over HTTP/2.
	MaxHosts = 2048
	// hostsPerCore is about as many as a core can keep at the default pace. More would only wait.
	hostsPerCore = 512
	// maxInFlight bounds the bodies that are in memory at once.
	maxInFlight      = 1000
	spareDescriptors = 48
)

// OpenHosts returns how many hosts may have connections at once on this machine.
func (c *Client) OpenHosts() int { return c.maxHosts }

func hostsFor(descriptors, cores, perHost int) int {
	// Besides a host's connections there may be two sockets for DNS, and a spool file.
	each := min(perHost, schedule.GroupLimit) + 3
	return min(max((descriptors-spareDescriptors)/each, 1), hostsPerCore*max(cores, 2), MaxHosts)
}

// Allow lets requests go to the origin of a URL that the user named, even if its
// address is private, and sends them its credentials.
func (c *Client) Allow(named link.Ref) {
	c.allowed.Store(named.URL.Origin(), named.User)
	c.Cite(named)
}

// Cite takes in a URL that the user wrote. If that is plain HTTP, its origin may get secrets in the clear.
func (c *Client) Cite(ref link.Ref) {
	if isPlainHTTP(ref.URL) && (ref.User != nil || c.opts.HasSecretsFor(ref.URL)) {
		c.cleartext.Store(ref.URL.Origin(), true)
	}
}

func isPlainHTTP(u link.URL) bool { return strings.HasPrefix(string(u), "http:") }

// Fresh reports whether something that was learned of u at a time is still to be trusted.
func (c *Client) Fresh(u link.URL, at time.Time, maxAge time.Duration) bool {
	// A site on this machine is one that is being worked on.
	if u.IsLoopback() {
		maxAge = 0
	}
	age := time.Since(at)
	return age > -time.Second && (age < maxAge || c.During(at))
}

// During reports whether a time falls in this client's life.
func (c *Client) During(at time.Time) bool { return !at.Before(c.started) }

// A Handle holds a Client and shows none of its methods. The engine embeds one,
// so that a command can share its client without that becoming the library's API.
type Handle struct{ client *Client }

// Handle returns a handle on c.
func (c *Client) Handle() Handle { return Handle{c} }

func (h Handle) unwrap() *Client { return h.client }

// Of returns the Client behind a value that embeds a [Handle].
func Of(h interface{ unwrap() *Client }) *Client { return h.unwrap() }
