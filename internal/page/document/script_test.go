package document

import (
	"strings"
	"testing"
)

var modules = map[string]string{
	`import a, {b as c} from "./a.js"; import * as d from '../d.js'` + "\nimport '/e.js'": "./a.js ../d.js /e.js",
	`export*from"./a.js";export{b}from"https://cdn.test/b";import{c}from"react"`:          "./a.js https://cdn.test/b",
	`// import "./a.js"` + "\n" + `let s = 'import "./b.js"', t = ` + "`from \"./c.js\"`": "",
	`let quote = /["']/, half = a / 2; import "./a.js"`:                                   "./a.js",
	`import("./a.js"); export const from = "./b.js"; export default "./c.js"`:             "",
}

func TestModuleImports(t *testing.T) {
	for text, want := range modules {
		var got []string
		for _, ref := range Read("application/javascript; charset=utf-8", []byte(text), Assets).Assets {
			got = append(got, text[ref.Offset:ref.End])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s imports %q, want %q", text, got, want)
		}
	}
}

func FuzzModuleImports(f *testing.F) {
	for text := range modules {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, ref := range Read("application/javascript", []byte(text), Assets).Assets {
			if written := text[ref.Offset:ref.End]; withoutBreaks.Replace(written) != ref.URL {
				t.Errorf("%q is said to be at %q", ref.URL, written)
			}
		}
	})
}
