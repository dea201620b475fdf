package judge

import (
	"net/http"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
)

// maxRefresh is the longest delay of a refresh that counts as a redirect. After
// a longer one, the reader was meant to read the page.
const maxRefresh = 10 * time.Second

// A Hop is one redirect.
type Hop struct {
	To        string // to be resolved against the answer's URL; empty if the server named no target
	Permanent bool
}

// Redirect returns where an answer sends the reader, by its status, a Refresh
// header or a meta refresh.
func Redirect(a *Answer) (Hop, bool) {
	to := strings.TrimSpace(a.Header.Get("Location"))
	if isRedirect(a.Status) || a.Status == http.StatusMultipleChoices && to != "" {
		return Hop{to, a.Status == http.StatusMovedPermanently || a.Status == http.StatusPermanentRedirect}, true
	}
	if !a.succeeded() {
		return Hop{}, false
	}
	to, after := a.Page.Refresh, a.Page.RefreshAfter
	if header := a.Header.Get("Refresh"); header != "" {
		to, after = document.ParseRefresh(header)
	} else if to != "" && a.Page.Base != "" {
		for _, resolved := range a.Page.Resolve(a.URL, []document.Ref{{URL: to}}) {
			to = string(resolved)
		}
	}
	if to == "" || after > maxRefresh {
		return Hop{}, false
	}
	if target, err := a.URL.Resolve(to); err != nil || target.URL == a.URL {
		return Hop{}, false // A browser stays on the page.
	}
	return Hop{To: to}, true
}

func isRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}
