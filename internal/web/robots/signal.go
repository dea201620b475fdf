package robots

import (
	"strings"
)

// A Training holds the Content-Signal lines on training AI models that address an agent or everyone.
// It has the answer by path prefix.
type Training map[string]bool

// ParseTraining reads lines such as "Content-Signal: /blog/ search=yes, ai-train=no".
func ParseTraining(body []byte, agent string) Training {
	allowed := Training{}
	addressed, inAgents := true, false
	for line := range strings.FieldsFuncSeq(string(body[:min(len(body), MaxSize)]), func(r rune) bool { return r == '\n' || r == '\r' || r == '\ufeff' }) {
		key, value := splitLine(line)
		switch key {
		case "user-agent":
			addressed = addressed && inAgents || value == "*" || productToken(value) == productToken(agent)
		case "content-signal":
			prefix := ""
			if strings.HasPrefix(value, "/") {
				prefix = strings.Fields(value)[0]
			}
			yes, stated := AllowsTraining(value[len(prefix):])
			if earlier, repeated := allowed[prefix]; stated && addressed {
				allowed[prefix] = yes && (earlier || !repeated)
			}
		case "":
			continue
		}
		inAgents = key == "user-agent"
	}
	return allowed
}

// AllowsTraining reads a list of content signals, as in robots.txt or a header of the same name.
func AllowsTraining(signals string) (allowed, stated bool) {
	for signal := range strings.SplitSeq(strings.ToLower(signals), ",") {
		name, value, _ := strings.Cut(signal, "=")
		if strings.TrimSpace(name) == "ai-train" {
			return strings.TrimSpace(value) != "no", true
		}
	}
	return true, false
}

// Refuses reports whether the longest prefix of path that has a signal says no.
func (t Training) Refuses(path string) bool {
	longest, refuses := -1, false
	for prefix, allowed := range t {
		if len(prefix) > longest && strings.HasPrefix(path, prefix) {
			longest, refuses = len(prefix), !allowed
		}
	}
	return refuses
}
