package link

import "testing"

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
