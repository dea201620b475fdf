package warc

import (
	"strings"
	"testing"
)

func TestPostQuery(t *testing.T) {
	for _, test := range []struct{ contentType, body, want string }{
		{"application/json; charset=utf-8", `{"query": "{ a * b~ }", "v": {"id": [1, 2.5, true], "no": null, "empty": "", "id": "é"}}`,
			"query=%7B+a+*+b%7E+%7D&id=1&id.2_=2.5&id.3_=true&no=null&id.4_=%C3%A9"},
		{"text/plain", `{"a": "b"}`, "a=b"},
		{"text/plain", `words`, ""},
		{"application/x-www-form-urlencoded", "a=1&b=%20", "a=1&b=%20"},
		{"application/x-protobuf", "\x00\x01", "__wb_post_data=AAE="},
	} {
		if got := PostQuery(test.contentType, []byte(test.body)); got != test.want {
			t.Errorf("PostQuery(%q, %q) = %q, want %q", test.contentType, test.body, got, test.want)
		}
	}
}

func FuzzPostQuery(f *testing.F) {
	f.Add([]byte(`{"a": [1, {"b": null}], "a": "c d"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if query := PostQuery("application/json", body); strings.ContainsAny(query, " \r\n#\"") {
			t.Errorf("%q is no query", query)
		}
	})
}
