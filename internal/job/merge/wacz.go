package merge

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/holdfast/holdfast/cache/warc"
)

// maxPacking is how many times its packed size a WARC file within a WACZ file may be.
const maxPacking = 200

// warcsIn returns the members of a WACZ file that are WARC files. The caller must close the file.
func warcsIn(path string) (*zip.ReadCloser, []*zip.File, error) {
	packed, err := zip.OpenReader(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s is not a whole WACZ file: %w", path, err)
	}
	var members []*zip.File
	for _, member := range packed.File {
		name := strings.TrimSuffix(strings.ToLower(member.Name), ".gz")
		// A file that was unpacked and packed again may have gained a folder at the top.
		if strings.Contains("/"+name, "/archive/") && strings.HasSuffix(name, ".warc") && !strings.HasPrefix(name, "__macosx/") {
			members = append(members, member)
		}
	}
	if len(members) == 0 {
		packed.Close()
		return nil, nil, fmt.Errorf("%s is a ZIP file, but no WACZ file: it has no archive/*.warc.gz", path)
	}
	return packed, members, nil
}

// isZIP goes by a file's first bytes.
func isZIP(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var magic [4]byte
	f.ReadAt(magic[:], 0)
	return string(magic[:]) == "PK\x03\x04"
}

// extents returns where the records of a WARC or WACZ file lie. A member that
// is compressed as a whole is unpacked to a scratch file.
func (in *importer) extents(path string) ([]place, error) {
	if !isZIP(path) {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		return []place{{path, 0, info.Size()}}, nil
	}
	packed, members, err := warcsIn(path)
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	var places []place
	for _, member := range members {
		at := place{path: path}
		if member.Method == zip.Store {
			at.offset, err = member.DataOffset()
		} else {
			at.path, err = in.unpack(member)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, member.Name, err)
		}
		at.end = at.offset + int64(member.UncompressedSize64)
		places = append(places, at)
	}
	return places, nil
}

func (in *importer) unpack(member *zip.File) (path string, err error) {
	if member.UncompressedSize64/maxPacking > max(member.CompressedSize64, 1<<20) {
		return "", fmt.Errorf("it unpacks to more than the limit of %d times its size", maxPacking)
	}
	content, err := member.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	f, err := os.CreateTemp(in.store.SpoolDir(), warc.SpoolPrefix)
	if err != nil {
		return "", err
	}
	in.unpacked = append(in.unpacked, f.Name())
	_, err = io.Copy(f, content)
	return f.Name(), cmp.Or(err, f.Close())
}

func (in *importer) removeUnpacked() {
	for _, path := range in.unpacked {
		os.Remove(path)
	}
}
