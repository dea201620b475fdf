package site

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// A generator is the conventions of one program that builds sites. They say
// where to look for a file, and stop short of how it routes requests.
type generator struct {
	// config names the files, any one of which marks the top of its sources. If
	// they have a common name, one of beside must be there too.
	config, beside []string
	// build is its command, which writes to output.
	build, output string

	// content are the folders of its pages, unless the setting contentKey names another.
	content    []string
	contentKey string
	// static are the folders that it copies to the site's root. A star stands for any one name.
	static []string
	// aliases are the starts of a path that stand for a folder.
	aliases map[string]string
	// addressKey is the setting for the site's address.
	addressKey string

	layout layout
	// lowerCase says that it puts addresses in lower case, and readmeIsIndex that a README stands for its folder.
	lowerCase, readmeIsIndex bool
	// closed says that it makes no page without a source, so a missing one is dead.
	closed bool
	// plugins are words in its configuration that show that the build writes source files.
	plugins []string
	// ownSlugs says that it makes anchors from headings otherwise than GitHub does.
	ownSlugs bool
	// globalAnchors says that a fragment may name an anchor of any page.
	globalAnchors bool
	// wiki says that double brackets are always links.
	wiki bool

	// adjust applies the settings that change any of the above.
	adjust func(*source)
}

// A layout is where the page made from a/b.md is served.
type layout uint8

const (
	unknownLayout layout = iota
	asFolders            // a/b/
	asFiles              // a/b.html, and a/b
)

func named(stem string, extensions ...string) (names []string) {
	for _, ext := range extensions {
		names = append(names, stem+"."+ext)
	}
	return names
}

func script(stem string) []string { return named(stem, "js", "mjs", "cjs", "ts", "mts") }

var hugoConfig = named("hugo", "toml", "yaml", "yml", "json")

// generators are tried in order.
var generators = []generator{
	{config: []string{"zola.toml", "config.toml"}, beside: []string{"templates", "sass"}, build: "zola build", output: "public",
		content: []string{"content"}, static: []string{"static", "themes/*/static"}, aliases: map[string]string{"@/": "content"},
		addressKey: "base_url", layout: asFolders, ownSlugs: true},
	{config: slices.Concat(hugoConfig, named("config", "toml", "yaml", "yml", "json"), []string{"config/_default"}),
		beside: append(hugoConfig, "content", "archetypes"), build: "hugo", output: "public",
		content: []string{"content"}, contentKey: "contentdir", static: []string{"static", "assets", "themes/*/static", "themes/*/assets"},
		aliases: map[string]string{"@/": "content"}, addressKey: "baseurl", layout: asFolders, lowerCase: true, adjust: adjustHugo},
	{config: named("mkdocs", "yml", "yaml"), build: "mkdocs build", output: "site",
		content: []string{"docs"}, contentKey: "docs_dir", static: []string{"overrides"}, addressKey: "site_url", layout: asFolders, readmeIsIndex: true,
		plugins: []string{"gen-files", "api-autonav", "monorepo", "multirepo", "gallery"}, ownSlugs: true, adjust: adjustMkDocs},
	{config: []string{"book.toml"}, build: "mdbook build", output: "book",
		content: []string{"src"}, contentKey: "book.src", static: []string{"theme"}, addressKey: "output.html.site-url",
		layout: asFiles, readmeIsIndex: true, closed: true, adjust: adjustMdBook},
	{config: []string{"conf.py"}, beside: []string{"index.rst", "index.md", "contents.rst", "index.txt", "_static", "_templates"},
		build: "sphinx-build . _build/html", output: "_build/html", content: []string{"."}, layout: asFiles,
		plugins: []string{"autosummary", "sphinx_gallery", "apidoc", "autoapi", "exhale"}, ownSlugs: true, globalAnchors: true},
	{config: []string{"_toc.yml"}, beside: []string{"_config.yml"}, build: "jupyter-book build .", output: "_build/html",
		content: []string{"."}, layout: asFiles, ownSlugs: true, globalAnchors: true},
	{config: []string{"_config.yml"}, beside: []string{"scaffolds", "source/_posts"}, build: "hexo generate", output: "public",
		content: []string{"source"}, static: []string{"themes/*/source"}, addressKey: "url", layout: asFiles, ownSlugs: true},
	{config: named("_config", "yml", "yaml", "toml"), build: "jekyll build", output: "_site",
		content: []string{"."}, contentKey: "source", addressKey: "baseurl", layout: asFiles, adjust: adjustJekyll},
	{config: script("docusaurus.config"), build: "npm run build", output: "build",
		content: []string{"docs", "blog", "src/pages", "versioned_docs/*", "i18n"}, static: []string{"static"},
		aliases: map[string]string{"@site/": "."}, layout: asFiles, readmeIsIndex: true, adjust: adjustDocusaurus},
	{config: append(script(".vitepress/config"), ".vitepress"), build: "vitepress build", output: ".vitepress/dist",
		content: []string{"."}, contentKey: "srcdir", static: []string{"public", "*/public"}, layout: asFiles, ownSlugs: true},
	{config: []string{".vuepress"}, build: "vuepress build", output: ".vuepress/dist",
		content: []string{"."}, static: []string{".vuepress/public"}, layout: asFiles, readmeIsIndex: true, ownSlugs: true},
	{config: script("astro.config"), build: "astro build", output: "dist",
		content: []string{"src/pages", "src/content/docs", "src"}, static: []string{"public", "."},
		aliases: map[string]string{"~/": "src", "@/": "src"}},
	{config: named("_quarto", "yml", "yaml"), build: "quarto render", output: "_site",
		content: []string{"."}, layout: asFiles, ownSlugs: true, globalAnchors: true},
	{config: []string{"antora.yml"}, content: []string{"modules"}},
	{config: script("quartz.config"), build: "npx quartz build", output: "public", content: []string{"content"}, layout: asFiles, wiki: true, ownSlugs: true},
	{config: []string{".obsidian", ".foam", "dendron.yml"}, content: []string{"."}, wiki: true, ownSlugs: true},
	{config: []string{"pelicanconf.py"}, build: "pelican content", output: "output",
		content: []string{"content"}, aliases: map[string]string{"{static}/": "content", "{filename}/": "content"}, ownSlugs: true},
	{config: append(script("eleventy.config"), ".eleventy.js"), build: "npx @11ty/eleventy", output: "_site",
		content: []string{"."}, static: []string{"*", "src/*"}, ownSlugs: true},
	{config: slices.Concat(script("gatsby-config"), script("next.config"), script("nuxt.config"), script("svelte.config"), []string{"docs.json", "mint.json", "docfx.json"}),
		content: []string{"."}, static: []string{"static", "public"}, ownSlugs: true},
}

func adjustHugo(s *source) {
	if s.settings.first("uglyurls") == "true" {
		s.layout = asFiles
	}
	home := cmp.Or(s.settings.first("defaultcontentlanguage"), "en")
	var languages []mount
	for _, key := range slices.Sorted(maps.Keys(s.settings)) {
		parts := strings.Split(key, ".")
		switch last := parts[len(parts)-1]; {
		case parts[0] == "languages" && len(parts) == 3 && last == "contentdir":
			language := mount{s.root.find(s.settings.first(key)), "/" + parts[1] + "/"}
			if parts[1] == home && s.settings.first("defaultcontentlanguageinsubdir") != "true" {
				language.route = "/"
			}
			languages = append(languages, language)
		case parts[0] == "permalinks", parts[0] == "uglyurls" && len(parts) > 1:
			s.rerouted[last] = true
		}
		// Hugo's own hook for links is on by default where there are several languages.
		isHook := strings.HasPrefix(key, "markup.goldmark.renderhooks.link.") && slices.Contains([]string{"true", "always", "fallback"}, s.settings.first(key))
		s.linksAreRefs = s.linksAreRefs || isHook || parts[0] == "languages"
	}
	if len(languages) > 0 {
		s.pages = append(languages, mount{s.root.find("content"), ""})
	}
	for _, folder := range slices.Concat(s.settings["staticdir"], s.settings["module.mounts.source"]) {
		s.copied = append(s.copied, s.folders(folder)...)
	}
}

func adjustMkDocs(s *source) {
	if s.settings.first("use_directory_urls") == "false" {
		s.layout = asFiles
	}
	s.copied = append(s.copied, s.folders(cmp.Or(s.settings.first("theme.custom_dir"), "overrides"))...)
	s.wiki = s.mentions("wikilinks", "roamlinks", "ezlinks", "obsidian")
}

func adjustMdBook(s *source) {
	s.extra = []string{"/print.html", "/404.html", "/index.html", "/toc.html"}
	for key := range s.settings {
		if old, ok := strings.CutPrefix(key, "output.html.redirect."); ok {
			s.extra = append(s.extra, path.Join("/", old))
		}
	}
}

func adjustJekyll(s *source) {
	if style := s.settings.first("permalink"); style == "pretty" || strings.HasSuffix(style, "/") {
		s.layout = asFolders
	}
	// A collection is served under its name, unless its permalink says otherwise.
	for name, folder := range s.root.find(s.settings.first("collections_dir")).list() {
		collection, ok := strings.CutPrefix(name, "_")
		if !ok || collection == "posts" || s.settings.first("collections."+collection+".output") != "true" {
			continue
		}
		permalink := strings.ReplaceAll(s.settings.first("collections."+collection+".permalink"), ":collection", collection)
		if route, _, byPath := strings.Cut(cmp.Or(permalink, "/"+collection+"/:path"), ":path"); byPath && !strings.Contains(route, ":") {
			s.pages = slices.Insert(s.pages, 0, mount{folder, route})
			s.layouts[folder] = s.layout
			if strings.HasSuffix(permalink, "/") {
				s.layouts[folder] = asFolders
			}
		}
	}
}

func adjustDocusaurus(s *source) {
	for i := range s.pages {
		switch folder := &s.pages[i]; {
		case folder.node == s.root.find("docs") && !s.mentions("routeBasePath"):
			folder.route = "/docs/"
		case folder.node != s.root.find("src/pages"):
			folder.route = ""
		}
	}
	for _, folder := range s.folders(s.settings["path"]...) {
		if folder != s.root && !s.root.isUnder(folder) {
			s.pages = append(s.pages, mount{folder, ""})
		}
	}
	s.pages = append(s.pages, mount{s.root, ""})
}
