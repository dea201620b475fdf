package warc

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// PostQuery returns a POST's body as the query by which replay tools tell its answer from the
// URL's others, following the IIPC's guideline "CDX for non-GET requests". A multipart body gives none.
func PostQuery(contentType string, body []byte) string {
	media, _, _ := strings.Cut(contentType, ";")
	switch media {
	case "application/x-www-form-urlencoded":
		return string(body)
	case "application/json", "text/plain":
		return flattenJSON(body)
	case "multipart/form-data":
		return ""
	}
	return "__wb_post_data=" + base64.StdEncoding.EncodeToString(body)
}

// formEscapes makes Go's escaping that of a browser's URLSearchParams.
var formEscapes = strings.NewReplacer("~", "%7E", "%2A", "*")

// flattenJSON gives each value under its nearest key, in order. A key that comes again is numbered.
func flattenJSON(body []byte) string {
	if !json.Valid(body) {
		return ""
	}
	var pairs []string
	seen := map[string]int{}
	tokens := json.NewDecoder(bytes.NewReader(body))
	tokens.UseNumber()
	var value func(key string)
	value = func(key string) {
		text := ""
		token, _ := tokens.Token()
		switch token := token.(type) {
		case json.Delim:
			for tokens.More() {
				if token == '{' {
					name, _ := tokens.Token()
					key, _ = name.(string)
				}
				value(key)
			}
			tokens.Token()
		case string:
			text = token
		case json.Number:
			text = token.String()
		case bool:
			text = strconv.FormatBool(token)
		case nil:
			text = "null"
		}
		if text == "" {
			return
		}
		seen[key]++
		if n := seen[key]; n > 1 {
			key += "." + strconv.Itoa(n) + "_"
		}
		pairs = append(pairs, formEscapes.Replace(url.QueryEscape(key)+"="+url.QueryEscape(text)))
	}
	value("")
	return strings.Join(pairs, "&")
}
