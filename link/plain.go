package link

import (
	"net/netip"
	"strconv"
	"strings"
)

// resolvePlain resolves the references that need no normalising, which is most
// of them, twenty times faster than the full parser. A property test holds the
// two to the same answers.
func (u URL) resolvePlain(raw string) (Ref, bool) {
	target, fragment, _ := strings.Cut(raw, "#")
	if !consistsOf(fragment, &plainQuery) {
		return Ref{}, false
	}
	var prefix string
	rest, absolute := strings.CutPrefix(target, "https://")
	if !absolute {
		rest, absolute = strings.CutPrefix(target, "http://")
	}
	switch {
	case absolute:
		end := strings.IndexByte(rest, '/')
		if end < 0 || !isPlainAuthority(rest[:end]) {
			return Ref{}, false
		}
		rest = rest[end:]
	case u == "", strings.HasPrefix(target, "//"), strings.HasPrefix(target, "?"):
		return Ref{}, false
	case target == "":
		return Ref{URL: u, Fragment: fragment}, true
	case target[0] == '/':
		prefix = u.Origin()
	default:
		prefix = string(u[:len(u.Origin())+len(u.Folder())])
	}
	path, query, _ := strings.Cut(rest, "?")
	if !consistsOf(path, &plainPath) || !consistsOf(query, &plainQuery) ||
		strings.HasPrefix(path, ".") || strings.Contains(path, "/.") {
		return Ref{}, false
	}
	return Ref{URL: URL(prefix + target), Fragment: fragment}, true
}

// isPlainAuthority leaves international names, and other spellings of addresses and ports, to the full parser.
func isPlainAuthority(authority string) bool {
	host, port, hasPort := strings.Cut(authority, ":")
	if hasPort {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || port[0] == '0' || n == 80 || n == 443 {
			return false
		}
	}
	last := host[strings.LastIndexByte(host, '.')+1:]
	if last != "" && last[0] >= 'a' {
		return consistsOf(host, &plainHost) && !strings.Contains(host, "xn--")
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

type byteSet [256]bool

const lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"

var (
	plainHost  = newByteSet(lowerAndDigits + "-.")
	plainPath  = newByteSet(lowerAndDigits + strings.ToUpper(lowerAndDigits) + "-._~/+,=")
	plainQuery = newByteSet(lowerAndDigits + strings.ToUpper(lowerAndDigits) + "-._~/+,=&:")
)

func newByteSet(members string) (set byteSet) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

func consistsOf(s string, set *byteSet) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}
