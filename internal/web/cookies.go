package web

import (
	"net/http"
	"net/http/cookiejar"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/holdfast/holdfast/link"
)

// A jar holds the cookies of one chain. The zero value is empty.
type jar struct{ cookies *cookiejar.Jar }

// maxCookie is the most that browsers keep of a cookie's name and value.
const maxCookie = 4096

// keep takes in the cookies that u's answer sets.
func (j *jar) keep(u link.URL, header http.Header) {
	for _, line := range header["Set-Cookie"] {
		cookie := parseCookie(line)
		if cookie == nil {
			continue
		}
		if j.cookies == nil {
			j.cookies, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
		}
		j.cookies.SetCookies(u.Parsed(), []*http.Cookie{cookie})
	}
}

// parseCookie reads a Set-Cookie line as browsers do, or returns nil. net/http
// reads only its attributes, since it would drop or alter a name or a value that
// has quotes, spaces or brackets.
func parseCookie(line string) *http.Cookie {
	pair, attributes, _ := strings.Cut(line, ";")
	cookie, err := http.ParseSetCookie("name=value;" + attributes)
	if err != nil || len(pair) > maxCookie || !httpguts.ValidHeaderFieldValue(pair) {
		return nil
	}
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", pair
	}
	cookie.Name, cookie.Value = strings.Trim(name, " \t"), strings.Trim(value, " \t")
	if cookie.Name+cookie.Value == "" {
		return nil
	}
	return cookie
}

// header returns the Cookie header for u, with each cookie as it came.
func (j *jar) header(u link.URL) string {
	if j.cookies == nil {
		return ""
	}
	var pairs []string
	for _, cookie := range j.cookies.Cookies(u.Parsed()) {
		pairs = append(pairs, strings.TrimPrefix(cookie.Name+"="+cookie.Value, "="))
	}
	return strings.Join(pairs, "; ")
}
