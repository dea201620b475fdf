package declared_test

import (
	"cmp"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/declared"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

const table = `
url = "https://bugs.example/{project}/files/{path...}?rev={rev}"
api = "https://api.example/v1/{project}/{path}?at={rev}"
alive = [200, 401]
delay = "2s"
per_minute = 10
`

func declare(t testing.TB, trusted bool) sources.Source {
	spec := declared.Spec{Name: "bugs", Trusted: trusted}
	if err := toml.Unmarshal([]byte(table), &spec); err != nil {
		t.Fatal(err)
	}
	source, err := declared.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

const page = "https://bugs.example/p/files/a/b?rev=1"

func TestExamplesMustFitTheURL(t *testing.T) {
	spec := declared.Spec{Name: "bugs", URL: "https://bugs.example/{id}", API: "https://api.example/{id}", ExampleAlive: "https://bugs.example/1"}
	if source, err := declared.New(spec); err != nil || len(source.(sources.Exemplifier).Examples()) != 1 {
		t.Errorf("one example: %v", err)
	}
	for _, spec.ExampleDead = range []string{"https://other.example/1", "1"} {
		if _, err := declared.New(spec); err == nil {
			t.Errorf("%s is taken for an example", spec.ExampleDead)
		}
	}
}

func TestVerdicts(t *testing.T) {
	st.ExpectKeys(t, declare(t, true), map[string]link.URL{
		"http://www.bugs.example/p/files/a/b?utm=x&rev=1#top": page,
		"https://bugs.example/p/files/a":                      "",
		"https://bugs.example/p/files/a?rev=..":               "",
		"https://bugs.example:8443/p/files/a?rev=1":           "",
	})
	for status, want := range map[int]link.Reason{200: link.OK, 401: link.OK, 410: link.NotFound, 403: link.Forbidden, 503: link.APIDown} {
		st.Expect(t, declare(t, true), st.Always(status, ""), st.Reasons{page: want})
	}
	web := st.Always(200, `{"b": 1, "a": 2}`)
	st.ExpectDocument(t, st.Archive(declare(t, true), web, page)[0], `{"a":2,"b":1}`)
	st.ExpectRequests(t, web, "https://api.example/v1/p/a/b?at=1", 1)

	login := http.NewServeMux()
	login.Handle("api.example/", http.RedirectHandler("https://login.example/", http.StatusFound))
	login.Handle("login.example/", st.Reply(200, "Sign in"))
	st.Expect(t, declare(t, true), &st.Web{Handler: login}, st.Reasons{page: link.APIUnclear})
}

func TestOnlyTrustLiftsRobots(t *testing.T) {
	if apis := declare(t, true).Info().APIs; len(apis) != 1 || apis[0].Prefix != "https://api.example/v1/" || apis[0].Delay != 2*time.Second {
		t.Errorf("trusted: %+v", apis)
	}
	if err := toml.NewDecoder(strings.NewReader("trusted = true")).DisallowUnknownFields().Decode(&declared.Spec{}); err == nil {
		t.Error("a file can declare itself trusted")
	}
	synctest.Test(t, func(t *testing.T) {
		source, start := declare(t, false), time.Now()
		st.Check(source, st.Always(200, ""), page, page+"2", page+"3")
		if took := time.Since(start); took != 12*time.Second || source.Info().APIs != nil {
			t.Errorf("untrusted: 3 requests in %v, APIs %v", took, source.Info().APIs)
		}
		time.Sleep(time.Minute)
		st.Expect(t, source, st.Failing(link.Disallowed), st.Reasons{page: st.Declined})
	})
}

func TestBadSpecs(t *testing.T) {
	for want, spec := range map[string]declared.Spec{
		"lowercase word":      {Name: "web"},
		"url: it must start":  {URL: "bugs.example/{id}"},
		"api: it must start":  {API: "https://{id}.example/"},
		"no {part} or pass":   {API: "https://api.example{id}"},
		"or password":         {API: "https://me:pw@api.example/{id}"},
		"brace":               {URL: "https://bugs.example/{id"},
		"twice":               {URL: "https://bugs.example/{id}/{id}"},
		"whole value":         {URL: "https://bugs.example/?q=n{id}"},
		"has no {other}":      {API: "https://api.example/{other}"},
		"uses no part":        {API: "https://api.example/"},
		"both alive and dead": {Alive: []int{200}, Dead: []int{200}},
		"status 503":          {Dead: []int{503}},
		"status 429":          {Dead: []int{429}},
		"delay":               {Delay: "5"},
		"in_flight":           {InFlight: -1},
	} {
		spec.Name = cmp.Or(spec.Name, "bugs")
		spec.URL, spec.API = cmp.Or(spec.URL, "https://bugs.example/{id}"), cmp.Or(spec.API, "https://api.example/{id}")
		if _, err := declared.New(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzPartsStayText(f *testing.F) {
	for _, seed := range []string{"a%2F..%2F..%2Fadmin", "%3Fx=1%23", "@other.example", "%2e%2e%2f", "a%26b=c"} {
		f.Add(seed)
	}
	source := declare(f, true)
	f.Fuzz(func(t *testing.T, text string) {
		web := st.Always(200, "")
		st.Check(source, web, "https://bugs.example/"+text+"/files/"+text+"?rev="+text)
		for _, req := range web.Requests("") {
			ref, err := link.Parse(req.URL)
			if err == nil && (!strings.HasPrefix(string(ref.URL), "https://api.example/v1/") || len(ref.URL.Query()) != 1 || ref.Fragment != "") {
				t.Errorf("asked for %s", ref.URL)
			}
		}
	})
}

func FuzzNew(f *testing.F) {
	f.Add("https://a.example/{x...}/y?z={z}", "https://b.example/{x}?{z}", "https://a.example/1/2/y?z=3")
	f.Add("https://a.example/{x}?z=%7Epart%7E", "https://b.example/{x}", "https://a.example/1?z=2")
	f.Fuzz(func(t *testing.T, pattern, api, cited string) {
		source, err := declared.New(declared.Spec{Name: "a", URL: pattern, API: api, Trusted: true})
		if err != nil {
			return
		}
		if target, ok := st.Match(source, cited); ok {
			if again, _ := source.Match(link.Ref{URL: target.Key}); again != target {
				t.Errorf("the key %s has the key %s", target.Key, again.Key)
			}
		}
	})
}
