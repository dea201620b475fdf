package extract

import (
	"cmp"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/input/extract/site"
)

// listPart is how many bytes of a long list are in hand at once.
const listPart = 8 << 20

// isLongList reports whether a file is to be read in parts, and its kind.
func (r *reader) isLongList(src source) (format.Kind, bool) {
	kind := format.Named(src.path)
	if r.Piece == 0 || src.err != nil || src.path == StdinName || kind != format.Binary && !kind.IsList() {
		return 0, false
	}
	info, err := os.Stat(src.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= listPart || info.Size() > format.MaxSize {
		return 0, false
	}
	f, err := os.Open(src.path)
	if err != nil {
		return 0, false
	}
	defer f.Close()
	head := make([]byte, format.HeadSize)
	_, err = f.ReadAt(head, 0)
	kind = format.Detect(filepath.Base(src.path), head)
	return kind, err == nil && kind.IsList() && !isBundle(src.path, head) && format.CanSplit(f, listPart)
}

// readList yields the links of a long list without holding it whole.
func (r *reader) readList(src source, kind format.Kind) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		f, err := os.Open(src.path)
		if err != nil {
			yield(failed(src, err))
			return
		}
		defer f.Close()
		for doc, err := range format.ReadList(kind, io.LimitReader(f, format.MaxSize), listPart) {
			if err != nil {
				yield(failed(src, err))
				return
			}
			for file := range r.pieces(src, doc, r.Sites.Page(src.path, src.input, doc)) {
				file.More = true
				if !yield(file, nil) {
					return
				}
			}
		}
		yield(File{Name: src.path}, nil)
	}
}

// pieces yields the links of a document in Files of at most [Options.Piece]. The work for one is done at once.
func (r *reader) pieces(src source, doc *format.Doc, page *site.Page) iter.Seq2[File, error] {
	resolve := r.resolver(src, doc, page)
	take := func(doc *format.Doc) File {
		file := newFile(src.path, doc, resolve)
		for i := 0; src.protected && i < len(file.Links); i++ {
			l := &file.Links[i]
			l.NoRewrite = cmp.Or(l.NoRewrite, "its file is not prose, and is changed only if it is named")
		}
		return file
	}
	if r.Piece == 0 || len(doc.Refs) <= r.Piece {
		return only(take(doc), nil)
	}
	if r.SortPieces {
		slices.SortFunc(doc.Refs, func(a, b format.Ref) int { return cmp.Or(strings.Compare(a.URL, b.URL), a.Offset-b.Offset) })
	}
	return func(yield func(File, error) bool) {
		for piece, rest := *doc, doc.Refs; len(rest) > 0; {
			n := min(len(rest), r.Piece)
			piece.Refs, rest = rest[:n], rest[n:]
			file := take(&piece)
			file.More = len(rest) > 0
			if !yield(file, nil) {
				return
			}
		}
	}
}
