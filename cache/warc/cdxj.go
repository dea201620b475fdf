package warc

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

var leadingWWW = regexp.MustCompile(`^www\d*\.`)

// SURT returns the key that replay tools look url up by, such as
// "org,example)/a?x=1&y=2". A URL that is not HTTP is its own key.
func SURT(url string) string {
	u, err := whatwg.Parse(strings.ToLower(url))
	if err != nil || u.Scheme() != "http" && u.Scheme() != "https" {
		return keyBreaks.Replace(url)
	}
	labels := strings.Split(leadingWWW.ReplaceAllString(u.Hostname(), ""), ".")
	slices.Reverse(labels)
	key := strings.Join(labels, ",")
	if u.Port() != "" {
		key += ":" + u.Port()
	}
	key += ")" + u.Pathname()
	if u.Query() != "" {
		key += "?" + strings.Join(slices.Sorted(strings.SplitSeq(u.Query(), "&")), "&")
	}
	return key
}

var keyBreaks = strings.NewReplacer(" ", "%20", "\r", "%0d", "\n", "%0a")

// An IndexLine is one capture in a CDXJ index.
type IndexLine struct {
	URL      string    `json:"url"`
	Date     time.Time `json:"-"`
	MIME     string    `json:"mime"` // parameters are dropped
	Status   int       `json:"status"`
	Digest   string    `json:"digest"`
	Offset   int64     `json:"offset"`
	Length   int64     `json:"length"`
	Filename string    `json:"filename"`
	// Method is empty for a GET. RequestBody is what [PostQuery] gives.
	Method      string `json:"method,omitempty"`
	RequestBody string `json:"requestBody,omitempty"`
}

// String returns the line without a line break. An index is its lines sorted by bytes.
func (l IndexLine) String() string {
	mediaType, _, _ := strings.Cut(l.MIME, ";")
	l.MIME = strings.TrimSpace(mediaType)
	var b strings.Builder
	key := l.URL
	if l.Method != "" {
		separator := "?"
		if strings.Contains(key, "?") {
			separator = "&"
		}
		key += separator + "__wb_method=" + l.Method + "&" + l.RequestBody
	}
	b.WriteString(SURT(key) + l.Date.UTC().Format(" 20060102150405 "))
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.Encode(l) // strings and numbers cannot fail
	return strings.TrimSuffix(b.String(), "\n")
}
