package limits

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/link"
)

var now = time.Unix(1_800_000_000, 0) // Fri, 15 Jan 2027 08:00:00 GMT

const second = time.Second

// header reads fields that are separated by "|".
func header(fields string) http.Header {
	h := http.Header{}
	for field := range strings.SplitSeq(fields, "|") {
		if name, value, ok := strings.Cut(field, ": "); ok {
			h.Add(name, value)
		}
	}
	return h
}

func TestRefusalsAndWaits(t *testing.T) {
	const (
		slowClock = "Date: Fri, 15 Jan 2027 07:00:00 GMT|"
		spent     = "X-RateLimit-Remaining: 0|X-RateLimit-Reset: "
		left      = "X-RateLimit-Remaining: 9|X-RateLimit-Reset: 50"
		secondary = `{"message":"You have exceeded a secondary rate limit."}`
	)
	for _, c := range []struct {
		status       int
		header, body string
		refused      bool
		wait         time.Duration
	}{
		{200, "", "<p>Hello", false, 0},
		{403, "", "Forbidden", false, 0},
		{503, "", "", false, 0},
		{429, "", "", true, 0},
		{429, "Memento-Datetime: Mon, 01 Jun 2020 12:00:00 GMT|Retry-After: 6", "", false, 0},

		{429, "Retry-After: 120", "", true, 120 * second},
		{503, "Retry-After: 1.5", "", true, 1500 * time.Millisecond},
		{403, "Retry-After: Fri, 15 Jan 2027 08:00:30 GMT", "", true, 30 * second},
		{429, "Retry-After: Friday, 15-Jan-27 08:00:30 GMT", "", true, 30 * second},
		{429, "Retry-After: Fri Jan 15 08:00:30 2027", "", true, 30 * second},
		{429, "Retry-After: 5|Retry-After: 9", "", true, 9 * second},
		{302, "Retry-After: 5", "", false, 5 * second},
		{429, "Retry-After: 5|" + spent + "50", `{"retry_after":5000}`, true, 5 * second},

		{429, "Retry-After: 0", "", true, second},
		{429, "Retry-After: Sun, 06 Nov 1994 08:49:37 GMT", "", true, second},
		{429, "Retry-After: Fri, 31 Dec 9999 23:59:59 GMT", "", true, link.LongestWait},
		{429, "Retry-After: " + strings.Repeat("9", 400), "", true, link.LongestWait},
		{429, "Retry-After: -5", "", true, 0},
		{503, "Retry-After: NaN", "", false, 0},
		{429, "Retry-After: soon|" + spent + "50", "", true, 50 * second},

		{429, slowClock + "Retry-After: Fri, 15 Jan 2027 07:00:30 GMT", "", true, 30 * second},
		{403, slowClock + spent + "1799996430", "", true, 30 * second},
		{403, slowClock + "Age: 10|" + spent + "1799996430", "", true, 20 * second},
		{403, "Date: today|" + spent + "1800000030", "", true, 30 * second},

		{429, spent + "42", "", true, 42 * second},
		{503, spent + "1800000002.25", "", true, 2250 * time.Millisecond},
		{429, spent + "1800000030000", "", true, 30 * second},
		{429, spent + "2027-01-15T08:05:00.000000Z", "", true, 300 * second},
		{429, spent + "6m0s", "", true, 360 * second},
		{429, spent + "1799999000", "", true, second},
		{429, spent + "1800000099|X-RateLimit-Reset-After: 3", "", true, 3 * second},
		{403, spent + "never", "", true, 0},
		{429, "X-Rate-Limit-Reset: 20", "", true, 20 * second},
		{503, "RateLimit-Reset: 20", "", true, 20 * second},
		{429, `RateLimit: "a";r=0;t=30, "b";r=0;t=900, "c";r=5;t=9000`, "", true, 900 * second},
		{200, spent + "42", "", false, 0},
		{404, spent + "42", "", false, 0},
		{403, left, "", false, 0},
		{429, left, "", true, 50 * time.Second},
		{403, left, secondary, true, time.Minute},
		{403, spent + "42", secondary, true, 42 * second},
		{200, "", secondary, false, 0},

		{429, "", `{"error":"slow down","retry_after":64.57}`, true, 64570 * time.Millisecond},
		{429, "", `{"ok":false,"parameters":{"retry_after":5}}`, true, 5 * second},
		{429, "", `{"errors":["x"],"extras":{"wait_seconds":45}}`, true, 45 * second},
		{403, "", ` {"error":{"retryAfter":"7"}}`, true, 7 * second},
		{503, "", `{"retry_after":null}`, false, 0},
		{429, "", `{"retry_after":`, true, 0},
		{200, "", `{"retry_after":5}`, false, 0},

		{403, "", "Sorry.\n", true, 0},
		{200, "", "<html><title>HN</title><body>Sorry.</body></html>", true, 0},
		{200, "", "Sorry, we're not able to serve your requests this quickly.", true, 0},
		{503, "", "<p>Sorry, we&#x27;re not able to serve your requests this quickly. <a>reload</a>", true, 0},
		{200, "", "Sorry. I was wrong about that.", false, 0},
		{200, "", "Sorry, we're not able to serve your requests this quickly." + strings.Repeat(" That is what it said.", 30), false, 0},
		{404, "", "Sorry.", false, 0},
		{403, "", "error code: 1015", true, 0},
		{403, "", "<h1>Error 1015</h1><h2>You are being rate limited</h2>Cloudflare", true, 0},
		{200, "", "<h1>What Cloudflare means by 1015, You are being rate limited</h1>", false, 0},
		{403, "", "error code: 1020", false, 0},
	} {
		if got := Read(c.status, header(c.header), []byte(c.body), now); got.Refused != c.refused || got.Wait != c.wait {
			t.Errorf("%d %.90q %.90q: got %v, %v; want %v, %v", c.status, c.header, c.body, got.Refused, got.Wait, c.refused, c.wait)
		}
	}
}

func TestQuotas(t *testing.T) {
	whole := &Quota{Limit: 100, Left: 7, Reset: 30 * second, Window: time.Minute}
	for fields, want := range map[string]*Quota{
		"RateLimit-Limit: 100, 100;w=60|RateLimit-Remaining: 7|RateLimit-Reset: 30":                              whole,
		"RateLimit-Limit: 100|RateLimit-Remaining: 7|RateLimit-Reset: 30|RateLimit-Policy: 9;w=1, 100;w=60":      whole,
		"RateLimit: limit=100, remaining=7, reset=30|RateLimit-Policy: 100;w=60":                                 whole,
		`RateLimit: "a,;b";r=7;t=30;pk=:YQ==:|RateLimit-Policy: "z";q=1;w=1, "a,;b";q=100;w=60`:                  whole,
		`RateLimit: day; r=900; t=5000|RateLimit: min; r=7; t=30|RateLimit-Policy: min; q=100; w=60`:             whole,
		`RateLimit: "b";r=2;t=9, "n";r=7;t=30|RateLimit-Policy: "b";q=9;qu="content-bytes", "n";q=100;w=60`:      whole,
		`RateLimit: "a";r=7|RateLimit-Policy: "a";q=100;w=60`:                                                    {100, 7, time.Minute, time.Minute},
		"X-RateLimit-Limit: 60|X-RateLimit-Remaining: 59|X-RateLimit-Reset: 1800003600":                          {60, 59, time.Hour, 0},
		"X-Rate-Limit-Remaining: 598.0|X-Rate-Limit-Reset: 42":                                                   {0, 598, 42 * second, 0},
		"X-RateLimit-Remaining: 50|X-RateLimit-Reset: 9|RateLimit-Remaining: 3|RateLimit-Reset: 999999999999999": {0, 3, link.LongestWait, 0},
		"X-RateLimit-Remaining: 3": {Left: 3},

		"X-RateLimit-Limit: 60|X-RateLimit-Reset: 9":    nil,
		"X-RateLimit-Remaining: -1":                     nil,
		"X-RateLimit-Remaining: lots":                   nil,
		`RateLimit: ;;, "open;r=0|RateLimit-Policy: ,;`: nil,
	} {
		if diff := cmp.Diff(want, Read(200, header(fields), nil, now).Quota); diff != "" {
			t.Errorf("%s: %s", fields, diff)
		}
	}
}

func TestPublishedPace(t *testing.T) {
	got := Read(200, header("x-rate-limit-limit: 5|x-rate-limit-interval: 1s|x-concurrency-limit: 1|Server: any"), nil, now)
	want := Signal{Delay: 200 * time.Millisecond, InFlight: 1,
		Headers: []string{"X-Concurrency-Limit: 1", "X-Rate-Limit-Interval: 1s", "X-Rate-Limit-Limit: 5"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

var (
	ordinaryHeader = header("Date: Fri, 15 Jan 2027 08:00:00 GMT|Content-Type: text/html|Etag: x|Server: any|Vary: Accept|Age: 3|Cache-Control: public|X-Cache: HIT")
	ordinaryBody   = []byte(strings.Repeat("<p>Sorry to say, this is an ordinary page.", 500))
)

func TestOrdinaryAnswerAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(100, func() { Read(200, ordinaryHeader, ordinaryBody, now) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkOrdinaryAnswer(b *testing.B) {
	for b.Loop() {
		Read(200, ordinaryHeader, ordinaryBody, now)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(429, `Retry-After: 5|Date: Fri, 15 Jan 2027 08:00:00 GMT|Age: 1|RateLimit: "a";r=0;t=3|RateLimit-Policy: "a";q=4;w=3`, `{"retry_after":2}`)
	f.Add(403, "X-Rate-Limit-Limit: 5, 5;w=1|X-Rate-Limit-Remaining: 0|X-Rate-Limit-Reset: 1800000030|X-Rate-Limit-Interval: 1s", "<p>Sorry.")
	f.Fuzz(func(t *testing.T, status int, fields, body string) {
		s := Read(status, header(fields), []byte(body), now)
		var q Quota
		if s.Quota != nil {
			q = *s.Quota
		}
		for _, d := range []time.Duration{s.Wait, q.Reset, q.Window} {
			if d != 0 && (d < minWait || d > link.LongestWait) {
				t.Errorf("%v is out of bounds", d)
			}
		}
		if s.Delay < 0 || s.Delay > link.LongestWait || min(s.InFlight, q.Limit, q.Left) < 0 || status == 429 && !s.Refused {
			t.Errorf("got %+v, %+v", s, q)
		}
	})
}
