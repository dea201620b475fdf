package fix

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// ParseCopies reads the address at which an exported site is published, and returns it as a folder's.
func ParseCopies(text string) (link.URL, error) {
	ref, err := link.Parse(strings.TrimSpace(text))
	if err != nil || ref.User != nil || strings.Contains(string(ref.URL), "?") {
		return "", errors.New("want the address of the exported folder, such as https://example.org/copies/")
	}
	folder := strings.TrimSuffix(strings.TrimSuffix(string(ref.URL), "/index.html"), "/"+viewer.MapFile)
	return link.URL(strings.TrimSuffix(folder, "/") + "/"), nil
}

// A site says which links the user's exported site has a copy of.
type site struct {
	// paths are those of the copies, by link.
	paths map[link.URL]string
	// lack says why a link is not among them, and err why there are none.
	lack string
	err  error
}

// ownCopy returns the address of the user's copy of a dead link, or why it has none.
func (f *Fixer) ownCopy(ctx context.Context, u link.URL) (link.URL, error) {
	if f.site == nil {
		f.site = f.findSite(ctx)
	}
	path, has := f.site.paths[u]
	switch {
	case f.site.err != nil:
		return "", f.site.err
	case !has:
		return "", errors.New(f.site.lack)
	case !viewer.IsPagePath(path):
		return "", fmt.Errorf("%s%s names no page for it", f.Copies, viewer.MapFile)
	}
	return f.Copies + link.URL(path), nil
}

// findSite believes the published site. If nothing is published there yet, it goes by what an export would write.
func (f *Fixer) findSite(ctx context.Context) *site {
	address := string(f.Copies) + viewer.MapFile
	published := &site{lack: address + " lists no copy; export and publish the site again if the store has one"}
	resp, err := sources.GetJSON(ctx, f.Engine.Fetcher(sources.Info{Name: "copies", APIs: []sources.API{{Prefix: address}}}), address, &published.paths)
	if err == nil {
		return published
	}
	if resp != nil && resp.Status == http.StatusOK {
		err = errors.New("it is not the list that export writes")
	}
	paths, storeErr := viewer.SitePaths(ctx, saved.Pages{Store: f.Store.Reader, Sources: f.Options.Sources})
	if storeErr == nil && len(paths) > 0 {
		f.Note(fmt.Sprintf("%s cannot be read (%v), so the copies are those that the store has; they work only once you publish the folder that holdfast export --to FOLDER/ writes at %s",
			address, err, f.Copies))
	}
	return &site{paths: paths, lack: "the store has no copy that an export would hold", err: storeErr}
}
