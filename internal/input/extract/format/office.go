package format

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

// officeParts are those that hold what a reader sees, and their hyperlinks.
var officeParts = memo.Regexp(`^(word/(_rels/)?(document|footnotes|endnotes|header|footer)|xl/(sharedStrings|worksheets/)|ppt/slides/).*\.(xml|rels)$`)

// office reads docx, xlsx and pptx: hyperlinks, and URLs in text and formulas.
func (s *scan) office(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("not a valid Office file: %w", err)
	}
	var parts []*zip.File
	var size uint64 // archive/zip holds each part to the size that it declares
	for _, part := range archive.File {
		if officeParts().MatchString(part.Name) {
			if size += min(part.UncompressedSize64, MaxSize+1); size > MaxSize {
				return fmt.Errorf("unpacked, it is %w", TooLarge(MaxSize))
			}
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return ErrBinary
	}
	// A link's address is in a part's relationships, and its fragment in the part.
	slices.SortStableFunc(parts, func(a, b *zip.File) int { return strings.Compare(path.Ext(b.Name), path.Ext(a.Name)) })
	fragments := map[relationship][]string{}
	for _, part := range parts {
		if err := s.officePart(part, fragments); err != nil {
			return fmt.Errorf("not a valid Office file: %w", err)
		}
	}
	s.dropRepeats()
	return nil
}

// A relationship is a part's name for an address.
type relationship struct{ part, id string }

var (
	// cellEscape is how a spreadsheet writes a control character, such as a line break in a cell.
	cellEscape = memo.Regexp(`_x00[01][[:xdigit:]]_`)
	// fieldFragment is the switch that gives a HYPERLINK field its fragment.
	fieldFragment = memo.Regexp(`(HYPERLINK\s+"[^"#]+)"\s+\\l\s+"`)
)

func (s *scan) officePart(part *zip.File, fragments map[relationship][]string) error {
	owner := strings.TrimSuffix(strings.Replace(part.Name, "_rels/", "", 1), ".rels")
	r, err := part.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	var text []byte // of a paragraph or a cell, which editors split into runs anywhere
	flush := func() {
		s.officeText(string(text))
		text = text[:0]
	}
	var element string
	inLink := false
	for d := newXMLDecoder(r); ; {
		token, err := d.RawToken()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch element = token.Name.Local; element {
			case "Relationship":
				if target := attribute(token, "Target"); strings.HasSuffix(attribute(token, "Type"), "/hyperlink") && strings.Contains(target, ":") {
					used := fragments[relationship{owner, attribute(token, "Id")}]
					if len(used) == 0 || strings.Contains(target, "#") {
						used = []string{""}
					}
					for _, fragment := range used {
						s.add(strings.TrimSuffix(target+"#"+fragment, "#"), 0, 0, derived)
					}
					delete(fragments, relationship{owner, attribute(token, "Id")})
				}
			case "fldSimple":
				s.officeText(attribute(token, "instr"))
				inLink = true
			case "hyperlink":
				if key := (relationship{owner, attribute(token, "id")}); key.id != "" {
					fragments[key] = append(fragments[key], attribute(token, "anchor")+attribute(token, "location"))
				}
				inLink = true
			case "hlinkClick": // on a slide, a property of a run or a shape
				inLink = true
			case "fldChar":
				inLink = attribute(token, "fldCharType") == "separate" && bytes.Contains(text, []byte("HYPERLINK"))
				flush()
			}
		case xml.EndElement:
			switch element = ""; token.Name.Local {
			case "hyperlink", "fldSimple", "p", "si", "c", "f":
				inLink = false
				flush()
			case "r", "cNvPr":
				inLink = inLink && !strings.HasPrefix(part.Name, "ppt/")
			case "tab", "br", "cr":
				flush()
			}
		case xml.CharData:
			// A hyperlink's text may be a shortened URL, and a formula that joins strings has only parts of one.
			if element == "t" && !inLink || element == "instrText" || element == "v" || element == "f" && !bytes.Contains(token, []byte(`"&`)) {
				text = append(text, token...)
			}
		}
	}
}

func (s *scan) officeText(text string) {
	if strings.Contains(text, "_x00") {
		text = cellEscape().ReplaceAllString(text, " ")
	}
	if strings.Contains(text, `\l`) {
		text = fieldFragment().ReplaceAllString(text, "$1#")
	}
	s.unplaced(text, span{})
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// dropRepeats keeps each link once, since without lines its places look alike.
func (s *scan) dropRepeats() {
	seen := map[string]bool{}
	distinct := s.Refs[:0]
	for _, ref := range s.Refs {
		if !seen[ref.URL] {
			seen[ref.URL], distinct = true, append(distinct, ref)
		}
	}
	s.Refs = distinct
}
