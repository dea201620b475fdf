package diagnose

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/ui/report"
)

// Write writes the diagnosis in plain words.
func (d Diagnosis) Write(w io.Writer) error {
	lines := outcome(d)
	if len(d.Headers) == 0 {
		lines = append(lines, "No limit headers came.")
	} else {
		lines = append(lines, "These limit headers came:")
		for _, header := range d.Headers {
			lines = append(lines, "  "+header)
		}
	}
	switch d.Follows {
	case FollowsCredential:
		lines = append(lines, "A request without the credential was answered, so the limit follows the credential.")
	case FollowsAddress:
		lines = append(lines, "A request without the credential was refused too, so the limit follows your address.")
	case FollowsUnknown:
		lines = append(lines, "A request without the credential was neither answered nor throttled, so it does not tell what the limit follows.")
	}
	lines = append(lines, remedy(d)...)
	for i, line := range lines {
		lines[i] = report.Clean(line)
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

func outcome(d Diagnosis) []string {
	answered := fmt.Sprintf("%d requests were answered", d.Answered)
	if d.Answered == 1 {
		answered = "1 request was answered"
	}
	// The stretch runs to the refused request, if there was one, and otherwise to the last answered.
	gaps := d.Answered - 1
	if d.RefusedBy == BySite || d.RefusedBy == ByEither {
		gaps++
	}
	if gaps > 0 && d.Elapsed > 0 {
		answered += fmt.Sprintf(" in %v, at %.3g a minute", d.Elapsed.Round(time.Second), float64(gaps)/d.Elapsed.Minutes())
	}

	var who string
	switch d.RefusedBy {
	case BySite:
		who = "The site, " + d.Host + ","
	case ByProxy:
		who = "The proxy, " + d.Proxy + ", and not the site,"
	case ByEither:
		who = "The site or the proxy (over plain HTTP they look alike; probe an https URL to tell)"
	default:
		if d.Stopped == nil {
			return []string{fmt.Sprintf("%s refused nothing: %s, the last with %d.", d.Host, answered, d.Status)}
		}
		cause := strings.TrimSuffix(string(d.Stopped.Reason)+": "+d.Stopped.Detail, ": ")
		return []string{fmt.Sprintf("The probe stopped early (%s); %s.", cause, answered), d.Stopped.Reason.Advice()}
	}
	lines := []string{fmt.Sprintf("%s refused request %d with %d %s. Before that, %s.", who, d.Answered+1, d.Status, http.StatusText(d.Status), answered)}
	switch {
	case d.Status == http.StatusProxyAuthRequired:
		return append(lines, "It wants credentials: --proxy http://USER:PASSWORD@HOST:PORT.")
	case d.Signal.Wait > 0:
		return append(lines, fmt.Sprintf("It asks for a wait of %v.", d.Signal.Wait.Round(time.Second)))
	}
	return append(lines, "It did not say how long to wait.")
}

// remedy returns the configuration that would have stayed under the limit.
func remedy(d Diagnosis) []string {
	var requests int
	var window time.Duration
	intro := "These lines in holdfast.toml stay under the limit:"
	switch q := d.Quota; {
	case d.RefusedBy == ByProxy:
		return []string{"No rule for this site would help: the limit is the proxy's, over all sites. Ask its operator, or raise --max-wait."}
	case q != nil && q.Limit > 0 && q.Window > 0:
		requests, window = q.Limit, q.Window
	case q != nil && q.Limit > 0 && q.Reset > 0 && d.Answered+q.Left >= q.Limit:
		// The window began with the probe.
		requests, window = q.Limit, d.Elapsed+q.Reset
	case d.RefusedBy != "" && d.Answered == 0:
		return []string{"The very first request was refused, so the rate is unknown: an earlier block may still hold, or the site refuses all programs. Probe again later."}
	case d.RefusedBy != "" && d.Signal.Wait > 0:
		requests, window = d.Answered, d.Elapsed+d.Signal.Wait
	case d.RefusedBy != "":
		requests, window = d.Answered, time.Hour
		intro = "Its window is unknown. These lines in holdfast.toml stay under the limit if that is an hour or less:"
	case q != nil:
		return []string{"holdfast stops before an announced quota is spent, so this needs no lines in holdfast.toml."}
	case d.Stopped != nil:
		return nil
	default:
		return []string{"These lines in holdfast.toml keep to the rate that was tried:", "", fmt.Sprintf("[host.%q]", d.Host), fmt.Sprintf("delay = %q", d.Delay), "in_flight = 1"}
	}
	// A tenth is held back, since windows do not start when we do.
	delay := (window / time.Duration(requests) * 11 / 10).Round(10 * time.Millisecond)
	budget := fmt.Sprintf("per_minute = %d", max(int(time.Minute/max(delay, time.Millisecond)), 1))
	if delay > time.Minute || window > 10*time.Minute {
		budget = fmt.Sprintf("per_hour = %d", max(int(time.Hour/max(delay, time.Millisecond)), 1))
	}
	return []string{intro, "", fmt.Sprintf("[host.%q]", d.Host), budget, fmt.Sprintf("delay = %q", delay), "in_flight = 1"}
}
