package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
)

// checkTargets asks for each new address as a reader will: without the
// redirects before it, and the cookies that they set.
func (f *Fixer) checkTargets(ctx context.Context) error {
	var targets []string
	for _, result := range f.results {
		ref, _ := link.Parse(result.URL)
		kind := f.kindOf(result)
		if (kind == Moved || kind == HTTPS) && result.Via == link.ViaWeb && f.untouchable(ref.URL) == nil && unfitMove(ref.URL, result) == nil {
			targets = append(targets, string(result.MovedTo))
		}
	}
	return f.Engine.Check(ctx, crawl.URLs(targets...), func(result link.Result) error {
		f.targets[link.URL(result.URL)] = result
		return nil
	})
}

var errDrifted = errors.New("the text there is no longer what was captured; holdfast diff shows the change")

// unfitTarget says why a moved link should not get its new address.
func (f *Fixer) unfitTarget(cited link.URL, result link.Result) error {
	if err := unfitMove(cited, result); err != nil || result.Via != link.ViaWeb {
		return err
	}
	switch target := f.targets[result.MovedTo]; {
	case target.Verdict != link.Alive:
		return fmt.Errorf("asked for by itself, that address is %s (%s)", target.Verdict, target.Reason)
	case slices.Contains(target.Warnings, link.WarnDrifted):
		return errDrifted
	}
	return nil
}

// unfitMove is the part of unfitTarget that needs no request.
func unfitMove(cited link.URL, result link.Result) error {
	switch {
	case slices.Contains(result.Warnings, link.WarnDrifted):
		return errDrifted
	case result.MovedTo == "", result.FinalURL == "", result.FinalURL == cited, result.MovedTo == cited:
		return errors.New("the redirects lead back to the cited address")
	case pinsVersion(cited, result.MovedTo):
		return errors.New("that address is of one version, and the cited one follows the newest")
	case result.MovedTo.HasSecret() && !cited.HasSecret():
		return errors.New("that address holds a session or a signature, which will expire")
	case recorded.IsPrivate(cited, result.Finding) && result.MovedTo.PaceKey() != cited.PaceKey():
		return errors.New("that address is on another host, and was learned with a secret")
	}
	return cmp.Or(unfitAddress(cited, result.MovedTo), unfitAddress(cited, result.FinalURL))
}

var indexName = regexp.MustCompile(`(?i)^(index|default|home)(\.\w+)?$`)

// unfitAddress is stricter than a verdict, which gives a working page the benefit of the doubt.
func unfitAddress(cited, to link.URL) error {
	reason := byAddress(cited, to)
	// The judge allows for a link that was to a login all along, but an article on "/auth/" is none.
	if path.Base(cited.Path()) != path.Base(to.Path()) && byAddress(link.URL(to.Origin()+"/some/article"), to) == link.Login {
		reason = link.Login
	}
	below, isAbove := strings.CutPrefix(cited.Path(), strings.TrimSuffix(to.Path(), "/")+"/")
	switch {
	case reason == link.Login:
		return errors.New("it seems to lead to a login or consent page")
	case reason != link.OK:
		return errors.New("it seems to lead to a front page or an error page")
	case isAbove && below != "" && !indexName.MatchString(below) && to.Path() == to.RequestURI():
		return errors.New("it seems to lead to the front page of its section")
	}
	return nil
}

// byAddress returns what the judge makes of a redirect to a page that says nothing.
func byAddress(from, to link.URL) link.Reason {
	blank := &judge.Answer{URL: to, Status: http.StatusOK, Body: []byte("<p>"), Page: &document.Page{Kind: document.HTML}}
	finding, _ := judge.Judge(from, blank)
	return finding.Reason
}

var trackingParameter = regexp.MustCompile(`(?i)^(utm_\w+|(mtm|pk|hsa)_\w+|_ga|_gl|_hs(enc|mi)|(fb|g|d|ms|tt|tw|y)cli?d|msclkid|gclsrc|[gw]braid|igshid|mc_[ce]id|mkt_tok|ref_src|wt\.mc_id|s_cid|cmpid)$`)

// withoutTracking takes off a new address the tracking parameters that the cited one did not have.
func withoutTracking(cited, to link.URL) link.URL {
	address, query, hasQuery := strings.Cut(string(to), "?")
	if !hasQuery {
		return to
	}
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return trackingParameter.MatchString(name) && !cited.Query().Has(name)
	})
	if len(kept) == 0 {
		return link.URL(address)
	}
	return link.URL(address + "?" + strings.Join(kept, "&"))
}

var (
	movingName  = regexp.MustCompile(`(?i)(?:^|[/@=._-])(latest|stable|current|lts|nightly)(?:$|[/&._-])`)
	versionName = regexp.MustCompile(`(?i)(?:^|[/@=_-])v?\d+(?:\.\w+)*(?:$|[/&_-])`)
)

// pinsVersion reports whether an address that follows a project's releases has become that of one release.
func pinsVersion(cited, to link.URL) bool {
	from, now := cited.RequestURI(), to.RequestURI()
	isNew := func(version string) bool { return !strings.Contains(from, version) }
	return len(movingName.FindAllString(now, -1)) < len(movingName.FindAllString(from, -1)) &&
		slices.ContainsFunc(versionName.FindAllString(now, -1), isNew)
}
