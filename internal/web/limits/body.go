package limits

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"
)

const (
	// tinyPage bounds a page that is only a refusal; longer ones say "Sorry" too.
	tinyPage = 512
	// errorPage bounds how much of a refusal's body is searched.
	errorPage = 64 << 10
)

var markup = regexp.MustCompile(`(?is)<title>.*?</title>|<[^>]*>`)

// isThrottlePage recognises the refusals that their status does not give away.
func isThrottlePage(status int, body []byte) bool {
	if status == http.StatusNotFound || status == http.StatusGone {
		return false // here "Sorry." is about the page
	}
	if len(body) <= tinyPage && (contains(body, "Sorry") || contains(body, "1015")) {
		text := strings.Join(strings.Fields(markup.ReplaceAllString(string(body), " ")), " ")
		if text == "Sorry." || text == "error code: 1015" ||
			strings.HasPrefix(text, "Sorry") && strings.Contains(text, "not able to serve your requests this quickly") {
			return true
		}
	}
	// Cloudflare's error 1015, as browsers get it.
	return status >= 400 && contains(body, "You are being rate limited") && contains(body, "1015") && contains(body, "Cloudflare")
}

func namesSecondaryLimit(body []byte) bool {
	return isJSONObject(body) && (contains(body, "secondary rate limit") || contains(body, "abuse detection mechanism"))
}

// waitFields holds the wait of a JSON refusal. Some hosts quote the number.
type waitFields struct {
	RetryAfter      json.RawMessage `json:"retry_after"`
	RetryAfterCamel json.RawMessage `json:"retryAfter"`
	WaitSeconds     json.RawMessage `json:"wait_seconds"`
}

// waitInJSON returns the wait that a JSON body states, or 0.
func waitInJSON(body []byte) (wait time.Duration) {
	if !isJSONObject(body) || len(body) > errorPage {
		return 0
	}
	var refusal struct {
		waitFields            // Discord
		Parameters waitFields // Telegram
		Extras     waitFields // Discourse
		Error      waitFields
	}
	// A field of another type, such as an "error" string, does not stop the others being read.
	_ = json.Unmarshal(body, &refusal)
	for _, f := range []waitFields{refusal.waitFields, refusal.Parameters, refusal.Extras, refusal.Error} {
		for _, value := range []json.RawMessage{f.RetryAfter, f.RetryAfterCamel, f.WaitSeconds} {
			wait = max(wait, parseSeconds(unquote(string(value))))
		}
	}
	return wait
}

func isJSONObject(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) }

func contains(body []byte, phrase string) bool {
	return bytes.Contains(body[:min(len(body), errorPage)], []byte(phrase))
}
