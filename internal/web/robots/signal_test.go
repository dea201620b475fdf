package robots

import "testing"

var signals = map[string]bool{
	"User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /":                  true,
	"\ufeffcontent-signal: AI-Train = No # reserved":                                    true,
	"User-agent: other\r\n\r\nUser-agent: Holdfast\r\nContent-Signal: ai-train=no":      true,
	"User-agent: *\nUser-agent: other\nContent-Signal: ai-train=no":                     true,
	"User-agent: *\nAllow: /\nUser-agent: other\nContent-Signal: ai-train=no":           false,
	"User-agent: *\nContent-Signal: ai-input=no, ai-train=yes":                          false,
	"User-agent: *\nContent-Signal: /shop/ ai-train=no":                                 false,
	"User-agent: *\nContent-Signal: ai-train=no\nContent-Signal: /blog/ ai-train=yes":   false,
	"User-agent: *\nContent-Signal: /blog/ ai-train=no\nContent-Signal: / ai-train=yes": true,
}

func TestTraining(t *testing.T) {
	for body, want := range signals {
		if got := ParseTraining([]byte(body), "holdfast").Refuses("/blog/tides"); got != want {
			t.Errorf("%q refuses: %v", body, got)
		}
	}
}

func FuzzParseTraining(f *testing.F) {
	for body := range signals {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if !ParseTraining(append([]byte("Content-Signal: /\x00\x01\x02 ai-train=no\n"), body...), "holdfast").Refuses("/\x00\x01\x02") {
			t.Error("a later line undid a refusal")
		}
	})
}
