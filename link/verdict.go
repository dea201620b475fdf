package link

// A Verdict says whether a link works.
type Verdict string

const (
	Alive   Verdict = "alive"
	Moved   Verdict = "moved"
	Dead    Verdict = "dead"
	Unknown Verdict = "unknown"
	Skipped Verdict = "skipped"
)

// Verdicts lists every verdict, the most pressing first.
func Verdicts() []Verdict { return []Verdict{Dead, Moved, Unknown, Skipped, Alive} }

// Works reports whether a reader who follows the link gets its content.
func (v Verdict) Works() bool { return v == Alive || v == Moved }

// A Reason is the one word that explains a verdict.
type Reason string

const (
	OK                Reason = "ok"
	PermanentRedirect Reason = "permanent-redirect"
	Renamed           Reason = "renamed"

	NotFound        Reason = "not-found"
	Gone            Reason = "gone"
	NoSuchDomain    Reason = "no-such-domain"
	RedirectLoop    Reason = "redirect-loop"
	Soft404         Reason = "soft-404"
	FrontPage       Reason = "front-page"
	DomainParked    Reason = "domain-parked" // for sale, and nothing to do with HostParked
	Deleted         Reason = "deleted"
	Flagged         Reason = "flagged"
	NeverIssued     Reason = "never-issued"
	FragmentMissing Reason = "fragment-missing"
	FileMissing     Reason = "file-missing"

	Refused     Reason = "connection-refused"
	DNSFailure  Reason = "dns-failure"
	ServerError Reason = "server-error"

	Throttled         Reason = "throttled"
	BotWall           Reason = "bot-wall"
	Login             Reason = "login"
	Forbidden         Reason = "forbidden"
	LegalBlock        Reason = "legal-block"
	OddStatus         Reason = "odd-status"
	Suspect           Reason = "suspect"
	BadRedirect       Reason = "bad-redirect"
	TooManyRedirects  Reason = "too-many-redirects"
	RobotsUnavailable Reason = "robots-unavailable"
	Timeout           Reason = "timeout"
	Reset             Reason = "connection-reset"
	Unreachable       Reason = "unreachable"
	BadResponse       Reason = "bad-response"
	CertExpired       Reason = "cert-expired"
	CertWrongHost     Reason = "cert-wrong-host"
	CertSelfSigned    Reason = "cert-self-signed"
	CertUntrusted     Reason = "cert-untrusted"
	CertInvalid       Reason = "cert-invalid"
	TLSFailure        Reason = "tls-failure"
	APIDown           Reason = "api-down"
	APIUnclear        Reason = "api-unclear"
	NeedsToken        Reason = "needs-token"

	HostParked  Reason = "parked"
	OverBudget  Reason = "over-budget"
	OutOfTime   Reason = "out-of-time"
	Interrupted Reason = "interrupted"
	OtherShard  Reason = "other-shard"
	NoNetwork   Reason = "no-network"
	ProxyError  Reason = "proxy"
	LocalFault  Reason = "local-fault"

	Disallowed  Reason = "robots"
	Excluded    Reason = "excluded"
	Private     Reason = "private-address"
	NotHTTP     Reason = "not-http"
	Malformed   Reason = "malformed-url"
	Action      Reason = "action"
	Unresolved  Reason = "unresolved"
	Outside     Reason = "outside-site"
	Placeholder Reason = "placeholder"
	Offline     Reason = "offline"
	Trap        Reason = "trap"
)

// A Meaning is what a [Reason] stands for.
type Meaning struct {
	Reason  Reason
	Verdict Verdict
	Advice  string // a sentence on what happened and what to do about it
}

var meanings = []Meaning{
	{OK, Alive, "The link works."},
	{PermanentRedirect, Moved, "The page has a new permanent address; holdfast fix can update the link."},
	{Renamed, Moved, "The site's API gives a new name for this; holdfast fix can update the link."},

	{NotFound, Dead, "The site has no such page; replace the link, or let holdfast fix find a snapshot."},
	{Gone, Dead, "The site says the page was removed; replace the link, or let holdfast fix find a snapshot."},
	{NoSuchDomain, Dead, "The domain does not exist; check its spelling, or let holdfast fix find a snapshot."},
	{RedirectLoop, Dead, "The redirects go round in a circle; replace the link."},
	{Soft404, Dead, "The site sends its \"not found\" page as a success; replace the link."},
	{FrontPage, Dead, "The link lands on the front page, as a made-up address does; replace it."},
	{DomainParked, Dead, "The domain is parked or for sale; replace the link."},
	{Deleted, Dead, "The site's API says this was deleted; remove the link or cite a saved copy."},
	{Flagged, Dead, "The site's API says this was killed or flagged, so readers cannot see it; remove the link."},
	{NeverIssued, Dead, "The site's API never issued this identifier; check it for a typo."},
	{FragmentMissing, Dead, "The page has no such anchor; correct the part after the #."},
	{FileMissing, Dead, "No such file is on disk; correct the path."},

	{Refused, Unknown, "The server refuses connections; after a week of that, the link is dead."},
	{DNSFailure, Unknown, "The domain's name servers fail; after a week of that, the link is dead."},
	{ServerError, Unknown, "The server answers with an error; after a week of that, the link is dead."},

	{Throttled, Unknown, "The host asked holdfast to stop; the next run tries again, more slowly."},
	{BotWall, Unknown, "A bot wall hides the page; open it in a browser."},
	{Login, Unknown, "The page is behind a login; check that your readers can see it."},
	{Forbidden, Unknown, "The site will not show the page to holdfast; open it in a browser."},
	{LegalBlock, Unknown, "The page is withheld for legal reasons, perhaps only from this country."},
	{OddStatus, Unknown, "The status says nothing about the page; open it in a browser."},
	{Suspect, Unknown, "The page seems to stand in for the one cited, but nothing shows that it is gone; open it in a browser."},
	{BadRedirect, Unknown, "The site redirects to no usable address; open the link in a browser."},
	{TooManyRedirects, Unknown, "The redirects go on past 20 hops; open the link in a browser."},
	{RobotsUnavailable, Unknown, "The host's robots.txt cannot be read, so the page was not asked for; the next run tries again."},
	{Timeout, Unknown, "The server did not answer in time; try again, or raise --timeout."},
	{Reset, Unknown, "The server dropped the connection; open the link in a browser."},
	{Unreachable, Unknown, "There is no route to the server from here; try from another network."},
	{BadResponse, Unknown, "The answer is not well-formed HTTP; open the link in a browser."},
	{CertExpired, Unknown, "The certificate has expired or is not yet valid, so readers see a warning; tell the site."},
	{CertWrongHost, Unknown, "The certificate is for another name, so readers see a warning; check the host name."},
	{CertSelfSigned, Unknown, "The certificate is self-signed, so readers see a warning; tell the site."},
	{CertUntrusted, Unknown, "The certificate's issuer is unknown or its chain is incomplete; open the link in a browser."},
	{CertInvalid, Unknown, "The certificate is not fit for a web server; tell the site."},
	{TLSFailure, Unknown, "No secure connection could be agreed; open the link in a browser."},
	{APIDown, Unknown, "The site's API is not answering; the next run tries again."},
	{APIUnclear, Unknown, "The site's API neither confirms nor denies this; the next run tries again."},
	{NeedsToken, Unknown, "The site's API allows no more without a token; set GITHUB_TOKEN."},

	{HostParked, Unknown, "The host is being left alone; holdfast hosts says why and until when."},
	{OverBudget, Unknown, "The host's request budget is spent; a later run goes on, or raise --max-wait."},
	{OutOfTime, Unknown, "The deadline came first; the next run starts with these links."},
	{Interrupted, Unknown, "The run was stopped first; the next run starts with these links."},
	{OtherShard, Unknown, "The link leads to another shard's host; run once more after holdfast merge."},
	{NoNetwork, Unknown, "Nothing shows that this machine reaches the real web; see to its network and run again."},
	{ProxyError, Unknown, "The proxy did not pass the request on; check the proxy and its credentials."},
	{LocalFault, Unknown, "This machine ran out of something, such as file descriptors or disk; run again."},

	{Disallowed, Skipped, "The host's robots.txt forbids the page; open it in a browser."},
	{Excluded, Skipped, "The link is excluded by a pattern or a comment."},
	{Private, Skipped, "The address is private; --allow-private checks it."},
	{NotHTTP, Skipped, "Only http and https links are checked."},
	{Malformed, Skipped, "This is not a valid URL; correct it."},
	{Action, Skipped, "The link performs an action, such as a vote, and is never requested."},
	{Unresolved, Skipped, "Only the site's generator knows where this leads; use --base, or check the built site."},
	{Outside, Skipped, "The link leads out of the site or repository, so no file can tell; --base checks it on the web."},
	{Placeholder, Skipped, "The name is reserved for examples, so nothing is asked."},
	{Offline, Skipped, "The link is on the web, and --offline asks nothing."},
	{Trap, Skipped, "The crawl stopped following addresses like this one; --follow-traps goes on."},
}

// Meanings lists every reason.
func Meanings() []Meaning { return append([]Meaning(nil), meanings...) }

var meaningOf = func() map[Reason]Meaning {
	index := make(map[Reason]Meaning, len(meanings))
	for _, m := range meanings {
		index[m.Reason] = m
	}
	return index
}()

// Advice says in a sentence what happened and what to do about it.
func (r Reason) Advice() string { return meaningOf[r].Advice }

// Because returns the finding that r amounts to when first seen.
func Because(r Reason, detail string) Finding {
	return Finding{Verdict: meaningOf[r].Verdict, Reason: r, Detail: detail}
}

// Unasked reports whether r tells of the run and not of the link. Such a
// finding is no evidence, and does not replace what the store knows.
func (r Reason) Unasked() bool {
	switch r {
	case HostParked, OverBudget, OutOfTime, Interrupted, OtherShard, NoNetwork, ProxyError, LocalFault:
		return true
	}
	return false
}

// Hardens reports whether a week of r, on every attempt, makes a link dead.
func (r Reason) Hardens() bool { return r == Refused || r == DNSFailure || r == ServerError }

// A Failure is a request that brought no usable answer.
type Failure struct{ Finding }

// Fail returns the failure for r.
func Fail(r Reason, detail string) *Failure { return &Failure{Because(r, detail)} }

func (f *Failure) Error() string {
	if f.Detail == "" {
		return string(f.Reason)
	}
	return string(f.Reason) + ": " + f.Detail
}
