package format

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// officeParts are those that hold what a reader sees, and their hyperlinks.
var officeParts = regexp.MustCompile(`^(word/(_rels/)?(document|footnotes|endnotes|header|footer)|xl/(sharedStrings|worksheets/)|ppt/slides/).*\.(xml|rels)$`)

// office reads docx, xlsx and pptx: hyperlinks, and URLs in text and formulas.
func (s *scan) office(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("not a valid Office file: %w", err)
	}
	var parts []*zip.File
	var size uint64 // archive/zip holds each part to the size that it declares
	for _, part := range archive.File {
		if officeParts.MatchString(part.Name) {
			if size += min(part.UncompressedSize64, MaxSize+1); size > MaxSize {
				return fmt.Errorf("unpacked, it is %w", TooLarge(MaxSize))
			}
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return ErrBinary
	}
	for _, part := range parts {
		if err := s.officePart(part); err != nil {
			return fmt.Errorf("not a valid Office file: %w", err)
		}
	}
	s.dropRepeats()
	return nil
}

func (s *scan) officePart(part *zip.File) error {
	r, err := part.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	var text []byte // of a paragraph or a cell, which editors split into runs anywhere
	flush := func() {
		s.unplaced(string(text), span{})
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
					s.add(target, 0, 0, derived)
				}
			case "fldSimple":
				s.unplaced(attribute(token, "instr"), span{})
				inLink = true
			case "hyperlink":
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
