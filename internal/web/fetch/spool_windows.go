package fetch

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createSpool returns a file that Windows deletes once it is closed, also by a kill.
func createSpool(dir string) (*os.File, error) {
	name := filepath.Join(cmp.Or(dir, os.TempDir()), "holdfast-spool-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
