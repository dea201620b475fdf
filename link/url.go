// Package link holds the words that the rest of holdfast shares: a URL's
// identity, and the [Verdict], [Reason] and [Result] of checking one.
//
// A URL has three keys. As cited, it is a plain string that reports repeat. To
// fetch, it is a [URL]. To pace, it is its [URL.PaceKey].
package link

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/publicsuffix"
)

// MaxURLLength is the longest URL that is accepted, in bytes. Servers commonly
// refuse request lines of half this length.
const MaxURLLength = 16_000

// MaxRedirects is the most redirects that a link may pass through, as in browsers.
const MaxRedirects = 20

// ErrNotHTTP is returned for a well-formed URL of another scheme, such as mailto.
var ErrNotHTTP = errors.New("not an http or https URL")

// A URL is an http or https address as a browser would request it. It has no
// fragment and no credentials; scheme, "www.", escapes and query order are kept.
// Get one from [Parse] or [URL.Resolve].
type URL string

// A Ref is a URL with the parts of a reference that do not identify the page.
type Ref struct {
	URL      URL
	Fragment string        // without the "#", still percent-encoded
	User     *url.Userinfo // nil without credentials
}

var parser = whatwg.NewParser()

// Parse reads an absolute URL by the rules that browsers follow.
func Parse(raw string) (Ref, error) { return URL("").Resolve(raw) }

// Resolve reads a reference found in the document at u.
func (u URL) Resolve(raw string) (Ref, error) {
	if ref, ok := u.resolvePlain(raw); ok && len(ref.URL) <= MaxURLLength {
		return ref, nil
	}
	return u.resolveAny(raw)
}

func (u URL) resolveAny(raw string) (Ref, error) {
	if len(raw) > MaxURLLength {
		if scheme, _, _ := strings.Cut(raw, ":"); strings.EqualFold(scheme, "data") {
			return Ref{}, ErrNotHTTP
		}
		return Ref{}, errTooLong
	}
	parsed, err := parser.ParseRef(string(u), escapeStrayBytes(raw))
	if err != nil {
		return Ref{}, fmt.Errorf("malformed URL: %s", strings.ToLower(string(whatwgerrors.Type(err))))
	}
	if scheme := parsed.Scheme(); scheme != "http" && scheme != "https" {
		return Ref{}, ErrNotHTTP
	}
	ref := Ref{Fragment: parsed.Fragment()}
	if parsed.Username() != "" || parsed.Password() != "" {
		ref.User = url.UserPassword(Unescape(parsed.Username()), Unescape(parsed.Password()))
		parsed.SetUsername("")
		parsed.SetPassword("")
	}
	if ref.URL = URL(parsed.Href(true)); len(ref.URL) > MaxURLLength {
		return Ref{}, errTooLong
	}
	// Browsers allow hosts, such as "{name}.example", that net/http cannot ask for.
	if _, err := ref.URL.parse(); err != nil {
		return Ref{}, fmt.Errorf("malformed URL: %w", errors.Unwrap(err))
	}
	return ref, nil
}

// escapeStrayBytes percent-encodes the bytes that are not UTF-8, such as a
// Location header may have. The parser would replace them.
func escapeStrayBytes(raw string) string {
	if utf8.ValidString(raw) {
		return raw
	}
	var escaped []byte
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		if r == utf8.RuneError && size == 1 {
			escaped = fmt.Appendf(escaped, "%%%02X", raw[0])
		} else {
			escaped = append(escaped, raw[:size]...)
		}
		raw = raw[size:]
	}
	return string(escaped)
}

// Parsed returns u for the libraries that want a [url.URL]. Unlike [url.Parse],
// it takes a "%" that starts no escape, as browsers do, and reads it as "%25".
func (u URL) Parsed() *url.URL {
	parsed, err := u.parse()
	if err != nil {
		return new(url.URL) // u did not come from Parse
	}
	return parsed
}

var percentSign = regexp.MustCompile(`%([0-9a-fA-F]{2})?`)

func (u URL) parse() (*url.URL, error) {
	parsed, err := url.Parse(string(u))
	if err == nil {
		return parsed, nil
	}
	return url.Parse(percentSign.ReplaceAllStringFunc(string(u), func(escape string) string {
		if escape == "%" {
			return "%25"
		}
		return escape
	}))
}

var errTooLong = fmt.Errorf("malformed URL: longer than %d bytes", MaxURLLength)

// Unescape undoes percent-encoding, and returns s itself if that is malformed.
func Unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

var credentials = regexp.MustCompile(`^(\s*(?i:https?):[/\\]*|[^/?#]*//)[^/?#]*@`)

// A password with a "/", "?" or "#" in it reads as a bad port. The URL stays malformed without it.
var brokenCredentials = regexp.MustCompile(`^([^/?#]*//)[^/?#:\[]*:\d*[^/?#\d].*@`)

// Redact returns a URL as cited without its credentials. The user name goes
// too, since that is where tokens are put.
func Redact(raw string) string {
	if !strings.Contains(raw, "@") {
		return raw
	}
	return brokenCredentials.ReplaceAllString(credentials.ReplaceAllString(raw, "$1"), "$1***:***/@")
}

// Origin returns the scheme, host and port, as in "https://example.org:8443".
func (u URL) Origin() string {
	start := len("https://")
	if len(u) > start {
		if i := strings.IndexByte(string(u[start:]), '/'); i >= 0 {
			return string(u[:start+i])
		}
	}
	return string(u)
}

// Authority returns the host, with the port unless it is the scheme's default.
func (u URL) Authority() string {
	origin := u.Origin()
	return origin[strings.LastIndexByte(origin, '/')+1:]
}

// Host returns the host name or address, without port or brackets.
func (u URL) Host() string {
	authority := u.Authority()
	if strings.IndexByte(authority, ':') < 0 {
		return authority
	}
	return (&url.URL{Host: authority}).Hostname()
}

// RequestURI returns the path and the query, escaped.
func (u URL) RequestURI() string { return string(u[len(u.Origin()):]) }

// Path returns the escaped path.
func (u URL) Path() string {
	path, _, _ := strings.Cut(u.RequestURI(), "?")
	return path
}

// Query returns the query's well-formed parameters.
func (u URL) Query() url.Values {
	_, query, _ := strings.Cut(string(u), "?")
	values, _ := url.ParseQuery(query)
	return values
}

// Folder returns the path up to and including its last slash.
func (u URL) Folder() string {
	path := u.Path()
	return path[:strings.LastIndexByte(path, '/')+1]
}

// PaceKey returns the host whose pace a request for u follows.
func (u URL) PaceKey() string { return PaceKey(u.Host()) }

// PaceKey returns the one name under which a host and its "www." twin are paced.
func PaceKey(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if bare, ok := strings.CutPrefix(host, "www."); ok && strings.Contains(bare, ".") {
		return bare
	}
	return host
}

// Domain returns the registrable domain, or the host itself if it has none.
func (u URL) Domain() string {
	host := u.PaceKey()
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

// IsLoopback reports whether the host is written as localhost or a loopback address.
func (u URL) IsLoopback() bool {
	host := u.PaceKey()
	if strings.HasPrefix(host, "127.") || strings.HasPrefix(host, "::") {
		addr, err := netip.ParseAddr(host)
		return err == nil && addr.Unmap().IsLoopback()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

var privateName = regexp.MustCompile(`^[^.:]*$|\.(local|localhost|localdomain|internal|intranet|private|corp|home|lan|arpa|onion|i2p)$`)

// HasPrivateName reports whether the host is a name that public DNS could never know.
func (u URL) HasPrivateName() bool { return privateName.MatchString(u.PaceKey()) }
