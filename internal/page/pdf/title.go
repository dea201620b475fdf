package pdf

import (
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// isTitle reports whether a declared title is more than what a word processor fills in.
func isTitle(declared string) bool {
	lower := strings.ToLower(declared)
	drafts := []string{".doc", ".docx", ".odt", ".rtf", ".dvi", ".tex", ".ps", ".pdf", ".indd", ".qxd", ".ppt", ".pptx"}
	return lower != "" && lower != "untitled" && !strings.HasPrefix(lower, "microsoft word - ") && !slices.Contains(drafts, path.Ext(lower))
}

// largestPrint returns the first run of the tallest characters near the start of a page, or "" if none stands out.
func (r reader) largestPrint(page references.FPDF_TEXTPAGE, length int) string {
	const (
		opening           = 1000 // characters
		shortest, longest = 4, 300
		tolerance         = 0.1
	)
	type run struct {
		from, to int
		size     float64
	}
	var best, current run
	for i := range min(length, opening) {
		size := r.printSize(page, i)
		switch {
		case size == 0:
			continue
		case math.Abs(size-current.size) > tolerance*size:
			current = run{from: i, size: size}
		}
		current.to = i + 1
		isLarger := current.size > best.size*(1+tolerance) && current.to-current.from >= shortest
		if isLarger || current.from == best.from && best.size > 0 {
			best = current
		}
	}
	if best.to-best.from > longest {
		return ""
	}
	title, _ := r.text(page, best.from, best.to-best.from)
	return oneLine(title)
}

// printSize returns the size of a character on the page. It is 0 for white space, and for one
// that is not upright, such as those of the stamp up the margin of a preprint.
func (r reader) printSize(page references.FPDF_TEXTPAGE, index int) float64 {
	const maxLean = 0.01
	char, charErr := r.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: page, Index: index})
	font, fontErr := r.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: page, Index: index})
	placed, matrixErr := r.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: page, Index: index})
	if charErr != nil || fontErr != nil || matrixErr != nil || char.Unicode <= ' ' || math.Abs(float64(placed.Matrix.B)) > maxLean {
		return 0
	}
	return math.Abs(font.FontSize * float64(placed.Matrix.D))
}

// parseDate reads the day of a date as in ISO 32000, 7.9.4, and returns zero if there is none.
func parseDate(text string) time.Time {
	const layout = "20060102"
	text = strings.TrimPrefix(text, "D:")
	day, _ := time.Parse(layout, text[:min(len(text), len(layout))])
	return day
}
