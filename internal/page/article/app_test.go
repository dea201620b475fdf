package article

import (
	"strings"
	"testing"
)

func TestWhatAnAppDrawsIsReadWhole(t *testing.T) {
	const row = `<div><h3><button aria-expanded="false"><span>GET</span> <div>Lists the tides of a harbour</div></button></h3></div>`
	for name, page := range map[string]string{
		"main is a list":  `<h1>Tides API</h1>` + tides + `<main>` + row + `</main>`,
		"main is a frame": `<main role="presentation"><aside><h1>Unwanted</h1></aside><p>Unwanted</p><article role="main"><h1>Tides API</h1>` + tides + row + `</article></main>`,
	} {
		a := mustExtract(t, "<title>Tides API</title>"+page+`<button aria-expanded="false">Unwanted menu of options</button>`)
		intro := mustExtract(t, tides).Text
		if !strings.Contains(a.Text, intro) || !strings.Contains(a.Text, "Lists the tides of a harbour") || strings.Contains(a.Text, "Unwanted") {
			t.Errorf("%s: the text is %q", name, a.Text)
		}
	}
}
