package viewer

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/pdf"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/viewer/reading"
	"github.com/holdfast/holdfast/internal/ui/viewer/replay"
	"github.com/holdfast/holdfast/link"
)

// savedRoute serves strangers' content, and no other route does.
const savedRoute = "/saved"

// savedPolicy allows no script, form, plugin, pop-up or refresh, and no request but to the viewer.
// With no script to use it, the shared origin gives a page nothing. An opaque one would get its
// fonts only if the store were opened to every origin.
const savedPolicy = "sandbox allow-same-origin allow-top-navigation-by-user-activation; default-src 'none'; " +
	"style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; media-src 'self'; frame-src 'self'; " +
	"form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

type copyPage struct {
	// URL is the link that was asked for, and Route the way in which it is shown.
	URL   link.URL
	Route string
	// Section is the fragment of the link, which the saved page is to open at.
	Section string
	Title   string
	Copy    storage.Copy
	Form    reading.Form
	// Older and Newer are the times of the nearest captures that differ from this one, or zero.
	Older, Newer time.Time
	// Latest is the time of the newest capture, if this is the link's copy and that one differs.
	Latest time.Time

	Discussions discussions

	View *reading.View
	// Media is the type of a file.
	Media string
}

// withCopy calls use with the copy that a request asks for, and again with the next best if that proves damaged.
func (v *Viewer) withCopy(u link.URL, at time.Time, use func(storage.Copy) error) error {
	err := whileDamaged(func() error {
		found, err := reading.Nearest(v.pages, u, at)
		if err != nil {
			return err
		}
		return use(found)
	})
	if errors.Is(err, storage.ErrNoCapture) || errors.Is(err, storage.ErrDamaged) {
		return v.noCopy(u)
	}
	return err
}

func (v *Viewer) read(w http.ResponseWriter, r *http.Request) error { return v.showCopy(w, r, "/read") }

func (v *Viewer) replay(w http.ResponseWriter, r *http.Request) error {
	return v.showCopy(w, r, "/replay")
}

// showCopy replays only a page. Anything else has one way to be shown, whatever the route.
func (v *Viewer) showCopy(w http.ResponseWriter, r *http.Request, route string) error {
	u, at, err := subject(r)
	if err != nil {
		return err
	}
	if keepFragment(w, r, route, at) {
		return nil
	}
	threads, err := v.discussions(u)
	if err != nil {
		return err
	}
	return v.withCopy(u, at, func(c storage.Copy) (err error) {
		page := copyPage{URL: u, Route: route, Title: shortURL(u), Copy: c, Media: mediaType(c.Record), Discussions: threads}
		page.Section = r.URL.Query().Get("section")
		page.Form, err = reading.FormOf(v.pages.Store, c.Record)
		if err != nil {
			return err
		}
		page.Older, err = otherVersion(c, v.pages.Store.Newest, -time.Nanosecond)
		if err != nil {
			return err
		}
		page.Newer, err = otherVersion(c, v.pages.Store.Oldest, time.Nanosecond)
		if err != nil {
			return err
		}
		page.Latest, err = v.passedOver(c)
		if err != nil {
			return err
		}

		switch {
		case page.Form == reading.File:
			return show(w, http.StatusOK, "file", page)
		case page.Form == reading.Page && route == "/replay":
			// The frame could not say which capture it fell back on.
			if _, err := v.pages.Store.Content(c.Record, document.MaxSize); err != nil {
				return err
			}
			return show(w, http.StatusOK, "replay", page)
		}
		page.View, err = reading.Load(v.pages, c.Record, addresses(route, c.At))
		if page.Form == reading.PDF && errors.Is(err, article.ErrNoText) {
			return show(w, http.StatusOK, "file", page)
		}
		if err != nil {
			return err
		}
		if page.Form == reading.PDF {
			page.View.File = address(savedRoute, u, c.At)
		}
		page.Title = cmp.Or(page.View.Title, page.Title)
		page.View.Title = page.Title
		return show(w, http.StatusOK, "read", page)
	})
}

// otherVersion steps past the unchanged captures on one side of c, and returns the time of the next, or zero.
func otherVersion(c storage.Copy, next func(link.URL, storage.Standing, time.Time) (storage.Copy, bool, error), step time.Duration) (time.Time, error) {
	for at := c.At; ; {
		other, found, err := next(c.URL, c.Standing, at.Add(step))
		if !found || other.Version() != c.Version() {
			return other.At, err
		}
		at = other.At
	}
}

// passedOver returns the time of the newest capture, if c is the link's copy in its place.
func (v *Viewer) passedOver(c storage.Copy) (time.Time, error) {
	newest, _, err := v.pages.Store.Newest(c.URL, c.Standing, time.Time{})
	if err != nil || !newest.At.After(c.At) {
		return time.Time{}, err
	}
	cited, err := v.pages.Cited(newest)
	if err != nil || !cited.At.Equal(c.At) {
		return time.Time{}, err
	}
	return newest.At, nil
}

// Frame is the address of the saved page itself.
func (p copyPage) Frame() string {
	frame := address(savedRoute, p.URL, p.Copy.At)
	if p.Section == "" {
		return frame
	}
	return frame + "#" + p.Section
}

// Kind is the first part of the file's type, as in "image".
func (p copyPage) Kind() string {
	kind, _, _ := strings.Cut(p.Media, "/")
	return kind
}

// addresses leads every reference to the store as it was at a time.
func addresses(linkRoute string, at time.Time) replay.Addresses {
	to := replay.Addresses{
		Link:  func(u link.URL) string { return address(linkRoute, u, at) },
		Asset: func(u link.URL) string { return address(savedRoute, u, at) },
	}
	if linkRoute == "/replay" {
		to.Section = func(ref link.Ref) string { return to.Link(ref.URL) + "&section=" + url.QueryEscape(ref.Fragment) }
	}
	return to
}

func (v *Viewer) saved(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Security-Policy", savedPolicy)
	u, at, err := subject(r)
	if err == nil {
		err = v.withCopy(u, at, func(c storage.Copy) error { return v.sendSaved(w, r, c, cmp.Or(at, c.At)) })
	}
	if err != nil {
		// This may be seen in a small frame within a page.
		p := problemOf(err)
		http.Error(w, p.Title+".", p.Status)
	}
	return nil
}

// sendSaved sends none of the headers that came with the capture.
func (v *Viewer) sendSaved(w http.ResponseWriter, r *http.Request, c storage.Copy, at time.Time) error {
	body, err := v.pages.Store.Open(c.Record)
	if err != nil {
		return err
	}
	defer body.Close()
	// All but the largest files have passed their digest before a byte is sent.
	content, err := io.ReadAll(io.LimitReader(body, document.MaxSize))
	if err != nil {
		return err
	}
	h, rewriter := w.Header(), replay.New(c.Record.URL, addresses("/replay", at))
	kind, media := document.KindOf(c.Record.ContentType, content), mediaType(c.Record)
	if pdf.Is(content) {
		kind, media = document.Other, "application/pdf"
	}
	switch kind {
	case document.HTML:
		h.Set("Content-Type", "text/html; charset=utf-8")
		w.Write(rewriter.Page(document.ToUTF8(c.Record.ContentType, content)))
	case document.CSS:
		h.Set("Content-Type", "text/css; charset=utf-8")
		w.Write(rewriter.CSS(document.ToUTF8(c.Record.ContentType, content)))
	default:
		// A page can use an attachment as an image or a font, but a browser never opens
		// one as a document, whose links would be live.
		h.Set("Content-Type", media)
		h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fileName(c.Record.URL, media)}))
		w.Write(content)
		if r.Method == http.MethodGet {
			if _, err := io.Copy(w, body); err != nil {
				panic(http.ErrAbortHandler) // a download must not look whole
			}
		}
	}
	return nil
}

func mediaType(record storage.Record) string {
	media, _, _ := mime.ParseMediaType(record.ContentType)
	if !strings.Contains(media, "/") {
		return "application/octet-stream"
	}
	return media
}

// extensions has the usual one for each type that has several, or that a system's own table may lack.
var extensions = map[string]string{
	"application/octet-stream": "", "application/gzip": ".gz", "application/zip": ".zip", "application/epub+zip": ".epub", "application/postscript": ".ps",
	"application/xml": ".xml", "text/xml": ".xml", "text/plain": ".txt", "text/csv": ".csv", "image/jpeg": ".jpg", "image/svg+xml": ".svg",
	"audio/mpeg": ".mp3", "video/mp4": ".mp4", "video/webm": ".webm",
}

// fileName returns the end of a URL's path, with an extension for the media type if it has none.
func fileName(u link.URL, media string) string {
	name := path.Base(link.Unescape(u.Path()))
	extension := strings.ToLower(path.Ext(name))
	if u.Path() == "/" {
		name, extension = u.Host(), ""
	}
	known, _ := mime.ExtensionsByType(media)
	usual, listed := extensions[media]
	if !listed && len(known) > 0 {
		usual = known[0]
	}
	// Neither the end of a number such as 2101.00001v2 nor that of a script's name tells what the file is.
	isNumber := strings.Trim(extension, ".v0123456789") == ""
	isScript := slices.Contains([]string{".php", ".asp", ".aspx", ".jsp", ".cgi", ".do"}, extension)
	if isNumber || isScript || media == "application/pdf" && extension != ".pdf" {
		return name + usual
	}
	return name
}
