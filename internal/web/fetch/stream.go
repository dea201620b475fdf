package fetch

import (
	"net/http"
	"strings"
	"time"
)

// isLive reports whether a response says that it is a stream without end: a radio station, a camera, events.
func isLive(res *http.Response) bool {
	if res.ContentLength >= 0 {
		return false
	}
	if hasType(res, "multipart/x-mixed-replace") || hasType(res, "text/event-stream") {
		return true
	}
	for name := range res.Header {
		if strings.HasPrefix(name, "Icy-") || name == "Ice-Audio-Info" {
			return true
		}
	}
	return false
}

// bodyTime returns the time allowed for a whole body. It follows the timeout, so
// that whoever has a slow line can raise it.
func bodyTime(res *http.Response, timeout time.Duration) time.Duration {
	if res.ContentLength >= 0 {
		return 90 * timeout
	}
	// Sound or film that has neither a length nor a version is most likely being made as we read.
	isMedia := hasType(res, "audio/") || hasType(res, "video/") || hasType(res, "application/ogg")
	if isMedia && res.Header.Get("Etag") == "" && res.Header.Get("Last-Modified") == "" {
		return timeout / 2
	}
	return 15 * timeout
}

func hasType(res *http.Response, prefix string) bool {
	contentType := res.Header.Get("Content-Type")
	return len(contentType) >= len(prefix) && strings.EqualFold(contentType[:len(prefix)], prefix)
}
