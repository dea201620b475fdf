package crawl_test

import (
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/link"
)

func TestModulesAreKeptAndAPlaylistsVideoIsNamed(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{
			"/talk":       titled("Talk", `<script type=module>import "/js/app.js"</script><p>Some text.<video src=/talk.m3u8></video>`),
			"/js/app.js":  webtest.Content("application/javascript", `import {draw} from "./draw.js"; import("./later.js")`),
			"/js/draw.js": webtest.Content("text/javascript", `export * from "../lib"`),
			"/lib":        webtest.Content("text/javascript", "export let a"),
			"/talk.m3u8":  webtest.Content("application/vnd.apple.mpegurl", "#EXTM3U\n#EXTINF:4,\npart0.ts\n"),
		})
		for _, result := range l.archive("https://a.test/talk", "https://a.test/talk.m3u8").results {
			if !slices.Equal(result.Archive.MissingAssets, []link.URL{"https://a.test/talk.m3u8"}) || !slices.Contains(result.Warnings, link.WarnAssetsMissing) {
				l.Errorf("%s: %+v, %v", result.URL, result.Archive, result.Warnings)
			}
		}
		if got := l.stored("https://a.test/lib"); got != "export let a" {
			l.Errorf("the last module is %q", got)
		}
	})
}
