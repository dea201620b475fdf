package web

// referer returns the Referer header that a browser's default policy,
// strict-origin-when-cross-origin, gives a request, or "". Nothing is told of a
// private page, and nothing to strangers of one on a private network.
func (e *errand) referer() string {
	from := e.Referrer
	switch {
	case from == "" || e.Private || from.HasSecret():
		return ""
	case from.Origin() == e.URL.Origin():
		return string(from)
	case !isPublic(from), !isPlainHTTP(from) && isPlainHTTP(e.URL):
		return ""
	}
	return from.Origin() + "/"
}
