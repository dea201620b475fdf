package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// The part of SARIF 2.1.0 that a report uses.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules,omitempty"`
	}
	sarifRule struct {
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription"`
		Help  sarifText `json:"help"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	// A sarifResult with only a level and a message is a notification.
	sarifResult struct {
		RuleID    string          `json:"ruleId,omitempty"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

var (
	sarifLevels = [...]string{notice: "note", warning: "warning", failure: "error"}
	// In a message, square brackets make links and braces make placeholders.
	sarifMessage = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
)

func writeSARIF(w *bufio.Writer, d *digest, _ Run) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := sarifDriver{Name: "holdfast", Version: d.Version}
	invocation := sarifInvocation{Successful: true}
	for _, g := range d.sorted() {
		if g.level == fine {
			continue
		}
		level := sarifLevels[g.level]
		for _, s := range g.sortedSums() {
			message := sarifText{sarifMessage.Replace(s.message(g))}
			invocation.Notifications = append(invocation.Notifications, sarifResult{Level: level, Message: message})
		}
		if len(g.listed) > 0 {
			driver.Rules = append(driver.Rules, sarifRule{g.id(), sarifText{g.title()}, sarifText{g.advice}})
		}
		for _, r := range g.listed {
			message := sarifText{sarifMessage.Replace(d.message(g, &r))}
			for _, c := range citations(&r) {
				run.Results = append(run.Results, sarifResult{g.id(), level, message, sarifLocations(c, r.URL)})
			}
		}
	}
	run.Tool.Driver, run.Invocations = driver, []sarifInvocation{invocation}

	var encoded bytes.Buffer
	enc := json.NewEncoder(&encoded)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
	w.Write(appendSafeJSON(nil, encoded.Bytes()))
	return err
}

// sarifLocations always gives a path, since code scanning turns down the whole
// file for a result with no location or with a web address. A link that no file
// cites stands at its own address.
func sarifLocations(c link.Citation, cited string) []sarifLocation {
	var l sarifLocation
	l.Physical.Region.StartLine = c.Line
	if c.File == "" || isWebAddress(c.File) {
		l.Physical.Artifact.URI = addressAsPath(cmp.Or(c.File, cited))
	} else {
		l.Physical.Artifact.URI = fileURI(c.File)
	}
	return []sarifLocation{l}
}

// addressAsPath gives "example.org/a" for "https://example.org/a".
func addressAsPath(address string) string {
	ref, err := link.Parse(address)
	if err != nil {
		return "command-line"
	}
	u := url.URL{Path: ref.URL.Host() + path.Clean(link.Unescape(ref.URL.Path()))}
	return u.String()
}

func fileURI(file string) string {
	u := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}
