package sources

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// Get asks for url, with the usual retries.
func Get(ctx context.Context, f Fetcher, url string) (*Response, error) {
	return f.Fetch(ctx, Request{URL: url})
}

// GetJSON asks for url and reads a 200's body into v. Any other answer is returned with an error.
func GetJSON(ctx context.Context, f Fetcher, url string, v any) (*Response, error) {
	resp, err := Get(ctx, f, url)
	if err != nil {
		return nil, err
	}
	return resp, resp.Decode(v)
}

// Decode reads a 200's JSON body into v. Any other answer is [Response.Unexpected].
func (r *Response) Decode(v any) error {
	if r.Status != http.StatusOK || json.Unmarshal(r.Body, v) != nil {
		return r.Unexpected()
	}
	return nil
}

// Answer returns the answer that reason amounts to, with r as its evidence.
func (r *Response) Answer(reason link.Reason, detail string) Answer {
	answer := Answer{Finding: link.Because(reason, detail)}
	answer.Status = r.Status
	return answer
}

// Unexpected returns the failure for a response that says nothing about the link.
func (r *Response) Unexpected() error {
	reason, detail := link.APIUnclear, fmt.Sprintf("%s answered %d", r.URL.Host(), r.Status)
	switch {
	case r.Status >= 500:
		reason = link.APIDown
	case r.Status == http.StatusUnauthorized:
		reason = link.Login
	case r.Status == http.StatusForbidden:
		reason = link.Forbidden
	case r.Status == http.StatusUnavailableForLegalReasons:
		reason = link.LegalBlock
	case r.Status == http.StatusOK:
		detail += " with a body of an unexpected shape"
	}
	return r.Fail(reason, detail)
}

// Fail is [Response.Answer] as an error. The reason must mean unknown.
func (r *Response) Fail(reason link.Reason, detail string) error {
	return &link.Failure{Finding: r.Answer(reason, detail).Finding}
}

// Failed returns the answer for one key whose request ended in err. It is never
// dead: a fault of the API, even a domain that is gone, is not the link's.
func Failed(err error) Answer {
	var finding link.Finding
	if failure, ok := errors.AsType[*link.Failure](err); ok {
		finding = failure.Finding
	}
	switch finding.Reason {
	case link.APIDown, link.APIUnclear, link.NeedsToken, link.Throttled, link.BotWall,
		link.Login, link.Forbidden, link.LegalBlock, link.Private:
	default:
		if !finding.Reason.Unasked() {
			finding.Verdict, finding.Reason, finding.Detail = link.Unknown, link.APIDown, strings.ReplaceAll(err.Error(), "\n", "; ")
		}
	}
	return Answer{Finding: finding}
}

// Reason returns the reason of the [link.Failure] in err, if there is one.
func Reason(err error) link.Reason {
	if failure, ok := errors.AsType[*link.Failure](err); ok {
		return failure.Reason
	}
	return ""
}

// HeldUp reports whether err says that the host cannot be asked for now, so that
// a page of the same host would fare no better.
func HeldUp(err error) bool {
	reason := Reason(err)
	return reason == link.Throttled || reason.Unasked()
}

// Document returns v as JSON that depends on content alone: members are sorted,
// and those named in omit, such as view counts, are left out at every depth.
// It returns nil if v cannot be written as JSON.
func Document(v any, omit ...string) []byte {
	raw, err := json.Marshal(v)
	if err != nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) != nil {
		return nil
	}
	prune(tree, omit)
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(tree) != nil {
		return nil
	}
	return out.Bytes()
}

func prune(tree any, omit []string) {
	switch node := tree.(type) {
	case map[string]any:
		for _, name := range omit {
			delete(node, name)
		}
		for _, member := range node {
			prune(member, omit)
		}
	case []any:
		for _, element := range node {
			prune(element, omit)
		}
	}
}

// A Raw is the fields that a source reads, with the whole JSON value for its document.
type Raw[T any] struct {
	Fields T
	JSON   json.RawMessage
}

func (r *Raw[T]) UnmarshalJSON(data []byte) error {
	r.JSON = bytes.Clone(data)
	return json.Unmarshal(data, &r.Fields)
}

func (r Raw[T]) MarshalJSON() ([]byte, error) { return r.JSON.MarshalJSON() }
