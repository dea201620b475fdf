//go:build !windows

package scratch

import "os"

func createNameless(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		os.Remove(path)
	}
	return file, err
}
