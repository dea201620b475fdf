package arxiv_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/arxiv"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

const abs = "https://arxiv.org/abs/"

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, arxiv.New(), map[string]link.URL{
		"http://www.arxiv.org/pdf/2401.00001v2.pdf": abs + "2401.00001v2",
		"https://arxiv.org/html/0704.0001/":         abs + "0704.0001",
		abs + "math.GT/0309136":                     abs + "math/0309136",
		abs + "2413.00001":                          "",
		abs + "2401.00001,2401.00002":               "",
		"https://arxiv.org/list/cs.PL/recent":       "",
	})
}

func TestOnlyAPDFIsKeptBesideItsRecord(t *testing.T) {
	for url, want := range map[string]bool{"https://arxiv.org/pdf/2401.00001v2": true, abs + "2401.00001v2": false} {
		if target, _ := st.Match(arxiv.New(), url); target.KeepFile != want {
			t.Errorf("%s: %+v", url, target)
		}
	}
}

func feed(entries string) string {
	return `<feed xmlns="http://www.w3.org/2005/Atom">` + entries + `</feed>`
}

// papers has two versions of all but 2401.00013, and refuses a list with an unknown archive.
func papers() *st.Web {
	return &st.Web{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.FormValue("id_list"), "nope/") {
			st.Reply(400, feed(`<entry><id>https://arxiv.org/api/errors#id</id><title>Error</title></entry>`))(w, r)
			return
		}
		var entries string
		most, _ := strconv.Atoi(r.FormValue("max_results"))
		for i, asked := range strings.Split(r.FormValue("id_list"), ",") {
			if id, version, _ := strings.Cut(asked, "v"); id != "2401.00013" && i < most {
				entries = fmt.Sprintf("<entry><id>http://arxiv.org/abs/%sv%s</id><title>Draft %[2]s</title></entry>", id, cmp.Or(version, "2")) + entries
			}
		}
		fmt.Fprint(w, feed(entries))
	})}
}

func TestBatch(t *testing.T) {
	want := st.Reasons{abs + "2401.00001v1": link.OK, abs + "2401.00001v3": link.NeverIssued}
	for i := range 90 {
		want[fmt.Sprintf("%s2401.%05d", abs, i)] = link.OK
	}
	want[abs+"2401.00013"] = link.NeverIssued
	web := papers()
	st.Expect(t, arxiv.New(), web, want)
	st.ExpectRequests(t, web, "", 1)

	want[abs+"nope/0101001"] = link.APIUnclear
	st.Expect(t, arxiv.New(), web, want)
}

const control = "<entry><id>http://arxiv.org/abs/1706.03762v7</id></entry>"

func TestStrangeFeedsProveNothing(t *testing.T) {
	for _, entries := range []string{"", "<totalResults>0</totalResults>", control + "<totalResults>2</totalResults>", control + "<entry><id>urn:x</id></entry>"} {
		st.Expect(t, arxiv.New(), st.Always(200, feed(entries)), st.Reasons{abs + "2401.00001": link.APIUnclear})
	}
}

func TestArchiveKeepsTheCitedVersion(t *testing.T) {
	answers := st.Archive(arxiv.New(), papers(), abs+"2401.00001v1", abs+"2401.00001")
	st.ExpectDocument(t, answers[0], "Draft 1")
	st.ExpectDocument(t, answers[1], "Draft 2")
}

func TestSamples(t *testing.T) {
	for name, want := range map[string]st.Reasons{
		"alive":             {abs + "1605.08386": link.OK},
		"alive-old-id":      {abs + "quant-ph/0201082v1": link.OK},
		"batch-one-missing": {abs + "0808.05394": link.NeverIssued, abs + "1707.08567": link.OK},
		"gone":              {abs + "0808.05394": link.NeverIssued},
	} {
		withControl := strings.Replace(st.Sample(t, "arxiv/"+name+".xml"), "</feed>", control+"</feed>", 1)
		st.Expect(t, arxiv.New(), st.Always(200, withControl), want)
	}
	st.Expect(t, arxiv.New(), st.Always(400, st.Sample(t, "arxiv/bad-id-400.xml")), st.Reasons{abs + "1605.08386": link.APIUnclear})
	old := st.Always(200, st.Sample(t, "arxiv/alive-old-id.xml"))
	st.ExpectDocument(t, st.Archive(arxiv.New(), old, abs+"quant-ph/0201082")[0], "Stephen Blaha", "32 pages", "cs.PL")
}
