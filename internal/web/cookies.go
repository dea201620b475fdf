package web

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/holdfast/holdfast/link"
)

// A jar holds the cookies of one chain. The zero value is empty.
type jar struct{ cookies *cookiejar.Jar }

// keep takes in the cookies that u's answer sets.
func (j *jar) keep(u link.URL, header http.Header) {
	cookies := (&http.Response{Header: header}).Cookies()
	if len(cookies) == 0 {
		return
	}
	if j.cookies == nil {
		j.cookies, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	}
	if at, err := url.Parse(string(u)); err == nil {
		j.cookies.SetCookies(at, cookies)
	}
}

// header returns the Cookie header for u.
func (j *jar) header(u link.URL) string {
	if j.cookies == nil {
		return ""
	}
	at, err := url.Parse(string(u))
	if err != nil {
		return ""
	}
	var pairs []string
	for _, cookie := range j.cookies.Cookies(at) {
		pairs = append(pairs, cookie.String())
	}
	return strings.Join(pairs, "; ")
}
