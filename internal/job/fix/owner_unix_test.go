//go:build unix

package fix

import (
	"os"
	"syscall"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

func TestOwnerIsKept(t *testing.T) {
	inLab(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/old": moved("/new"), "/new": webtest.Article("Tides")})
		l.write("p.md", "https://a.test/old")
		if err := os.Chown("p.md", 1234, 5678); err != nil {
			l.Skip("this user cannot give a file away")
		}
		l.fix(true, "p.md")
		l.expect("p.md", "https://a.test/new")
		var stat syscall.Stat_t
		if l.must(syscall.Stat("p.md", &stat)); stat.Uid != 1234 || stat.Gid != 5678 {
			t.Errorf("the owner is %d:%d", stat.Uid, stat.Gid)
		}
	})
}
