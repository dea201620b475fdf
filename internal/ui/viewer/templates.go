package viewer

import (
	"embed"
	"fmt"
	"html/template"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/holdfast/holdfast/link"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed assets/holdfast.css
	styleSheet []byte
	//go:embed assets/icon.svg
	icon []byte
)

// templates are parsed on first use, so that other commands do not pay for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"number":  number,
		"count":   count,
		"short":   shortURL,
		"day":     day,
		"moment":  moment,
		"ago":     humanize.Time,
		"address": address,
		"newest":  func(route string, u link.URL) string { return address(route, u, time.Time{}) },
		"stamp":   stamp,
		"capital": capital,
		"words":   func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "-", " ") },
		"base":    path.Base,
		"share":   func(x float64) string { return fmt.Sprintf("%.2f%%", x) },
		"sum":     func(a, b float64) float64 { return a + b },
	}).ParseFS(templateFiles, "templates/*.html"))
})

func number(n int) string { return humanize.Comma(int64(n)) }

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

// capital is for our own words, which are ASCII.
func capital(word any) string {
	text := fmt.Sprint(word)
	return strings.ToUpper(text[:min(len(text), 1)]) + text[min(len(text), 1):]
}

func day(t time.Time) string    { return t.UTC().Format("2 Jan 2006") }
func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

// shortURL leaves out what nearly every URL has.
func shortURL(u link.URL) string {
	short := strings.TrimPrefix(string(u), "https://")
	if u.RequestURI() == "/" {
		return strings.TrimSuffix(short, "/")
	}
	return short
}

// stampLayout has the precision of a capture's time.
const stampLayout = "20060102150405.000"

func stamp(t time.Time) string { return t.UTC().Format(stampLayout) }

// address returns the viewer's address for u as it was at a time, or if that is zero, last.
func address(route string, u link.URL, at time.Time) string {
	if at.IsZero() {
		return route + "?url=" + url.QueryEscape(string(u))
	}
	return route + "?at=" + stamp(at) + "&url=" + url.QueryEscape(string(u))
}
