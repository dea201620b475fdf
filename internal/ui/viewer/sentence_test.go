package viewer

import (
	"strings"
	"testing"
)

const tides = "https://a.test/tides"

var sentenceTests = map[string]string{
	"One. See [the *tables*](https://a.test/tides \"Tides\") and [more](b.md)\nfor the times. Two.": "See «the *tables*» and more for the times.",
	"<nav>Home</nav><p>As <b>the</b> <a class=x href='https://a.test/tides'>tables</a> say.</p>Two": "As the «tables» say.",
	"Not https://a.test/tides-2 but https://a.test/tides. Two.":                                     "Not https://a.test/tides-2 but «https://a.test/tides».",
	"[t]: https://a.test/tides\n\nOne. Read [the tables][T] first.":                                 "Read «the tables» first.",
	".. _tide tables: https://a.test/tides\n\nRead the `tide tables`_ first.":                       "Read the «tide tables» first.",
	"Read `the tables <https://a.test/tides>`_ first.":                                              "Read «the tables» first.",
	"- Mend [it]({{ site.url }}/tides)\n- Another":                                                  "Mend «it»",
	"A new line.\r\n\r\nIt has [moved down](https://a.test/tides).\r\n":                             "It has «moved down».",
	"潮。[表](https://a.test/tides)を見る。次。":                                                             "«表»を見る。",
	"- https://a.test/tides": "«»",
	"The link is gone.":      "«»",
}

func TestSentences(t *testing.T) {
	for text, want := range sentenceTests {
		s := source(strings.Split(text, "\n")).around(tides, 1)
		if got := s.Before + "«" + s.Link + "»" + s.After; got != want {
			t.Errorf("in %q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzSentences(f *testing.F) {
	for text := range sentenceTests {
		f.Add(text, tides)
	}
	f.Fuzz(func(t *testing.T, text, cited string) {
		s := source(strings.Split(text, "\n")).around(cited, 1)
		if n := len(s.Before + s.Link + s.After); n > 4*sentenceSide {
			t.Errorf("the sentence has %d bytes", n)
		}
	})
}
