package format

import (
	"bytes"
	"path"
	"strings"
)

// A Kind is a file format.
type Kind uint8

const (
	Binary Kind = iota
	Text
	Markdown
	IndentedMarkdown // an indented block is not code: MDX, and what is piped in
	HTML
	CSS
	XML
	RST
	AsciiDoc
	LaTeX
	BibTeX
	Notebook
	CSV
	JSON
	YAML
	PDF
	Office
)

var readers = [...]struct {
	limit  int
	text   func(*scan)
	binary func(*scan, []byte) error
}{
	Binary:           {limit: MaxSize, binary: func(*scan, []byte) error { return ErrBinary }},
	Text:             {limit: MaxSize, text: (*scan).plainText},
	Markdown:         {limit: MaxMarkupSize, text: (*scan).markdown},
	IndentedMarkdown: {limit: MaxMarkupSize, text: (*scan).markdown},
	HTML:             {limit: MaxMarkupSize, text: (*scan).html},
	CSS:              {limit: MaxMarkupSize, text: (*scan).css},
	XML:              {limit: MaxSize, text: (*scan).xml},
	RST:              {limit: MaxMarkupSize, text: (*scan).rst},
	AsciiDoc:         {limit: MaxMarkupSize, text: (*scan).asciiDoc},
	LaTeX:            {limit: MaxMarkupSize, text: (*scan).latex},
	BibTeX:           {limit: MaxSize, text: (*scan).latex},
	Notebook:         {limit: MaxSize, text: (*scan).notebook},
	CSV:              {limit: MaxSize, text: (*scan).csv},
	JSON:             {limit: MaxSize, text: (*scan).json},
	YAML:             {limit: MaxSize, text: func(s *scan) { s.yaml(0, len(s.text)) }},
	PDF:              {limit: MaxSize, binary: (*scan).pdf},
	Office:           {limit: MaxSize, binary: (*scan).office},
}

// IsMarkdown reports whether k is a dialect of Markdown.
func (k Kind) IsMarkdown() bool { return k == Markdown || k == IndentedMarkdown }

// IsProse reports whether k is a format in which people write for readers.
// Only in those is code left out, and only those does fix edit in a folder.
func (k Kind) IsProse() bool {
	switch k {
	case Markdown, IndentedMarkdown, HTML, RST, AsciiDoc, LaTeX, BibTeX, Notebook:
		return true
	}
	return false
}

// Named returns the kind that a file's name states, or Binary if it states none.
func Named(name string) Kind {
	name = strings.ToLower(name)
	switch path.Ext(name) {
	case ".txt":
		if strings.HasSuffix(name, ".rst.txt") { // Sphinx publishes its sources so
			return RST
		}
		return Text
	case ".md", ".markdown", ".mdown", ".mkd", ".qmd", ".rmd":
		return Markdown
	case ".mdx":
		return IndentedMarkdown
	case ".html", ".htm", ".xhtml":
		return HTML
	case ".css":
		return CSS
	case ".xml", ".rss", ".atom", ".opml", ".svg":
		return XML
	case ".rst", ".rest":
		return RST
	case ".adoc", ".asciidoc":
		return AsciiDoc
	case ".tex", ".ltx":
		return LaTeX
	case ".bib":
		return BibTeX
	case ".ipynb":
		return Notebook
	case ".csv", ".tsv":
		return CSV
	case ".json", ".jsonl", ".ndjson":
		return JSON
	case ".yaml", ".yml", ".toml", ".cff":
		return YAML
	case ".pdf":
		return PDF
	case ".docx", ".xlsx", ".pptx":
		return Office
	}
	return Binary
}

// HeadSize is how much of a file [Detect] looks at.
const HeadSize = 8 << 10

// Detect returns the kind of a file, from its name and its first bytes.
func Detect(name string, data []byte) Kind {
	data = data[:min(len(data), HeadSize)]
	named, head := Named(name), string(decode(Text, "", data))
	isText := readers[named].text != nil
	switch {
	case strings.HasPrefix(head, "%PDF-"), named == PDF && strings.Contains(head, "%PDF-"):
		return PDF
	case strings.HasPrefix(head, "PK\x03\x04") && (named == Office || name == ""):
		return Office
	case strings.Contains(head, "\x00") && (!isText || strings.Count(head, "\x00") > len(head)/32): // exports have strays
		return Binary
	case isText:
		return named
	}
	head = strings.ToLower(strings.TrimSpace(head))
	switch {
	case hasAnyPrefix(head, "<!doctype html", "<!doctype netscape", "<html", "<head", "<base"),
		strings.HasPrefix(head, "<?xml") && strings.Contains(head, "<html"):
		return HTML
	case hasAnyPrefix(head, "<?xml", "<rss", "<feed", "<rdf", "<opml", "<urlset", "<sitemapindex"):
		return XML
	case !hasAnyPrefix(head, "{", "[") || !strings.HasPrefix(strings.TrimLeft(head, "[{ \t\r\n"), `"`):
		return Text
	case strings.Contains(head, `"cell_type"`):
		return Notebook
	}
	return JSON
}

// Guess returns the kind of data that has no name. Text counts as Markdown or
// as a table only if it shows signs of being one.
func Guess(data []byte) Kind {
	kind := Detect("", data)
	if kind != Text || len(data) > MaxMarkupSize {
		return kind
	}
	switch text := string(decode(Text, "", data)); {
	case containsAny(text, "](", "]: ", "`", "~~~", "<!--", "href=", "HREF=", "src="):
		return IndentedMarkdown
	case hasHeader(text):
		return CSV
	}
	return Text
}

const utf8BOM = "\ufeff"

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

func hasBOM(data []byte) bool { return isUTF16(data) || bytes.HasPrefix(data, []byte(utf8BOM)) }
