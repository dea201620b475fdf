// Package wacz exports a store as a WACZ 1.1.1 file, which replay tools open.
//
// Replay tools know nothing of verdicts, and show whichever record of a URL is
// nearest in time. So of a page that has a good capture, only the good ones go in.
package wacz

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"hash"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
)

const (
	archivePath  = "archive/data.warc.gz"
	indexPath    = "indexes/index.cdxj"
	pagesPath    = "pages/pages.jsonl"
	manifestPath = "datapackage.json"
	digestPath   = "datapackage-digest.json"
)

// A Summary counts what a WACZ file holds, and what was left out.
type Summary struct {
	// Pages counts each version of a page, and Records the responses, revisits and resources.
	Pages, Records int
	// Private and Damaged count the records that were left out for being so.
	Private, Damaged int
	// Drifted counts the links whose later versions are not in the list of pages, since they differ from the cited one.
	Drifted int
}

// Write writes the captures that filter picks to w, with their redirects and
// assets. Bodies are streamed, and what grows with the store is kept in space.
// Damage that the store did not know of ends it with [storage.ErrDamaged].
func Write(ctx context.Context, w io.Writer, pages saved.Pages, filter saved.Filter, software string, space *scratch.Space) (Summary, error) {
	chosen, err := choose(ctx, pages, filter, space)
	if err != nil {
		return Summary{}, err
	}
	out := bufio.NewWriterSize(w, 256<<10)
	p := &packer{zip: zip.NewWriter(out), created: time.Now().UTC().Truncate(time.Second), software: software}
	index := index{scratch.NewSorter[string](space)}
	err = p.addArchive(ctx, chosen, index)
	if err == nil {
		err = p.addIndex(ctx, index)
	}
	if err == nil {
		err = p.addPages(ctx, chosen)
	}
	if err == nil {
		err = p.finish()
	}
	if err == nil {
		err = out.Flush()
	}
	records := chosen.taken.Len() - chosen.orphaned.Len()
	return Summary{chosen.pages.Len(), records, chosen.private.Len(), chosen.damaged.Len(), chosen.drifted}, cmp.Or(space.Err(), err)
}

type packer struct {
	zip       *zip.Writer
	created   time.Time
	software  string
	resources []resource
}

type resource struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	Hash  string `json:"hash"`
	Bytes int64  `json:"bytes"`
}

// A member is a file on its way into the ZIP file.
type member struct {
	w    io.Writer
	sum  hash.Hash
	size int64
}

func (m *member) Write(p []byte) (int, error) {
	n, err := m.w.Write(p)
	m.sum.Write(p[:n])
	m.size += int64(n)
	return n, err
}

func (p *packer) add(name string, method uint16, write func(*member) error) error {
	w, err := p.zip.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: p.created})
	if err != nil {
		return err
	}
	m := &member{w: w, sum: sha256.New()}
	err = write(m)
	p.resources = append(p.resources, resource{path.Base(name), name, warc.Digest([sha256.Size]byte(m.sum.Sum(nil))), m.size})
	return err
}

// An index sorts its lines.
type index struct{ lines *scratch.Sorter[string] }

func (x index) add(line warc.IndexLine) { x.lines.Add(line.String(), "") }

// addArchive fills the index. The file is stored, since replay tools read it by ranges.
func (p *packer) addArchive(ctx context.Context, chosen *choice, index index) error {
	return p.add(archivePath, zip.Store, func(m *member) error {
		info := &warc.Header{Type: warc.Info, ID: warc.NewID(), Date: p.created, Filename: path.Base(archivePath), ContentType: "application/warc-fields"}
		if err := warc.Write(m, info, strings.NewReader("format: WARC File Format 1.1\r\nsoftware: "+p.software+"\r\n")); err != nil {
			return err
		}
		err := chosen.eachRecord(ctx, func(record storage.Record) error { return chosen.writeRecord(ctx, m, record, index) })
		if err != nil {
			return err
		}
		return chosen.writeSightings(ctx, m, index)
	})
}

func (c *choice) writeRecord(ctx context.Context, m *member, record storage.Record, index index) (err error) {
	line, write := indexLine(record), c.store.CopyRecord
	if c.asResponse.Has(record.ID) {
		write = c.store.CopyAsResponse
	} else if record.Type == warc.Revisit {
		line.MIME = "warc/revisit"
	}
	line.Offset = m.size
	line.Length, err = write(ctx, m, record)
	if err != nil || !c.replays(record) {
		return err
	}
	if record.Type == warc.Resource {
		line, err = c.addDocumentPage(m, record)
		if err != nil {
			return err
		}
	}
	line.Filename = path.Base(archivePath)
	if query, isPost := c.posts.Get(record.ID); isPost {
		line.Method, line.RequestBody = http.MethodPost, query
	}
	index.add(line)
	return nil
}

func indexLine(record storage.Record) warc.IndexLine {
	return warc.IndexLine{URL: string(record.URL), Date: record.Date, MIME: record.ContentType, Status: record.Status, Digest: record.Digest}
}

func (p *packer) addIndex(ctx context.Context, index index) error {
	return p.add(indexPath, zip.Deflate, func(m *member) error {
		for line, err := range index.lines.All(ctx) {
			if err == nil {
				_, err = io.WriteString(m, line.Key+"\n")
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// addPages says that the pages have text, without which ReplayWeb.page searches only titles and URLs.
func (p *packer) addPages(ctx context.Context, chosen *choice) error {
	return p.add(pagesPath, zip.Deflate, func(m *member) error {
		if _, err := io.WriteString(m, `{"format":"json-pages-1.0","id":"pages","title":"All Pages","hasText":true}`+"\n"); err != nil {
			return err
		}
		lines := json.NewEncoder(m)
		for page, err := range chosen.pages.All(ctx) {
			if err != nil {
				return err
			}
			line, err := chosen.describe(page)
			if err != nil {
				return err
			}
			if err := lines.Encode(line); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *packer) finish() error {
	err := p.add(manifestPath, zip.Deflate, func(m *member) error {
		return json.NewEncoder(m).Encode(struct {
			Profile   string     `json:"profile"`
			Version   string     `json:"wacz_version"`
			Created   time.Time  `json:"created"`
			Software  string     `json:"software"`
			Resources []resource `json:"resources"`
		}{"data-package", "1.1.1", p.created, p.software, p.resources})
	})
	if err != nil {
		return err
	}
	manifest := p.resources[len(p.resources)-1]
	err = p.add(digestPath, zip.Deflate, func(m *member) error {
		return json.NewEncoder(m).Encode(map[string]string{"path": manifest.Path, "hash": manifest.Hash})
	})
	if err != nil {
		return err
	}
	return p.zip.Close()
}
