package main

import (
	"strings"
	"testing"
)

func TestTheDemoShowsEachKindOfFinding(t *testing.T) {
	var out strings.Builder
	if err := archive(&out, "../../../"+posts, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"bolg.golang.org", "go.dev/notes/crawlers", "https://go.dev/doc/", "w3.org", "2 dead"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &out)
		}
	}
}
