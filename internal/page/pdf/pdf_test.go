package pdf

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/dev/pdftest"
)

const paper = `BT /F1 20 Tf 0 1 -1 0 30 300 Tm (preprint 2101.00001) Tj ET
	BT /F1 1 Tf 17 0 0 17 72 720 Tm (On Wicks and) Tj 0 -1.2 Td (Their Trimming) Tj ET
	BT /F1 10 Tf 12 TL 72 650 Td (A wick draws oil up-) Tj T* (ward. See https://example.org/lamp-) Tj T* (oil for more.) Tj ET`

func TestRead(t *testing.T) {
	got, err := Read(pdftest.Page("/Title (On Wicks) /Author (A. Keeper) /CreationDate (D:20210304120000Z)", "BT /F1 10 Tf 72 720 Td (Oil rises.) Tj ET"))
	want := File{Title: "On Wicks", Author: "A. Keeper", Created: time.Date(2021, 3, 4, 0, 0, 0, 0, time.UTC), Pages: []string{"Oil rises."}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAPaperWithNoTitleOfItsOwn(t *testing.T) {
	for _, information := range []string{"", "/Title (Microsoft Word - draft3)", "/Title (wicks.dvi)"} {
		got, err := Read(pdftest.Page(information, paper))
		if err != nil || got.Title != "On Wicks and Their Trimming" || !strings.Contains(got.Pages[0], "oil upward. See https://example.org/lamp-oil for") {
			t.Errorf("%q gives %q, %v", information, got, err)
		}
	}
}

func TestLimitsAndDamage(t *testing.T) {
	slow := pdftest.Page("", strings.Repeat("BT /F1 1 Tf 9 9 Td (wick) Tj ET ", 200_000))
	if _, err := readWithin(slow, time.Millisecond); err == nil || !strings.Contains(err.Error(), "within the limit") {
		t.Errorf("past the time limit: %v", err)
	}
	// More of them than there are sandboxes, so that one that is not given back would show.
	for range 2 * maxSandboxes {
		if _, err := Read([]byte("%PDF-1.4\n1 0 obj")); err == nil || !strings.Contains(err.Error(), "not a readable PDF") {
			t.Errorf("a cut file: %v", err)
		}
	}
}

func TestJoinURLs(t *testing.T) {
	for page, joined := range map[string]bool{
		"see https://example.org/lamp_\noil and":     true,
		"see https:\n//example.org/":                 true,
		"https://example.\norg/lamps.":               true,
		"https://example.org/abs/\n2101.00001, 2021": true,
		"https://example.org/a/\nb/c/\nwick.html":    true,
		"https://example.org/a\n?b=c":                true,
		"https://example.org/.\nThe next sentence":   false,
		"https://example.org/\nand so on":            false,
		"https://example.org/\n2021. Next":           false,
		"https://example.org/a\nTCP/IP is":           false,
		"https://example.org/\nhttps://example.com/": false,
		"https://example.org/\n[12] A. Keeper":       false,
	} {
		want := page
		if joined {
			want = strings.ReplaceAll(page, "\n", "")
		}
		if got := JoinURLs(page); got != want {
			t.Errorf("JoinURLs(%q) = %q", page, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(pdftest.Page("/Title (wicks.dvi) /Author <FEFF0041> /CreationDate (D:20210304)", paper))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, _ := Read(data)
		for _, page := range append(file.Pages, file.Title, file.Author) {
			if strings.ContainsAny(JoinURLs(page), "\x00\x1b\r"+joints) {
				t.Errorf("control characters in %q", page)
			}
		}
	})
}
