package article

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isFormulaWrapper reports whether n is what KaTeX, MathJax or MediaWiki puts around
// a formula. It holds MathML, beside a drawing that only their style sheets can show.
func isFormulaWrapper(n *html.Node) bool {
	if n.Data == "mjx-container" {
		return true
	}
	for class := range strings.FieldsSeq(attr(n, "class")) {
		switch class {
		case "katex", "katex-display", "MathJax", "MathJax_Display", "MathJax_CHTML", "MathJax_SVG", "mwe-math-element":
			return true
		}
	}
	return false
}

// unwrapFormula leaves only the MathML of a wrapper, and reports whether there was any.
func unwrapFormula(wrapper *html.Node) bool {
	math := find(wrapper, is(atom.Math))
	if math == nil {
		return false
	}
	if hasToken(wrapper, "class", "katex-display") || attr(wrapper, "display") == "true" {
		setAttr(math, "display", "block")
	}
	replace(wrapper, math)
	return true
}

// showTeX turns a script that holds TeX for MathJax into text, unless it has been drawn already.
func showTeX(script *html.Node) {
	if before := script.PrevSibling; before != nil && before.DataAtom == atom.Math {
		detach(script)
		return
	}
	replace(script, textNode(delimit(oneLine(rawText(script)), strings.Contains(attr(script, "type"), "display"))))
}

func delimit(tex string, display bool) string {
	if display {
		return "$$" + tex + "$$"
	}
	return "$" + tex + "$"
}

// formula returns a <math> element as TeX between dollar signs: its author's own if it carries that.
func formula(math *html.Node) string {
	source := attr(math, "alttext")
	if annotation := find(math, func(n *html.Node) bool { return attr(n, "encoding") == "application/x-tex" }); annotation != nil {
		source = rawText(annotation)
	}
	if strings.TrimSpace(source) == "" {
		source = tex(math)
	}
	return delimit(oneLine(source), attr(math, "display") == "block")
}

// tex converts presentation MathML.
func tex(n *html.Node) string {
	switch n.Data {
	case "annotation", "annotation-xml", "mphantom":
		return ""
	case "mi", "mn", "mo":
		token := strings.Trim(oneLine(rawText(n)), "\u2061\u2062\u2063\u2064") // the invisible operators
		if n.Data == "mi" && utf8.RuneCountInString(token) > 1 {
			return `\mathrm{` + token + "}"
		} else if set(" { } % # & $ _ ").has(token) {
			return `\` + token
		}
		return token
	case "mtext", "ms":
		return `\text{` + rawText(n) + "}"
	case "mspace":
		return " "
	}
	var parts []string
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			parts = append(parts, tex(child))
		} else if !isBlank(child) {
			parts = append(parts, child.Data)
		}
	}
	group := func(i int) string {
		if i >= len(parts) {
			return "{}"
		}
		return "{" + parts[i] + "}"
	}
	base := group(0)
	if len(parts) > 0 && !strings.ContainsAny(parts[0], "^_+-−/ ") {
		base = parts[0]
	}
	switch n.Data {
	case "mfrac":
		if attr(n, "linethickness") == "0" {
			return "{" + group(0) + `\atop` + group(1) + "}"
		}
		return `\frac` + group(0) + group(1)
	case "msqrt":
		return `\sqrt{` + strings.Join(parts, "") + "}"
	case "mroot":
		return `\sqrt[` + group(1) + "]" + group(0)
	case "msup":
		return base + "^" + group(1)
	case "msub", "munder":
		return base + "_" + group(1)
	case "msubsup", "munderover":
		return base + "_" + group(1) + "^" + group(2)
	case "mover":
		return `\overset` + group(1) + group(0)
	case "mfenced":
		return attrOr(n, "open", "(") + strings.Join(parts, attrOr(n, "separators", ",")) + attrOr(n, "close", ")")
	case "mtable":
		return `\begin{matrix}` + strings.Join(parts, ` \\ `) + `\end{matrix}`
	case "mtr", "mlabeledtr":
		return strings.Join(parts, " & ")
	}
	return strings.Join(parts, "")
}

func attrOr(n *html.Node, name, otherwise string) string {
	if hasAttr(n, name) {
		return attr(n, name)
	}
	return otherwise
}
