package sources

// A Pager is a Source whose documents can stand in for the site's own pages, so
// that a scraper need not ask a site that would throttle it.
type Pager interface {
	// Page returns a document as a whole HTML page, or false if it is not of a kind that has one.
	Page(document []byte) ([]byte, bool)
}
