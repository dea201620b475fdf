package site

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/link"
)

// TestSites reads each archive in testdata. Its comment has a line for each
// link, in the order of the files: the reason, then the link. Other lines give
// an "input", a "root" or a "base", or want an "orphan" or a "command".
func TestSites(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := txtar.Write(archive, "."); err != nil {
				t.Fatal(err)
			}
			opts, input := Options{}, "."
			var want []string
			for line := range strings.Lines(string(archive.Comment)) {
				switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word {
				case "", "#":
				case "input":
					input = rest
				case "root":
					opts.Root = rest
				case "base":
					opts.Base = link.URL(rest)
				default:
					want = append(want, word+" "+rest)
				}
			}
			if diff := cmp.Diff(want, followAll(t, New(opts), archive, input)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func followAll(t *testing.T, sites *Sites, archive *txtar.Archive, input string) (got []string) {
	for _, file := range archive.Files {
		kind := format.Named(file.Name)
		if !kind.IsProse() && kind != format.CSS {
			continue
		}
		doc, err := format.Read(kind, "", file.Data)
		if err != nil {
			t.Fatal(err)
		}
		page := sites.Page(file.Name, input, doc)
		page.Visit()
		for _, ref := range doc.Refs {
			var lead Lead
			switch {
			case ref.Role == format.Wiki && !page.HasWikilinks():
				continue
			case strings.HasPrefix(ref.URL, "https://"):
				lead = page.FollowAbsolute(ref.URL)
			default:
				lead = page.Follow(ref)
			}
			if lead.Web != "" {
				got = append(got, "web "+lead.Web)
			} else {
				got = append(got, string(lead.Reason)+" "+ref.URL)
			}
		}
	}
	for _, orphan := range sites.Orphans() {
		got = append(got, "orphan "+orphan)
	}
	if command := sites.BuildCommand(); command != "" {
		got = append(got, "command "+command)
	}
	return got
}

func TestRedirectsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{"/a /b 302\n", "\ufeff# moved\r\n\r\n  /a/\t/b   302!\r\n", "/x /y\r/a /b 302", "/a id=:id /b 302", "/:any /b 302 Country=nz"} {
		rules := parseRedirects(format.ToText([]byte(text)))
		if rule, to := rules.match("/a", false); rule == nil || to != "/b" || rule.status != 302 {
			t.Errorf("%q: got %+v, %q", text, rule, to)
		}
	}
}

func TestCommandIsQuoted(t *testing.T) {
	if got, want := shellWord("-a b'$(c)"), `'./-a b'\''$(c)'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzRedirects(f *testing.F) {
	f.Add("/a/* /b/:splat 301!\n/:x/:y q=:q /:y 200 Role=r", "/a/b")
	f.Fuzz(func(t *testing.T, text, path string) {
		rules := parseRedirects(text)
		if rule, _ := rules.match(path, true); rule != nil && !rule.forced {
			t.Errorf("%+v hides a file", rule)
		}
		rules.match(path, false)
	})
}

// A flat is a disk with one folder.
type flat map[string]string

func (f flat) List(folder string) (map[string]fs.FileMode, error) {
	types := map[string]fs.FileMode{}
	for name := range f {
		if filepath.Base(folder) == "site" {
			types[name] = 0
		}
	}
	return types, nil
}

func (f flat) Read(file string) ([]byte, error) { return []byte(f[filepath.Base(file)]), nil }

func FuzzFollow(f *testing.F) {
	f.Add(uint8(1), "baseURL = '/a/'\n[permalinks]\nx = '/:y'", `[a]({{< ref "p#b" >}}) [[p|q]] ![c](../c.png) <a href="/a/p/">`)
	f.Add(uint8(7), "collections: {a: {output: true}}", "---\npermalink: /x\n---\n{% link p.md %} [a]({{ '/x' | relative_url }})")
	f.Fuzz(func(t *testing.T, which uint8, config, text string) {
		files := flat{"p.md": text, "index.html": text, "_redirects": config}
		if int(which) < len(generators) {
			files[generators[which].config[0]] = config
		}
		for _, kind := range []format.Kind{format.Markdown, format.HTML, format.RST, format.AsciiDoc} {
			doc, err := format.Read(kind, "", []byte(text))
			if err != nil {
				continue
			}
			page := New(Options{Files: files}).Page("site/p.md", "site", doc)
			for _, ref := range doc.Refs {
				if lead := page.Follow(ref); lead.Reason == "" && lead.Web == "" {
					t.Errorf("%q leads nowhere", ref.URL)
				}
			}
		}
	})
}
