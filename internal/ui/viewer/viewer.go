// Package viewer shows a store to people: in a browser, and as a static site.
// Its pages have no scripts, and load nothing from the network.
package viewer

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/web"
)

// Options configure a [Viewer].
type Options struct {
	// Host is a name that the viewer answers to, besides localhost and IP addresses.
	Host string
	// CacheDir is where search indexes are kept, one for each store. If it is empty they are kept in memory.
	// The lists of a large store wait there too.
	CacheDir string
	// Terms are those of a run, against which a host counts as slow.
	Terms web.Terms
}

// A Viewer is the handler of all pages.
type Viewer struct {
	pages  saved.Pages
	host   string
	routes *http.ServeMux
	*watcher
}

// New returns a viewer at once, and reads the store in the background. The caller must call [Viewer.Close].
func New(pages saved.Pages, opts Options) *Viewer {
	v := &Viewer{pages: pages, host: opts.Host, routes: http.NewServeMux(), watcher: watch(pages, opts)}
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"/{$}":         v.overview,
		"/links":       v.links,
		"/link":        v.link,
		"/file":        v.file,
		"/files":       v.files,
		"/host":        v.hostPage,
		"/" + feedFile: v.feed,
		"/diff":        v.diff,
		"/read":        v.read,
		"/replay":      v.replay,
		"/screenshot":  v.screenshot,
		savedRoute:     v.saved,
		"/": func(http.ResponseWriter, *http.Request) error {
			return &problem{http.StatusNotFound, "No such page", "The viewer has nothing at this address.", ""}
		},
	} {
		v.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			err := handle(w, r)
			if p, ok := errors.AsType[*problem](err); ok && p.URL != "" {
				err = v.showMissing(w, r, p)
			}
			if err != nil {
				p := problemOf(err)
				show(w, p.Status, "problem", p)
			}
		})
	}
	v.routes.Handle("/"+styleFile, asset("text/css; charset=utf-8", styleSheet))
	v.routes.Handle("/icon.svg", asset("image/svg+xml", icon))
	return v
}

// names is for one request, since folders come and go.
func (v *Viewer) names() *cited.Names { return cited.NamesIn(v.pages.Store.Dir()) }

// Serve answers on the listener until ctx ends.
func (v *Viewer) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: v, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 128 << 10}
	// No request changes anything, so none is worth waiting for.
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

const ownPolicy = "default-src 'none'; style-src 'self'; img-src 'self' data:; media-src 'self'; frame-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (v *Viewer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", ownPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-DNS-Prefetch-Control", "off")
	h.Set("Referrer-Policy", "no-referrer")
	// Another site in the same browser must not learn what the store holds by embedding it.
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "private, no-cache")
	switch {
	case !v.answersTo(r.Host):
		http.Error(w, "holdfast does not answer to this name; use the address that it printed", http.StatusMisdirectedRequest)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		h.Set("Allow", "GET, HEAD")
		http.Error(w, "the viewer changes nothing", http.StatusMethodNotAllowed)
	default:
		v.routes.ServeHTTP(w, r)
	}
}

// answersTo refuses a stranger's name that has been pointed at this machine. An IP address cannot be one.
func (v *Viewer) answersTo(authority string) bool {
	host := (&url.URL{Host: authority}).Hostname()
	_, err := netip.ParseAddr(host)
	return err == nil || host != "" && (strings.EqualFold(host, "localhost") || strings.EqualFold(host, v.host))
}

func asset(contentType string, content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Write(content)
	}
}

// show renders a whole page before it sends any, so that a failure is not half a page.
func show(w http.ResponseWriter, status int, template string, data any) error {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, template, data); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	w.Write(page.Bytes())
	return nil
}
