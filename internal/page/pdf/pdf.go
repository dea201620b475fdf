// Package pdf reads the text and the title of a PDF.
//
// The work is done by PDFium, the reader in Chrome, compiled to WebAssembly. Each file gets
// a sandbox of its own, with bounded memory and time, and no access to files or the network.
package pdf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// The limits on one file.
const (
	MaxSize   = 256 << 20
	MaxTime   = 60 * time.Second
	maxMemory = 512 << 20
	maxText   = 16 << 20
)

// A File is what a PDF says.
type File struct {
	// Title is the one that the file declares or, failing that, the largest print on its first page.
	Title, Author string
	Created       time.Time
	// Pages has the text of each page, line by line. A scanned page has none.
	Pages []string
}

// Is reports whether a body that begins with head is a PDF, whatever type it was served as.
func Is(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(head[:min(len(head), 1024)], "\ufeff \t\r\n"), []byte("%PDF-"))
}

// Read reads a whole file. It is safe for concurrent use.
func Read(data []byte) (File, error) { return readWithin(data, MaxTime) }

func readWithin(data []byte, limit time.Duration) (File, error) {
	if len(data) > MaxSize {
		return File{}, fmt.Errorf("larger than the limit of %d MiB for a PDF", MaxSize>>20)
	}
	sandbox, err := newSandbox()
	if err != nil {
		return File{}, fmt.Errorf("start the PDF reader: %w", err)
	}
	destroy := sync.OnceFunc(func() { sandbox.Kill() })
	defer destroy()
	timer := time.AfterFunc(limit, destroy)
	file, err := read(sandbox, data)
	switch {
	case !timer.Stop():
		return File{}, fmt.Errorf("not read within the limit of %v for a PDF", limit)
	case errors.Is(err, pdfiumerrors.ErrPassword):
		return File{}, errors.New("the PDF needs a password")
	case err != nil:
		return File{}, fmt.Errorf("not a readable PDF: %w", firstLine(err))
	}
	return file, nil
}

// A reader is an open document.
type reader struct {
	pdfium.Pdfium
	document references.FPDF_DOCUMENT
}

func read(sandbox pdfium.Pdfium, data []byte) (File, error) {
	opened, err := sandbox.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return File{}, err
	}
	r := reader{sandbox, opened.Document}
	count, err := r.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.document})
	if err != nil {
		return File{}, err
	}
	file := File{Title: r.property("Title"), Author: r.property("Author"), Created: parseDate(r.property("CreationDate"))}
	size := 0
	for i := range count.PageCount {
		err := r.withPage(i, func(page references.FPDF_TEXTPAGE, length int) error {
			if size += length; size > maxText {
				return fmt.Errorf("more text than the limit of %d Mi characters", maxText>>20)
			}
			if i == 0 && !isTitle(file.Title) {
				file.Title = r.largestPrint(page, length)
			}
			text, err := r.text(page, 0, length)
			file.Pages = append(file.Pages, text)
			return err
		})
		// A viewer, too, shows the other pages.
		if err != nil && !errors.Is(err, pdfiumerrors.ErrPage) {
			return File{}, fmt.Errorf("page %d: %w", i+1, err)
		}
	}
	return file, nil
}

// withPage calls use with a page's text and the number of its characters.
func (r reader) withPage(index int, use func(references.FPDF_TEXTPAGE, int) error) error {
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: r.document, Index: index}}
	loaded, err := r.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return err
	}
	length, err := r.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return err
	}
	useErr := use(loaded.TextPage, length.Count)
	_, closeErr := r.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return cmp.Or(useErr, closeErr)
}

func (r reader) text(page references.FPDF_TEXTPAGE, from, count int) (string, error) {
	if count <= 0 {
		return "", nil
	}
	got, err := r.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: page, StartIndex: from, Count: count})
	if err != nil {
		return "", err
	}
	return tidy(got.Text), nil
}

// property returns an entry of the document's information dictionary, or "".
func (r reader) property(name string) string {
	got, err := r.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: r.document, Tag: name})
	if err != nil {
		return ""
	}
	return oneLine(tidy(got.Value))
}
