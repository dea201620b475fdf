package link

import "strings"

// Route returns the fragment if it is a script's name for a page, as in "#/guide" and "#!guide".
func (r Ref) Route() string {
	if r.Fragment == "" || r.Fragment[0] != '/' && r.Fragment[0] != '!' || strings.Trim(r.Fragment, "!/") == "" {
		return ""
	}
	return r.Fragment
}

// Page returns the key of the page that a reader sees: the URL, with the route if there is one.
// Such a key is not to be requested; see [URL.CutRoute].
func (r Ref) Page() URL {
	if route := r.Route(); route != "" && len(r.URL)+len(route) < MaxURLLength {
		return r.URL + "#" + URL(route)
	}
	return r.URL
}

// CutRoute takes the key of a page apart into the URL to request and the route, if any.
func (u URL) CutRoute() (_ URL, route string) {
	before, fragment, _ := strings.Cut(string(u), "#")
	if route = (Ref{Fragment: fragment}).Route(); route == "" {
		return u, ""
	}
	return URL(before), route
}

// WithoutSection takes from a route what names a place within its page: a second fragment, or Docsify's "?id=".
func (r Ref) WithoutSection() Ref {
	if r.Route() != "" {
		r.Fragment, _, _ = strings.Cut(r.Fragment, "#")
		if page, id, found := strings.Cut(r.Fragment, "?id="); found && !strings.Contains(id, "&") && strings.Trim(id, "0123456789") != "" {
			r.Fragment = page
		}
	}
	return r
}
