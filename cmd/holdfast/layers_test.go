package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/holdfast/holdfast/"

// layers lists the folders from the top down, as docs/architecture.md does. A
// package imports only from its own layer and those below.
var layers = []string{
	"internal/dev",
	"cmd",
	"internal/job",
	"internal/ui",
	"internal/input",
	"crawl",
	"crawl/internal",
	"internal/web",
	"sources",
	"cache",
	"internal/storage",
	"cache/warc",
	"internal/page",
	"internal/memo",
	"link",
}

// layerOf returns the place of the longest folder that holds a package, or -1.
func layerOf(pkg string) int {
	for {
		if i := slices.Index(layers, pkg); i >= 0 {
			return i
		}
		cut := strings.LastIndexByte(pkg, '/')
		if cut < 0 {
			return -1
		}
		pkg = pkg[:cut]
	}
}

func TestImportsPointDown(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], module)
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, module); ours && layerOf(imported) < layerOf(pkg) {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}
