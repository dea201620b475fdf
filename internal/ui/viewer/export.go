package viewer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/pdf"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/reading"
	"github.com/holdfast/holdfast/internal/ui/viewer/replay"
	"github.com/holdfast/holdfast/link"
)

const (
	maxExportedImage = 32 << 20
	maxInlineImage   = 1 << 20
)

// An export is a static site on its way to a folder.
type export struct {
	// Pages has only what may be published.
	saved.Pages
	site   Site
	filter saved.Filter
	folder *folder
	space  *scratch.Space
	pages  *scratch.List[exported]
	losses shortlist[loss]
	// hasFiles says that some file has cited a link.
	hasFiles bool
	// paths finds a page by its link, or by the address that it was served from.
	paths *scratch.Map[link.URL, string]
}

// An exported is a link's copy, as the site has it.
type exported struct {
	Link          link.URL
	At            time.Time
	RecordID, Via string
	Form          reading.Form
	// Title is known once the page is written.
	Path, Title string
	// Drifted says that a later capture differs.
	Drifted bool
}

// A Site counts the pages of a static site, those of them whose later captures
// differ, and the links that were left out as private or at their publisher's wish.
type Site struct{ Pages, Drifted, Private, NoArchive int }

// ExportSite writes the reader view of each link's copy that the filter admits, with
// its images, an index, and a map of URLs to copies. It removes what an earlier export wrote
// and this one did not, and neither replaces nor removes any other file.
func ExportSite(ctx context.Context, dir string, pages saved.Pages, filter saved.Filter) (Site, error) {
	space := scratch.In(dir)
	defer space.Close()
	folder, err := openFolder(ctx, dir, space)
	var e *export
	if err == nil {
		defer folder.close()
		e, err = newExport(ctx, pages, filter, space)
	}
	if err == nil {
		e.folder = folder
		err = e.write(ctx)
	}
	if err := cmp.Or(space.Err(), err); err != nil {
		return Site{}, fmt.Errorf("export to %s: %w", dir, err)
	}
	return e.site, nil
}

// newExport chooses the pages.
func newExport(ctx context.Context, pages saved.Pages, filter saved.Filter, space *scratch.Space) (*export, error) {
	public, _, err := filter.Publishable(ctx, pages, space)
	if err != nil {
		return nil, err
	}
	e := &export{Pages: public, filter: filter, space: space, pages: scratch.NewList[exported](space), paths: scratch.NewMap[link.URL, string](space)}
	e.losses = shortlist[loss]{size: feedLength, compare: newestFirst}
	return e, e.choose(ctx, pages)
}

func (e *export) choose(ctx context.Context, all saved.Pages) error {
	for range all.Store.AllCitations() {
		e.hasFiles = true
		break
	}
	for l, err := range all.Store.Links() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if !e.filter.Host(l.URL) {
			continue
		}
		public, err := e.Store.Link(l.URL)
		if err != nil {
			return err
		}
		if !e.filter.Verdict(cmp.Or(public.Last.Verdict, l.Last.Verdict)) {
			continue
		}
		err = storage.ErrNoCapture
		if len(public.History) > 0 {
			err = e.add(ctx, l.URL)
			if err := e.addLoss(all.Store, public); err != nil {
				return err
			}
		}
		if errors.Is(err, storage.ErrNoCapture) {
			_, err = all.WithLatest().FindPage(string(l.URL), e.filter.Last())
			if err == nil {
				e.site.Private++
			}
		}
		if err := storeFault(err); err != nil {
			return err
		}
	}
	return nil
}

// addLoss puts a link in the feed if it has died or drifted, unless no file cites it any more.
// The feed names no file, since that may be a draft.
func (e *export) addLoss(store *storage.Reader, l storage.Link) error {
	changed := l.History[len(l.History)-1].At
	lost := loss{cited: string(l.URL), reason: l.Last.Reason, at: changed, address: string(l.URL)}
	if l.Last.Drifted && l.Last.Verdict.Works() {
		lost.reason, lost.at = "", cmp.Or(l.Last.DriftedAt, changed)
	} else if l.Last.Verdict != link.Dead {
		return nil
	}
	if path, ok := e.paths.Get(l.URL); ok {
		lost.address, lost.note = path, "There is a saved copy."
	}
	isCited, err := cited.IsCited(store, l.URL)
	if (isCited || !e.hasFiles) && e.filter.Time(lost.at) {
		e.losses.add(lost)
	}
	return err
}

// add reads a link's copy through, so that no page comes to link to one that proves damaged.
func (e *export) add(ctx context.Context, u link.URL) error {
	return whileDamaged(func() error {
		newest, err := e.WithLatest().FindPage(string(u), e.filter.Last())
		if err != nil {
			return err
		}
		found, err := e.Cited(newest)
		if err != nil || !e.filter.Time(found.At) {
			return err
		}
		form, err := reading.FormOf(e.Store, found.Record)
		if err != nil || form == reading.File {
			return err
		}
		if err := e.Store.Check(ctx, found.Record); err != nil {
			return err
		}
		optOuts, err := e.OptOuts(found.Record)
		if err != nil {
			return err
		}
		if slices.Contains(optOuts, saved.NoArchive) {
			e.site.NoArchive++
			return nil
		}
		page := exported{Link: u, At: found.At, RecordID: found.Record.ID, Via: found.Via, Form: form, Path: pagePath(u), Drifted: found.At.Before(newest.At)}
		e.pages.Add(page)
		e.paths.Put(u, page.Path)
		e.offerPath(found.Record.URL, page.Path)
		e.site.Pages++
		if page.Drifted {
			e.site.Drifted++
		}
		return nil
	})
}

// offerPath gives a URL a path, unless it has one.
func (e *export) offerPath(u link.URL, path string) {
	if _, has := e.paths.Get(u); !has {
		e.paths.Put(u, path)
	}
}

// storeFault returns err if the store could not be read, and nil if one capture is missing or unreadable.
func storeFault(err error) error {
	var fileError *fs.PathError
	if errors.As(err, &fileError) || errors.Is(err, storage.ErrInUse) || errors.Is(err, storage.ErrBadIndex) {
		return err
	}
	return nil
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// pagePath depends on the URL alone, so that a link to a copy outlasts later exports.
func pagePath(u link.URL) string {
	name := notInName.ReplaceAllString(strings.ToLower(u.PaceKey()+u.RequestURI()), "-")
	sum := sha256.Sum256([]byte(u))
	return fmt.Sprintf("pages/%s-%x.html", strings.Trim(name[:min(len(name), 60)], "-"), sum[:8])
}

func (e *export) write(ctx context.Context) error {
	if err := e.folder.claim(indexFile, mapFile, styleFile, feedFile); err != nil {
		return err
	}
	if err := e.addComments(ctx); err != nil {
		return err
	}
	written := scratch.NewSorter[exported](e.space)
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for page, err := range e.pages.All(working) {
		if err != nil {
			return cmp.Or(group.Wait(), err)
		}
		group.Go(func() error {
			err := e.writePage(&page)
			written.Add(string(page.Link), page)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	err := cmp.Or(
		e.folder.stream(mapFile, func(w io.Writer) error { return e.writeMap(ctx, w) }),
		e.folder.write(styleFile, styleSheet),
		e.folder.write(feedFile, encodeFeed(e.Store, "", e.losses.sorted())),
		e.folder.stream(indexFile, func(w io.Writer) error { return writeIndex(ctx, w, written) }))
	if err != nil {
		return err
	}
	return e.folder.prune(ctx)
}

// writeMap writes a JSON object of each link's path, a member at a time. An error of w is left for its owner to find.
func (e *export) writeMap(ctx context.Context, w io.Writer) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	quoted := func(text string) string {
		buffer.Reset()
		encoder.Encode(text)
		return strings.TrimSuffix(buffer.String(), "\n")
	}
	before, end := "{", "{}"
	for page, err := range e.pages.All(ctx) {
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n  %s: %s", before, quoted(string(page.Link)), quoted(page.Path))
		before, end = ",", "\n}"
	}
	fmt.Fprintln(w, end)
	return nil
}

func writeIndex(ctx context.Context, w io.Writer, pages *scratch.Sorter[exported]) error {
	var failure error
	each := func(yield func(exported) bool) {
		for page, err := range pages.All(ctx) {
			failure = err
			if err != nil || !yield(page.Value) {
				return
			}
		}
	}
	err := templates().ExecuteTemplate(w, "site-index", struct {
		Count int
		Pages iter.Seq[exported]
	}{pages.Len(), each})
	return cmp.Or(failure, err)
}

func (e *export) writePage(page *exported) error {
	record, err := e.Store.Record(page.RecordID)
	if err != nil {
		return err
	}
	var failure error
	images := map[link.URL]string{}
	view, err := reading.Load(e.Pages, record, replay.Addresses{
		Link: e.address,
		Asset: func(u link.URL) string {
			if _, seen := images[u]; !seen && failure == nil {
				images[u], failure = e.writeImage(u, page.At)
			}
			return images[u]
		},
	})
	if page.Form == reading.PDF && (err == nil || errors.Is(err, article.ErrNoText)) {
		view.File, err = e.writePDF(record)
	}
	if err := cmp.Or(err, failure); err != nil {
		return err
	}
	page.Title = cmp.Or(view.Title, shortURL(page.Link))
	view.Title = page.Title
	threads, err := discussionsOf(e.Pages, page.Link, e.address)
	if err != nil {
		return err
	}
	return e.render(page.Path, "site-page", struct {
		*exported
		View        *reading.View
		Discussions discussions
	}{page, view, threads})
}

// address returns where a link from one of the pages leads.
func (e *export) address(u link.URL) string {
	if other, ok := e.paths.Get(u); ok {
		return path.Base(other)
	}
	return string(u)
}

// writePDF returns the file's address from a page. One past the limit is left at its own.
func (e *export) writePDF(record storage.Record) (string, error) {
	file, err := e.Store.Content(record, pdf.MaxSize+1)
	if err != nil || len(file) > pdf.MaxSize {
		return string(record.URL), storeFault(err)
	}
	return e.writeFile("files", "pdf", file)
}

// writeFile names a file after its bytes, and returns its address from a page.
func (e *export) writeFile(folder, extension string, content []byte) (string, error) {
	sum := sha256.Sum256(content)
	name := fmt.Sprintf("%s/%x.%s", folder, sum[:12], extension)
	return "../" + name, e.folder.write(name, content)
}

// writeImage returns the image's address from a page, or "" if there is none to publish.
// A file's name comes from its bytes, so that the blog never serves a stranger's markup.
func (e *export) writeImage(u link.URL, at time.Time) (string, error) {
	found, err := reading.Nearest(e.Pages, u, at)
	if err != nil {
		return "", storeFault(err)
	}
	image, err := e.Store.Content(found.Record, maxExportedImage+1)
	if err != nil || len(image) > maxExportedImage {
		return "", storeFault(err)
	}
	if document.KindOf(found.Record.ContentType, image) == document.SVG && len(image) <= maxInlineImage {
		// As a file of its own it could be opened, and would run its scripts as the blog.
		return "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(image), nil
	}
	extension := imageExtension(image)
	if extension == "" {
		return "", nil
	}
	return e.writeFile("images", extension, image)
}

func imageExtension(image []byte) string {
	if len(image) > 12 && string(image[4:12]) == "ftypavif" {
		return "avif"
	}
	switch kind := http.DetectContentType(image); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp":
		return strings.TrimPrefix(kind, "image/")
	}
	return ""
}

func (e *export) render(name, template string, data any) error {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, template, data); err != nil {
		return err
	}
	return e.folder.write(name, page.Bytes())
}

// whileDamaged repeats a read that met damage. The store has then marked the record, and offers another.
func whileDamaged(read func() error) error {
	const attempts = 20
	err := read()
	for i := 1; i < attempts && errors.Is(err, storage.ErrDamaged); i++ {
		err = read()
	}
	return err
}
