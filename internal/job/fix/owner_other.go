//go:build !unix

package fix

import (
	"io/fs"
	"os"
)

// keepOwner does nothing where a new file takes its folder's access rules.
func keepOwner(*os.File, fs.FileInfo) {}
