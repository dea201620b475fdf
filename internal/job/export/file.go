package export

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// An output is a file on its way to a path, where it appears whole or not at all.
type output struct {
	*bufio.Writer
	path string
	file *os.File
	sum  hash.Hash
	size counter
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func (x *exporter) newOutput(path string) (*output, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("write %s: it is there, and is no ordinary file", path)
	}
	mode := fs.FileMode(0o666)
	if x.Filter.IncludePrivate {
		mode = 0o600
	}
	file, err := x.drafts.Create("draft"+filepath.Ext(path), mode)
	o := &output{path: path, file: file, sum: sha256.New()}
	o.Writer = bufio.NewWriterSize(io.MultiWriter(file, o.sum, &o.size), 256<<10)
	return o, err
}

// describe returns what has been written. An error is left for [publish] to find.
func (o *output) describe() File {
	o.Flush()
	return File{Name: filepath.Base(o.path), Bytes: int64(o.size), SHA256: hex.EncodeToString(o.sum.Sum(nil))}
}

// publish puts the outputs in place, once all of them are on disk.
func publish(outputs ...*output) error {
	for _, o := range outputs {
		if err := cmp.Or(o.Flush(), o.file.Sync(), o.file.Close()); err != nil {
			return fmt.Errorf("write %s: %w", o.path, err)
		}
	}
	for _, o := range outputs {
		if err := os.Rename(o.file.Name(), o.path); err != nil {
			return err
		}
	}
	return nil
}
