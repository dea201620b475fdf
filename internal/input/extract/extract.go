// Package extract finds the links in holdfast's inputs: files, folders,
// standard input, arguments and fetched pages. It settles those that need no
// request, and rewrites links in a file's bytes.
package extract

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/input/extract/site"
	"github.com/holdfast/holdfast/link"
)

// StdinName is the name under which standard input is cited.
const StdinName = "-"

// ErrBinary is wrapped by the error for a named input of no format that is read.
var ErrBinary = format.ErrBinary

// A Link is one occurrence of a link.
type Link struct {
	link.Mention
	// Finding is set if the link is settled without a request. Links may share one.
	Finding *link.Finding
	// Warning is a doubt that goes with Finding.
	Warning link.Warning
	// Target is where a relative link with a Finding leads: a path and any
	// fragment. Two links are the same if their URL and Target are.
	Target string
	// Written is URL before it was made absolute.
	Written string
	// Offset:End is its span in the file's decoded text.
	Offset, End int
	// NoRewrite says why [Rewrite] cannot replace the link, or is "" if it can.
	NoRewrite string
	// Broken says that it worked in [Options.Before], and is dead now.
	Broken bool
}

// A File is the links of one input, in order.
type File struct {
	Name  string
	Links []Link
	Date  time.Time // from the front matter; zero without one
	// More says that another piece of the input follows; see [Options.Piece].
	More bool
}

// Options configure [Inputs].
type Options struct {
	// Base is the address of each input folder, or of the folder of a named
	// file. With it, relative links are made absolute.
	Base link.URL
	// Root is a folder that is a built site. With it, Base is that folder's
	// address, and the links that lead there are looked up on disk.
	Root string
	// Sites, if set, is used in place of one made for Root and Base, so that it can be asked afterwards.
	Sites *site.Sites
	// Before, if set, tells the links that a change has broken.
	Before History
	// Resolves, if set, says whether a name under .test is served here. One that is not is a placeholder.
	Resolves func(host string) bool
	// ExcludePaths are patterns, as in .gitignore, for files that are not read.
	ExcludePaths []string
	Stdin        io.Reader
	// Fragments makes a missing fragment of a file on disk dead.
	Fragments bool
	// ListOnly leaves relative links unchecked, for callers that want no verdicts.
	ListOnly bool
	// Offline passes over the files in a folder that can only link to the web.
	Offline bool
	// Piece, if set, is the most links in a File. A longer input comes in pieces,
	// and a long list is never held whole.
	Piece int
	// SortPieces puts the links of each part of such an input in the order of their URLs.
	SortPieces bool
	// Done, if set, ends the reading when it is closed, even in the middle of an input.
	Done <-chan struct{}
	// Note, if set, is told of each symbolic link that a folder's walk does not follow.
	Note func(string)
}

// NewSites returns the sites that o describes, in the given files or else on disk.
func (o Options) NewSites(files site.Files) *site.Sites {
	return site.New(site.Options{Root: o.Root, Base: o.Base, Files: files})
}

// Inputs yields the links of files, folders, "-" and URLs, in the order
// given. A URL is a File with no name. An error names one input,
// and the others follow.
func Inputs(inputs []string, opts Options) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		type result struct {
			pieces iter.Seq2[File, error]
			note   string
		}
		// The queue's length bounds how many files are being read or are waiting.
		queue := make(chan chan result, 2*runtime.GOMAXPROCS(0))
		stop := make(chan struct{})
		defer close(stop)
		r := &reader{Options: opts}
		if r.Sites == nil {
			r.Sites = opts.NewSites(nil)
		}
		if r.Before != nil {
			r.earlier = opts.NewSites(r.Before)
		}
		go func() {
			defer close(queue)
			for src := range sources(inputs, opts.ExcludePaths) {
				done := make(chan result, 1)
				select {
				case queue <- done:
				case <-stop:
					return
				}
				go func() { done <- result{r.read(src), src.note} }()
			}
		}()
		for done := range queue {
			var got result
			select {
			case got = <-done:
			case <-opts.Done:
				return
			}
			if got.note != "" && opts.Note != nil {
				opts.Note(got.note)
			}
			for file, err := range got.pieces {
				if !yield(file, err) {
					return
				}
			}
		}
	}
}

func only(file File, err error) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) { yield(file, err) }
}

func passedOver(func(File, error) bool) {}

// A reader reads the inputs of one run. It is safe for concurrent use.
type reader struct {
	Options
	earlier   *site.Sites // as they were in Before
	testHosts sync.Map
}

func (r *reader) read(src source) iter.Seq2[File, error] {
	if src.note != "" || r.Offline && src.found && !r.mayLinkToFiles(src.path) {
		return passedOver
	}
	if src.url != "" {
		return only(File{Links: []Link{{Mention: link.Mention{URL: src.url}, Written: src.url, NoRewrite: "it is not in a file"}}}, nil)
	}
	if kind, isLong := r.isLongList(src); isLong {
		return r.readList(src, kind)
	}
	doc, err := r.parse(src)
	if errors.Is(err, ErrBinary) && src.found {
		return passedOver
	} else if err != nil {
		return only(failed(src, err))
	}
	page := r.Sites.Page(src.path, src.input, doc)
	if src.found && isMinified(src.path) && !page.IsBuilt() {
		return passedOver
	}
	page.Visit()
	withoutWikilinks(doc, page.HasWikilinks)
	return r.pieces(src, doc, page)
}

// failed names the input in an error.
func failed(src source, err error) (File, error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	name := link.Redact(src.path)
	if name == StdinName {
		name = "standard input"
	}
	return File{Name: src.path}, fmt.Errorf("%s: %w", name, err)
}

// mayLinkToFiles goes by a file's name, so that the file need not be opened.
func (r *reader) mayLinkToFiles(name string) bool {
	switch kind := format.Named(name); kind {
	case format.PDF, format.Office:
		return false
	case format.Text, format.CSV, format.JSON, format.YAML:
		return r.Root != "" && r.Base != ""
	}
	return true
}

func (r *reader) parse(src source) (*format.Doc, error) {
	switch {
	case src.err != nil:
		return nil, src.err
	case src.path != StdinName:
		kind, data, err := load(src.path)
		if err != nil {
			return nil, err
		}
		if src.found && isBundle(src.path, data) {
			return nil, ErrBinary
		}
		return format.Read(kind, "", data)
	case r.Stdin == nil:
		return nil, errors.New("not available")
	}
	_, data, err := readAll("", r.Stdin, 0)
	if err != nil {
		return nil, err
	}
	return format.Read(format.Guess(data), "", data)
}

func load(path string) (format.Kind, []byte, error) {
	// Without O_NONBLOCK, opening a FIFO that nobody writes to would wait for ever.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return 0, nil, err
	}
	return readAll(filepath.Base(path), f, info.Size())
}

// readAll reads no more of a binary or oversized input than it takes to tell.
// It unpacks gzip, unless the name shows that some other kind of file is inside.
func readAll(name string, r io.Reader, size int64) (format.Kind, []byte, error) {
	var buf bytes.Buffer
	buf.Grow(format.HeadSize + bytes.MinRead)
	if _, err := buf.ReadFrom(io.LimitReader(r, format.HeadSize)); err != nil {
		return 0, nil, err
	}
	inner := strings.TrimSuffix(strings.ToLower(name), ".gz")
	if bytes.HasPrefix(buf.Bytes(), []byte{0x1f, 0x8b}) && size >= 0 && (name == "" || format.Named(inner) != format.Binary) {
		unpacked, err := gzip.NewReader(io.MultiReader(&buf, r))
		if err != nil {
			return 0, nil, err
		}
		return readAll(inner, unpacked, unpackedSize)
	}
	kind := format.Detect(name, buf.Bytes())
	if kind == format.Binary {
		return 0, nil, ErrBinary
	}
	if size <= format.MaxSize {
		buf.Grow(max(0, int(size)-buf.Len()) + bytes.MinRead)
		if _, err := buf.ReadFrom(io.LimitReader(r, int64(format.MaxSize+1-buf.Len()))); err != nil {
			return 0, nil, err
		}
	}
	if max(size, int64(buf.Len())) > format.MaxSize {
		return 0, nil, format.TooLarge(format.MaxSize)
	}
	return kind, buf.Bytes(), nil
}

// unpackedSize stands for the size of what came out of gzip, which is not unpacked again.
const unpackedSize = -1

// Parse returns the links in the content of a file, as they are written.
func Parse(name string, content io.Reader) (File, error) {
	kind, data, err := readAll(filepath.Base(name), content, 0)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	doc, err := format.Read(kind, "", data)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return newFile(name, doc, func(*Link, format.Ref) {}), nil
}

// An Edit puts the URL To in place of a link.
type Edit struct {
	Link Link
	To   string
}

// Rewrite returns the bytes of the named file with the edits made. Each new URL
// is escaped for its place, and no other byte changes. It fails if a link is no
// longer where it was found.
func Rewrite(name string, original []byte, edits []Edit) ([]byte, error) {
	changes := make([]format.Edit, len(edits))
	for i, edit := range edits {
		if edit.Link.NoRewrite != "" {
			return nil, fmt.Errorf("rewrite %s: line %d: %s", name, edit.Link.Line, edit.Link.NoRewrite)
		}
		changes[i] = format.Edit{Offset: edit.Link.Offset, From: edit.Link.Written, To: edit.To}
	}
	rewritten, err := format.Rewrite(format.Detect(filepath.Base(name), original), original, changes)
	if err != nil {
		return nil, fmt.Errorf("rewrite %s: %w", name, err)
	}
	return rewritten, nil
}
