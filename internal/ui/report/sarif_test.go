package report

import (
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/holdfast/holdfast/link"
)

// officialSchema takes the schema from go-sarif's source. The library does not
// export it, and validates only its own encoding of a report, not our bytes.
func officialSchema(t *testing.T) *gojsonschema.Schema {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	source := readText(t, filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	schema, err := gojsonschema.NewSchema(gojsonschema.NewStringLoader(source[strings.Index(source, "`")+1 : strings.LastIndex(source, "`")]))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSARIFPassesItsSchema(t *testing.T) {
	schema := officialSchema(t)
	faults := func(report string) []gojsonschema.ResultError {
		outcome, err := schema.Validate(gojsonschema.NewStringLoader(report))
		if err != nil {
			t.Fatal(err)
		}
		return outcome.Errors()
	}
	var odd []link.Result
	for _, text := range append([]string{"/srv/a b#1.md", "a:b.md", "https://example.org/100%"}, hostile...) {
		odd = append(odd, withText(text)...)
	}
	for name, results := range map[string][]link.Result{"empty": nil, "blog": blog(), "night": night(), "odd": odd} {
		if got := faults(render(t, SARIF, Options{Version: "1.0.0"}, results...)); len(got) > 0 {
			t.Errorf("%s: %v", name, got)
		}
	}
	if broken := strings.Replace(render(t, SARIF, Options{}, blog()...), `"error"`, `"fatal"`, 1); len(faults(broken)) == 0 {
		t.Error("the schema accepts a level that does not exist")
	}
}

func TestSARIFLocatesEveryResultByAPath(t *testing.T) {
	dead := link.Because(link.NotFound, "")
	for want, result := range map[string]link.Result{
		"a.test/a%20b": {URL: "https://a.test:8443/a%20b?c=d", Finding: dead},
		"blog.test/":   {URL: "https://a.test/", Finding: dead, Cited: []link.Citation{{File: "https://blog.test/", Line: 3}}},
		"posts/a.md":   {URL: "https://a.test/", Finding: dead, Cited: []link.Citation{{File: "posts/a.md", Line: 3}}},
		"command-line": {URL: "https://", Finding: link.Because(link.Malformed, "")},
	} {
		if got := render(t, SARIF, Options{}, result); !strings.Contains(got, `"uri": "`+want+`"`) {
			t.Errorf("no location %s in:\n%s", want, got)
		}
	}
}
