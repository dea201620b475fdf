package main

import (
	"os"
	"strings"
	"testing"
)

func TestTheREADMEShowsWhatTheDemoPrints(t *testing.T) {
	store := t.TempDir()
	t.Chdir("../../..")
	var out strings.Builder
	if err := archive(&out, posts, store); err != nil {
		t.Fatal(err)
	}
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, shown, _ := strings.Cut(string(readme), "```text\n")
	shown, _, _ = strings.Cut(shown, "```")
	if shown == "" || !strings.HasPrefix(out.String(), shown) || !strings.Contains(out.String(), "2 dead") {
		t.Errorf("the README shows:\n%s\nThe demo prints:\n%s", shown, &out)
	}
}
