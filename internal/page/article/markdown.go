package article

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
)

// maxCells limits the grids of an article's tables, which spans and ragged rows
// can make far larger than their markup. Past it, cells become plain text.
const maxCells = 1 << 20

var (
	// inText keeps plain text from opening a tag, a link or a picture.
	inText = strings.NewReplacer(`\`, `\\`, "<", `\<`, "[", `\[`)
	// inFormula does so where the dollar signs are not understood, in ways that TeX reads the same.
	inFormula = strings.NewReplacer("<", `\lt `, "](", "] (", "`", `\lq `)
)

// Markdown returns the article's body as Markdown, without the title. An
// article with no HTML gives its text.
func (a Article) Markdown() (string, error) {
	if a.HTML == "" {
		return inText.Replace(a.Text), nil
	}
	doc, err := goquery.NewDocumentFromReader(strings.NewReader(a.HTML))
	if err != nil {
		return "", fmt.Errorf("convert to Markdown: %w", err)
	}
	keepCodeInert(doc)
	plugins := []converter.Plugin{base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin()}
	if gridSize(doc) <= maxCells {
		plugins = append(plugins, table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve)))
	}
	convert := converter.NewConverter(converter.WithPlugins(plugins...))
	convert.Register.RendererFor("math", converter.TagTypeInline, renderFormula, converter.PriorityEarly)
	for _, name := range []string{"sup", "sub"} {
		convert.Register.RendererFor(name, converter.TagTypeInline, renderInTags, converter.PriorityEarly)
	}
	for _, name := range []string{"dl", "dt", "dd", "figure", "figcaption", "details", "summary", "aside", "section"} {
		convert.Register.TagType(name, converter.TagTypeBlock, converter.PriorityEarly)
	}
	markdown, err := convert.ConvertNode(doc.Nodes[0])
	if err != nil {
		return "", fmt.Errorf("convert to Markdown: %w", err)
	}
	return string(markdown), nil
}

// keepCodeInert removes what would end a piece of code early, and so make markup of the rest.
func keepCodeInert(doc *goquery.Document) {
	doc.Find("code[class*='`'], code[class*='<']").RemoveAttr("class")
	for _, code := range doc.Find("td, th").Find("code, kbd, samp, tt, var, pre").EachIter() {
		if strings.Contains(code.Text(), "|") {
			code.ReplaceWithNodes(textNode(code.Text()))
		}
	}
}

func renderFormula(_ converter.Context, w converter.Writer, math *html.Node) converter.RenderStatus {
	w.WriteString(inFormula.Replace(formula(math)))
	return converter.RenderSuccess
}

// renderInTags keeps an element for which Markdown has no syntax.
func renderInTags(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	w.WriteString("<" + n.Data + ">")
	ctx.RenderChildNodes(ctx, w, n)
	w.WriteString("</" + n.Data + ">")
	return converter.RenderSuccess
}

// gridSize returns a bound on the cells of all tables, once they are filled out to rectangles.
func gridSize(doc *goquery.Document) (cells float64) {
	for _, t := range doc.Find("table").EachIter() {
		var height, width, carried float64
		for i, row := range t.Children().ChildrenFiltered("tr").EachIter() {
			var columns float64
			for _, cell := range row.Children().EachIter() {
				across, down := span(cell, "colspan"), span(cell, "rowspan")
				if columns += across; down > 1 {
					carried += across
				}
				height = max(height, float64(i)+down)
			}
			width = max(width, columns)
		}
		cells += height * (width + carried)
	}
	return cells
}

func span(cell *goquery.Selection, attribute string) float64 {
	n, _ := strconv.Atoi(cell.AttrOr(attribute, ""))
	return float64(max(n, 1))
}
