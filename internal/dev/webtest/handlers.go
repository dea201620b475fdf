package webtest

import (
	"crypto/sha256"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const htmlType = "text/html; charset=utf-8"

// A Site finds a request's handler by path and query, then by path, then under
// "*". Without one it answers a plain 404.
type Site map[string]http.Handler

func (s Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, key := range []string{r.URL.RequestURI(), r.URL.EscapedPath(), r.URL.Path, "*"} {
		if h := s[key]; h != nil {
			h.ServeHTTP(w, r)
			return
		}
	}
	http.NotFound(w, r)
}

// Article is a page of prose, which differs with its title.
func Article(title string) http.Handler {
	words := strings.Fields(`the a of and in with under beside river harbour lantern orchard ledger bridge winter market
		letter garden compass meadow carries follows measures shelters gathers crosses quiet narrow early distant patient amber`)
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(title))))
	var prose strings.Builder
	for range 5 {
		prose.WriteString("<p>Here")
		for range 60 {
			prose.WriteString(" " + words[random.IntN(len(words))])
		}
		prose.WriteString(".</p>\n")
	}
	return HTML(fmt.Sprintf("<!doctype html>\n<html lang=\"en\"><head><title>%s</title></head>\n<body><article><h1>%[1]s</h1>\n%s</article></body></html>\n",
		html.EscapeString(title), &prose))
}

// HTML is [Content] for a page, which is sent as given.
func HTML(body string) http.Handler { return Content(htmlType, body) }

// Content answers 200 with an ETag, or 304 to a request that has that ETag.
func Content(contentType, body string) http.Handler {
	sum := sha256.Sum256([]byte(body))
	etag := fmt.Sprintf(`"%x"`, sum[:8])
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", etag)
		if r.Header.Get("If-None-Match") == etag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		io.WriteString(w, body)
	})
}

// Status answers code with no body, and with headers given as name, value, name, value.
func Status(code int, headerPairs ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headerPairs); i += 2 {
			w.Header().Add(headerPairs[i], headerPairs[i+1])
		}
		w.WriteHeader(code)
	})
}

// Redirect answers code with the Location exactly as given.
func Redirect(code int, to string) http.Handler { return Status(code, "Location", to) }

// Slow waits for d before h answers.
func Slow(d time.Duration, h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pause(r, d) {
			h.ServeHTTP(w, r)
		}
	})
}

// pause waits for d, and reports whether the client is still there.
func pause(r *http.Request, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-r.Context().Done():
		return false
	}
}

// Sequence gives each request to the next handler. The last one stays.
func Sequence(h ...http.Handler) http.Handler {
	var served atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h[min(int(served.Add(1)), len(h))-1].ServeHTTP(w, r)
	})
}

// Limited lets h answer so many requests in any window. One more gets the
// refusal, as does every request for the time block after it. robots.txt is
// neither counted nor refused.
func Limited(requests int, window, block time.Duration, refusal, h http.Handler) http.Handler {
	var (
		mu           sync.Mutex
		recent       []time.Time
		blockedUntil time.Time
	)
	admit := func() bool {
		mu.Lock()
		defer mu.Unlock()
		now := time.Now()
		for len(recent) > 0 && now.Sub(recent[0]) >= window {
			recent = recent[1:]
		}
		if now.Before(blockedUntil) {
			return false
		}
		if len(recent) >= requests {
			blockedUntil = now.Add(block)
			return false
		}
		recent = append(recent, now)
		return true
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" || admit() {
			h.ServeHTTP(w, r)
		} else {
			refusal.ServeHTTP(w, r)
		}
	})
}

// Hang never answers.
func Hang() http.Handler {
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body) // until then an HTTP/1 server does not notice the client leave
		<-r.Context().Done()
	})
}

// Reset drops the connection, or over HTTP/2 the stream, without an answer.
func Reset() http.Handler {
	return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}

// Cut sends body as the first part of a longer page, and breaks off.
func Cut(body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", htmlType)
		w.Header().Set("Content-Length", strconv.Itoa(2*len(body)+1))
		io.WriteString(w, body)
		http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
}

// Drip answers 200 at once, and then sends a space every second.
func Drip() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", htmlType)
		for http.NewResponseController(w).Flush() == nil && pause(r, time.Second) {
			io.WriteString(w, " ")
		}
	})
}

// Endless sends noise for as long as the client reads. No simulated time passes meanwhile.
func Endless(contentType string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		if r.Method != http.MethodHead {
			io.Copy(w, rand.NewChaCha8([32]byte{}))
		}
	})
}
