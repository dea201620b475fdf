package viewer

import (
	"context"
	"strings"

	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// MapFile is the file of an exported site that maps each link to the path of its copy.
const MapFile = mapFile

// SitePaths returns what [ExportSite] would write to [MapFile], given no filter.
func SitePaths(ctx context.Context, pages saved.Pages) (map[link.URL]string, error) {
	public, _, err := saved.Filter{}.Publishable(ctx, pages)
	if err != nil {
		return nil, err
	}
	e := &export{Pages: public, paths: map[link.URL]string{}}
	if err := e.choose(ctx, pages); err != nil {
		return nil, err
	}
	paths := map[link.URL]string{}
	for _, page := range e.pages {
		paths[page.Link] = page.Path
	}
	return paths, nil
}

// IsPagePath reports whether an export could have given a copy this path.
func IsPagePath(path string) bool {
	return generatedName.MatchString(path) && !strings.HasPrefix(path, "images/")
}
