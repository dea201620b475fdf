package crawl

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/link"
)

// results returns one result for each way in which the task's URL was cited.
func (v *visit) results() []link.Result {
	common := link.Result{Finding: v.check.Finding, CheckedAt: v.check.At.UTC().Truncate(time.Second),
		Cached: !v.web.During(v.check.At), Was: v.prior.Last.Verdict, Warnings: v.warnings}
	common.Private = common.Private || v.isCitedInPrivate() // even if it was not asked about
	if v.check.Drifted && common.Verdict.Works() {
		common.Warnings = append(common.Warnings, link.WarnDrifted)
	}
	if common.NotRendered != "" && common.Verdict.Works() {
		common.Warnings = append(common.Warnings, link.WarnNotRendered)
	}
	v.policy.describe(v, &common)

	var results []link.Result
	places := map[string]int{}
	for _, mention := range v.task.Mentions {
		cited := cmp.Or(mention.URL, v.task.Key)
		i, seen := places[cited]
		if !seen {
			i = len(results)
			places[cited] = i
			results = append(results, v.resultFor(cited, common))
		}
		citations := results[i].Cited
		repeated := len(citations) > 0 && citations[len(citations)-1] == mention.Citation
		if mention.File != "" && !repeated {
			results[i].Cited = append(citations, mention.Citation)
		}
	}
	return results
}

// resultFor returns the page's result as it holds for one spelling of the link, with its fragment.
func (v *visit) resultFor(cited string, result link.Result) link.Result {
	result.URL = cited
	if result.Verdict.Works() && isMissing(v.check.Anchors, fragmentOf(cited)) {
		result.Warnings = append(slices.Clip(result.Warnings), link.WarnFragmentMissing)
		if v.opts.Fragments {
			result.Verdict, result.Reason = link.Dead, link.FragmentMissing
		}
	}
	return result
}
