package format

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestListInParts(t *testing.T) {
	for name, row := range map[string]string{
		"a.txt": "é @/%d and @/b.\n\n", "a.jsonl": `{"u": "@/%d"}` + "\n", "a.csv": "@/%d,x;\"see\n@/a,b\n\"\n",
	} {
		var text strings.Builder
		for i := range 200 {
			fmt.Fprintf(&text, expand(row), i)
		}
		for i, save := range savings {
			data := []byte(save(text.String()))
			want, _ := links(name, data)
			var got []string
			docs := 0
			for doc, err := range ReadList(Named(name), bytes.NewReader(data), 301) {
				if err != nil {
					t.Fatal(err)
				}
				docs++
				for _, ref := range doc.Refs {
					got = append(got, fmt.Sprintf("%d:%s", ref.Line, ref.URL))
				}
			}
			if strings.Join(got, " ") != want || docs < 10 || !CanSplit(bytes.NewReader(data), 301) {
				t.Errorf("%s, saved in way %d, in %d parts:\n got %.200s\nwant %.200s", name, i, docs, got, want)
			}
		}
	}
	if CanSplit(strings.NewReader(strings.Repeat("x\n", 500)+"# holdfast-ignore-file"), 301) {
		t.Error("a comment on the whole file would reach one part")
	}
}

func FuzzList(f *testing.F) {
	f.Add(uint8(9), []byte(expand("@/a\r\n\"@/b\n\",@/c\r@/d")))
	f.Fuzz(func(t *testing.T, size uint8, data []byte) {
		for _, kind := range []Kind{Text, CSV, JSON} {
			last := 0
			for doc, err := range ReadList(kind, bytes.NewReader(data), int(size)+1) {
				if err != nil && strings.Contains(err.Error(), "the reader failed") {
					t.Fatal(err)
				} else if err != nil {
					break
				}
				for _, ref := range doc.Refs {
					if ref.Line < last || ref.Line > len(data) {
						t.Fatalf("%+v after line %d", ref, last)
					}
					last = ref.Line
				}
			}
		}
	})
}
