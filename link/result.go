package link

import "time"

// A Citation is a place where a link is written. File is a path or, for a link
// found on the web, a page's URL. Line counts from 1; it is 0 in formats that
// have no lines.
type Citation struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// A Mention is one occurrence of a link. Its Citation is zero for a bare URL.
type Mention struct {
	URL string // as cited, with the escapes of the file's format undone
	// Text is the words that a reader clicks, if known. A page whose title has them vouches for the link.
	Text string `json:",omitempty"`
	// Private says that it is on a page that took a secret to read. A link with no other mention is private too.
	Private bool `json:",omitempty"`
	Citation
}

// A Finding is what was learned of a URL: a verdict and its evidence.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`
	// Detail adds the particulars, such as an error's text. It may hold a stranger's words.
	Detail string `json:"detail,omitempty"`
	// Via is the name of the source that answered, [ViaWeb] or [ViaDisk].
	Via string `json:"via,omitempty"`
	// Status is the HTTP status of the last answer, or 0 if none came.
	Status int `json:"status"`
	// FinalURL is where the redirects ended, if there were any.
	FinalURL URL `json:"final_url,omitempty"`
	// MovedTo is where the permanent redirects at the chain's start ended.
	MovedTo URL `json:"moved_to,omitempty"`
	// MovedFragment is the fragment that those redirects named, which takes the place of the cited one.
	MovedFragment string `json:"moved_fragment,omitempty"`
	// Private says that it was learned with credentials, of something not known to be public.
	Private bool `json:"private,omitempty"`
	// Rendered says that the finding is for the page as a browser drew it.
	Rendered bool `json:"rendered,omitempty"`
	// NotRendered says why it is not, for a page that a script draws.
	NotRendered string `json:"not_rendered,omitempty"`
	// Host is the host or API that held the link up, for [Throttled], [HostParked] and [OverBudget].
	Host string `json:"host,omitempty"`
}

// The values of [Finding.Via] that name no source.
const (
	ViaWeb  = "web"
	ViaDisk = "disk"
)

// A Result is the report on one distinct link.
type Result struct {
	URL string `json:"url"` // as cited, without credentials
	Finding
	Cached    bool       `json:"cached"`
	CheckedAt time.Time  `json:"checked_at"`
	Warnings  []Warning  `json:"warnings"`
	Cited     []Citation `json:"cited"`
	// Target is, for a link that was looked up on disk, the path that it leads to from the working folder, with any fragment.
	Target string `json:"target,omitempty"`
	// InBaseline says that the link is known to be this bad, and so fails nothing.
	InBaseline bool `json:"in_baseline,omitempty"`
	// Was is the verdict that the store held before this run, if any.
	Was Verdict `json:"was,omitempty"`
	// Archive is set by runs that keep pages.
	Archive *Archived `json:"archive,omitempty"`
	// Discussions are the Hacker News threads about the link, the most discussed first, if the run looked for them.
	Discussions []URL `json:"discussions,omitempty"`
}

// A Warning is a doubt about a link that does not change its verdict.
type Warning string

const (
	WarnFragmentMissing Warning = "fragment-missing" // the page has no such anchor
	WarnDrifted         Warning = "drifted"          // the main text is no longer what was first captured
	WarnAssetsMissing   Warning = "assets-missing"   // see [Archived.MissingAssets]
	WarnNotRendered     Warning = "not-rendered"     // see [Finding.NotRendered]
	WarnTruncated       Warning = "truncated"        // the body broke off, on every attempt
	WarnTooLarge        Warning = "too-large"        // a limit of size or count was hit
)

// Archived says what the store holds of a link after a run.
type Archived struct {
	Change Change `json:"change"`
	// CapturedAt is the time of the newest good capture.
	CapturedAt    time.Time `json:"captured_at,omitzero"`
	MissingAssets []URL     `json:"missing_assets,omitempty"`
}

// A Change compares a link's newest good capture with the one before the run.
type Change string

const (
	New        Change = "new"        // the first good capture
	Changed    Change = "changed"    // a good capture with other content
	Unchanged  Change = "unchanged"  // the same content, or a capture still fresh
	Stale      Change = "stale"      // none this time; an older one stands
	Uncaptured Change = "uncaptured" // there has never been a good capture
)

// Progress is a snapshot of a run.
type Progress struct {
	Done, Total int
	// Left estimates the time to the end, from the host with the most time ahead of it.
	Left time.Duration
	// WaitingFor names that host.
	WaitingFor string
}
