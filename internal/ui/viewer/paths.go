package viewer

import (
	"context"
	"strings"

	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// MapFile is the file of an exported site that maps each link to the path of its copy.
const MapFile = mapFile

// SitePaths returns what [ExportSite] would write to [MapFile], given no filter.
func SitePaths(ctx context.Context, pages saved.Pages) (map[link.URL]string, error) {
	space := scratch.In("")
	defer space.Close()
	e, err := newExport(ctx, pages, saved.Filter{}, space)
	if err != nil {
		return nil, err
	}
	paths := map[link.URL]string{}
	for page, err := range e.pages.All(ctx) {
		if err != nil {
			return nil, err
		}
		paths[page.Link] = page.Path
	}
	return paths, nil
}

// IsPagePath reports whether an export could have given a copy this path.
func IsPagePath(path string) bool {
	return generatedName.MatchString(path) && !strings.HasPrefix(path, "images/")
}
