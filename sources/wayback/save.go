package wayback

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Host is the service that is told of each page that is looked up or saved.
const Host = "web.archive.org"

const (
	saveAPI   = "https://web.archive.org/save"
	statusAPI = saveAPI + "/status/"
)

// Keys are an archive.org account's, as "access:secret".
type Keys string

var keysForm = regexp.MustCompile(`^[!-9;-~]+:[!-~]+$`)

// ParseKeys reads the keys, with or without the scheme that their header has.
func ParseKeys(text string) (Keys, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "LOW ")
	if !keysForm.MatchString(text) {
		return "", errors.New("want ACCESS:SECRET, the two keys from https://archive.org/account/s3.php")
	}
	return Keys(text), nil
}

// SaveAPIs returns the pace of Save Page Now, which allows an account seven captures a minute.
func SaveAPIs(keys Keys) []sources.API {
	header := http.Header{"Authorization": {"LOW " + string(keys)}}
	return []sources.API{
		{Prefix: statusAPI, Shared: "web.archive.org/save/status", Delay: 3 * time.Second, Header: header, Throttle: saveThrottle},
		{
			Prefix: saveAPI, Shared: "web.archive.org/save", Delay: time.Second, Header: header, Throttle: saveThrottle,
			Budgets: []link.Budget{{Requests: 6, Per: time.Minute}},
		},
	}
}

// saveThrottle knows the refusal of an account with too many captures under way, which may come with a 200.
func saveThrottle(resp *sources.Response) sources.Throttle {
	var reply saveReply
	json.Unmarshal(resp.Body, &reply)
	if reply.Code == sessionLimit && reply.Job == "" && resp.Status != http.StatusTooManyRequests {
		return sources.Throttle{Refused: true, Wait: time.Minute}
	}
	return throttle(resp)
}

// A saveReply answers a request for a capture, or for its status.
type saveReply struct {
	Job       string `json:"job_id"`
	Status    string `json:"status"`
	Code      string `json:"status_ext"`
	Message   string `json:"message"`
	Timestamp string `json:"timestamp"`
}

const sessionLimit = "error:user-session-limit"

// ErrKeys is returned when Save Page Now does not accept the account's keys.
var ErrKeys = errors.New("archive.org does not accept the keys")

// A SaveError is Save Page Now's reason for making no capture.
type SaveError struct {
	Code    string // such as "error:no-access"; may be empty
	Message string
}

func (e *SaveError) Error() string {
	return strings.TrimSuffix(cmp.Or(e.Message, strings.TrimPrefix(e.Code, "error:"), "no reason was given"), ".")
}

// OfPage reports whether the reason lies with the page. Otherwise other pages would fare no better for now.
func (e *SaveError) OfPage() bool {
	switch strings.TrimPrefix(e.Code, "error:") {
	case "user-session-limit", "blocked-client-ip", "max-daily-bandwidth", "max-daily-bandwidth-from-ip",
		"cannot-fetch", "celery", "no-browsers-available":
		return false
	}
	return true
}

// A Job is a capture under way.
type Job string

// Save asks for a capture of u. The fetcher must keep the pace of [SaveAPIs].
func Save(ctx context.Context, f sources.Fetcher, u link.URL) (Job, error) {
	form := url.Values{"url": {string(u)}, "skip_first_archive": {"1"}}
	// After a server error the capture may have begun, so the request is not repeated.
	reply, err := askSave(ctx, f, sources.Request{URL: saveAPI, Body: []byte(form.Encode()), Once: true,
		Header: http.Header{"Accept": {"application/json"}, "Content-Type": {"application/x-www-form-urlencoded"}}})
	if err != nil {
		return "", err
	}
	if reply.Job == "" {
		return "", &SaveError{reply.Code, reply.Message}
	}
	return Job(reply.Job), nil
}

// Status returns the time of the job's snapshot, or zero while that is pending.
func (j Job) Status(ctx context.Context, f sources.Fetcher) (time.Time, error) {
	reply, err := askSave(ctx, f, sources.Request{URL: statusAPI + url.PathEscape(string(j)), Header: http.Header{"Accept": {"application/json"}}})
	if err != nil || reply.Status == "pending" {
		return time.Time{}, err
	}
	at, err := time.Parse(layout, reply.Timestamp)
	if reply.Status != "success" || err != nil {
		return time.Time{}, &SaveError{reply.Code, reply.Message}
	}
	return at, nil
}

func askSave(ctx context.Context, f sources.Fetcher, request sources.Request) (reply saveReply, _ error) {
	resp, err := f.Fetch(ctx, request)
	if err != nil {
		return reply, err
	}
	if resp.Status == http.StatusUnauthorized {
		return reply, ErrKeys
	}
	if err := resp.Decode(&reply); err != nil {
		return reply, err
	}
	if reply == (saveReply{}) {
		return reply, resp.Unexpected()
	}
	if reply.Status == "error" {
		return reply, &SaveError{reply.Code, reply.Message}
	}
	return reply, nil
}
