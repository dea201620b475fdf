package crawl

import (
	"net/http"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
)

// isPlainHeader reports a header that any visitor's browser might send. Any other may be a key.
func isPlainHeader(name string) bool {
	switch name {
	case "Accept", "Accept-Charset", "Accept-Language", "Cache-Control", "Connection", "Content-Type", "Dnt", "Origin",
		"Pragma", "Priority", "Range", "Upgrade-Insecure-Requests", "X-Requested-With":
		return true
	}
	return strings.HasPrefix(name, "If-") || strings.HasPrefix(name, "Sec-")
}

// isOurHeader reports a header that the engine sets, whatever the caller says.
func isOurHeader(name string) bool {
	return name == "User-Agent" || name == "Accept-Encoding" || name == "Host"
}

// splitSecrets sorts a caller's headers into those that may be recorded and those that are only sent.
func splitSecrets(header http.Header) (plain, secrets http.Header) {
	plain, secrets = http.Header{}, http.Header{}
	for name, values := range header {
		switch name = http.CanonicalHeaderKey(name); {
		case isOurHeader(name):
		case isPlainHeader(name):
			plain[name] = values
		default:
			secrets[name] = values
		}
	}
	return plain, secrets
}

// A secretKeeper tells which requests of someone else's client identify its user.
type secretKeeper struct {
	// handedOut holds the cookies that sites gave to requests which did not.
	handedOut memo.Memo[string, bool]
}

func (k *secretKeeper) noteCookies(header http.Header) {
	for _, cookie := range (&http.Response{Header: header}).Cookies() {
		k.handedOut.Get(cookie.Name+"="+cookie.Value, func() (bool, error) { return true, nil })
	}
}

// isPrivate reports whether a request, or one that redirected to it, carries a secret or sends a form.
func (k *secretKeeper) isPrivate(request *http.Request) bool {
	if request.Response != nil && k.isPrivate(request.Response.Request) {
		return true
	}
	sendsForm := !isGet(request) && request.Method != http.MethodHead
	named := request.Response == nil // a public redirect hands its address to anyone
	if sendsForm || named && (hasSecret(request.URL.String()) || hasSecret(request.Referer())) {
		return true
	}
	_, secrets := splitSecrets(request.Header)
	for name := range secrets {
		if name != "Cookie" && name != "Referer" {
			return true
		}
	}
	for _, cookie := range request.Cookies() {
		if _, known := k.handedOut.Peek(cookie.Name + "=" + cookie.Value); !known {
			return true
		}
	}
	return false
}

func hasSecret(address string) bool {
	ref, err := link.Parse(address)
	return err == nil && ref.URL.HasSecret()
}
