package site

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/link"
)

// A redirect is a rule of a _redirects file, as Netlify, Cloudflare and GitLab read it.
type redirect struct {
	order  int
	from   []string // the parts of a path, which may be ":name" or, at the end, have a "*"
	to     string
	status int
	forced bool // it applies even where there is a file
}

type redirects struct {
	exact    map[string]*redirect
	patterns []*redirect
	count    int
}

func (r *redirects) add(from, to string, status int, forced bool) {
	if !strings.HasPrefix(from, "/") {
		return // for another host's name
	}
	from = strings.TrimSuffix(link.Unescape(from), "/")
	r.count++
	rule := &redirect{r.count, strings.Split(from, "/"), to, status, forced}
	switch {
	case strings.HasSuffix(from, "*") || strings.Contains(from, "/:"):
		r.patterns = append(r.patterns, rule)
	case r.exact == nil:
		r.exact = map[string]*redirect{from: rule}
	case r.exact[from] == nil:
		r.exact[from] = rule
	}
}

func readRedirects(file *node) redirects { return parseRedirects(format.ToText(file.read())) }

// parseRedirects reads lines of the form "from [parameter=:name]... to [status[!]] [condition=value]...".
func parseRedirects(text string) (r redirects) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 2 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		from, rest := fields[0], fields[1:]
		isConditional := false
		for len(rest) > 1 && !strings.Contains(rest[0], "/") {
			rest, isConditional = rest[1:], true
		}
		status, forced := 301, false
		if len(rest) > 1 {
			var code string
			code, forced = strings.CutSuffix(rest[1], "!")
			if n, err := strconv.Atoi(code); err == nil {
				status = n
			}
			isConditional = isConditional || len(rest) > 2 && strings.Contains(rest[2], "=")
		}
		// A rule for some readers takes no page from the others.
		r.add(from, rest[0], status, forced && !isConditional)
	}
	return r
}

// addNetlify adds the rules of a netlify.toml.
func (r *redirects) addNetlify(file *node) {
	var config struct {
		Redirects []struct {
			From, To string
			Status   int
		}
	}
	if toml.Unmarshal(file.read(), &config) == nil {
		for _, rule := range config.Redirects {
			r.add(rule.From, rule.To, cmp.Or(rule.Status, 301), false)
		}
	}
}

// match returns the first rule for a path, and where it leads.
func (r *redirects) match(path string, hasFile bool) (*redirect, string) {
	if r.count == 0 {
		return nil, ""
	}
	path = strings.TrimSuffix(path, "/")
	exact := r.exact[path]
	if exact != nil && hasFile && !exact.forced {
		exact = nil
	}
	parts := strings.Split(path, "/")
	for _, rule := range r.patterns {
		if exact != nil && exact.order < rule.order {
			break
		}
		if hasFile && !rule.forced {
			continue
		}
		if to, ok := rule.apply(parts); ok {
			return rule, to
		}
	}
	if exact == nil {
		return nil, ""
	}
	return exact, exact.to
}

func (r *redirect) apply(parts []string) (to string, ok bool) {
	var values []string
	fill := func() string { return strings.NewReplacer(values...).Replace(r.to) }
	for i, want := range r.from {
		if start, isSplat := strings.CutSuffix(want, "*"); isSplat {
			rest, ok := strings.CutPrefix(strings.Join(parts[i:], "/"), start)
			values = append(values, ":splat", rest)
			return fill(), ok
		}
		switch {
		case i == len(parts):
			return "", false
		case strings.HasPrefix(want, ":"):
			values = append(values, want, parts[i])
		case want != parts[i]:
			return "", false
		}
	}
	return fill(), len(parts) == len(r.from)
}
