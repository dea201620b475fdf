package format

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// TestRewriteAltersOnlyLinks builds files from lines that each have a link, and
// replaces some. The result must be the file that is built from the new links.
func TestRewriteAltersOnlyLinks(t *testing.T) {
	lines := map[Kind][]string{
		Text:     {"§", "é (§), 😀", "“§”."},
		Markdown: {"[é](§ \"t\")\n", "[r]: §\n", "<§>\n", "😀 **§**. ´@/old´\n", "<a href='§'>x</a>\n", "§\n\n    @/old\n"},
		HTML:     {"é<a href=\"§\">@/old</a>", "<img src=§>"},
		RST:      {"´é <§>´_\n", ".. _t: §\n"},
		AsciiDoc: {"§[é]", "é §."},
		LaTeX:    {"é \\url{§} % @/old", "\\href{§}{é}"},
		BibTeX:   {"url = {§}, doi = {10.1/x},"},
		CSV:      {"é;§;1", "2;\"§\";3"},
		JSON:     {`{"\u00e9": "§"}`, `["é\n§."]`},
		YAML:     {"é: § # @/old", "- '§'", `a: "§"`},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for kind := range Office {
		for range 100 * min(1, len(lines[kind])) {
			var before, after strings.Builder
			var replacements []string
			for range 1 + random.IntN(6) {
				line := lines[kind][random.IntN(len(lines[kind]))] + "\n"
				to := []string{"@/old", "@/n", "@/a/much/longer/path_(1)?q=1"}[random.IntN(3)]
				before.WriteString(strings.Replace(line, "§", "@/old", 1))
				after.WriteString(strings.Replace(line, "§", to, 1))
				replacements = append(replacements, expand(to))
			}
			latin1 := strings.NewReplacer("é", "\xe9", "😀", "", "“", "\x93", "”", "\x94").Replace
			save := append(savings[:len(savings):len(savings)], latin1)[random.IntN(len(savings)+1)]
			data, want := []byte(save(expand(before.String()))), save(expand(after.String()))
			doc, err := Read(kind, "", data)
			if err != nil {
				t.Fatal(err)
			}
			var edits []Edit
			for _, ref := range doc.Refs {
				if ref.Rewritable() {
					edits = append(edits, Edit{ref.Offset, ref.URL, replacements[len(edits)]})
				}
			}
			if got, err := Rewrite(kind, data, edits); err != nil || string(got) != want {
				t.Fatalf("kind %d: %v\nfrom %q\n got %q\nwant %q", kind, err, data, got, want)
			}
		}
	}
}

// TestRewriteAnyURL relies on Rewrite's reading its result back.
func TestRewriteAnyURL(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := append(strings.Split(`a_()[]{}'"<>&#%,;|\*~$^!?.: é`, ""), "&amp;", "%20")
	for _, s := range samples {
		data := []byte(expand(s.text))
		kind := Detect(s.name, data)
		doc, _ := Read(kind, "", data)
		for _, ref := range doc.Refs {
			for i := 0; i < 30 && ref.Rewritable() && isWeb(ref.URL); i++ {
				to := "https://b.test/x"
				for range random.IntN(5) {
					to += pieces[random.IntN(len(pieces))]
				}
				if _, err := Rewrite(kind, data, []Edit{{ref.Offset, ref.URL, to}}); err != nil {
					t.Errorf("%s: %s to %s: %v", s.name, ref.URL, to, err)
					break
				}
			}
		}
	}
}

func TestRewriteEscapes(t *testing.T) {
	for _, c := range []struct {
		kind           Kind
		text, to, want string
	}{
		{Markdown, "[a](@/old)", "@/a)b c", "[a](@/a%29b%20c)"},
		{HTML, "<a href='@/old'>", "@/?a&b'", "<a href='@/?a&amp;b&#39;'>"},
		{JSON, `"https:\/\/a.test\/old"`, "@/a", `"https:\/\/a.test\/a"`},
		{CSV, "1,@/old,2", "@/a,b", `1,"@/a,b",2`},
		{LaTeX, `\href{@/old}{a}`, "@/a%20b#c", `\href{@/a\%20b\#c}{a}`},
		{YAML, "a: '@/old'", "@/it's", "a: '@/it''s'"},
		{Text, "See @/old.", "@/Inc.", "See @/Inc%2E."},
	} {
		data := []byte(expand(c.text))
		doc, _ := Read(c.kind, "", data)
		got, err := Rewrite(c.kind, data, []Edit{{doc.Refs[0].Offset, doc.Refs[0].URL, expand(c.to)}})
		if err != nil || string(got) != expand(c.want) {
			t.Errorf("%s: got %s, %v, want %s", c.text, got, err, c.want)
		}
	}
}
