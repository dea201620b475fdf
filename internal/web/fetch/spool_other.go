//go:build !windows

package fetch

import "os"

// createSpool returns a file without a name, which not even a kill leaves behind.
func createSpool(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, "holdfast-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
