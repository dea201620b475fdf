package link

import (
	"strings"
	"testing"
)

func TestPage(t *testing.T) {
	const site = "https://example.org/"
	for fragment, want := range map[string][2]URL{
		"": {}, "#part": {}, "#/": {}, "#!/": {},
		"#/guide":          {"#/guide", "#/guide"},
		"#!guide#part":     {"#!guide#part", "#!guide"},
		"#/guide?id=setup": {"#/guide?id=setup", "#/guide"},
		"#/?id=setup":      {"#/?id=setup", ""},
		"#/item?id=12":     {"#/item?id=12", "#/item?id=12"},
	} {
		ref, _ := Parse(site + fragment)
		page, whole := ref.Page(), ref.WithoutSection().Page()
		if u, _ := page.CutRoute(); page != site+want[0] || whole != site+want[1] || u != site {
			t.Errorf("%q: the page is %s, or without its section %s, at %s", fragment, page, whole, u)
		}
	}
}

func FuzzRoute(f *testing.F) {
	f.Add("!/guide?id=setup#part")
	f.Fuzz(func(t *testing.T, fragment string) {
		const site = "https://example.org/"
		ref, err := Parse(site + "#" + fragment)
		if err != nil {
			return
		}
		for _, page := range []URL{ref.Page(), ref.WithoutSection().Page()} {
			u, route := page.CutRoute()
			if u != site || (Ref{URL: u, Fragment: route}).Page() != page || strings.ContainsAny(string(page), "\x00\r\n") {
				t.Errorf("the page %q is taken apart into %q and %q", page, u, route)
			}
		}
	})
}
