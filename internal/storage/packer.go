package storage

import (
	"bufio"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// A packer writes whole WARC files, each of which joins the volume once it is full.
type packer struct {
	folder   volume.Folder
	software string
	// files are those that have been published.
	files []File

	current *volume.Writer
	out     *bufio.Writer
	entries []entry
}

func (p *packer) add(record *pendingRecord) (err error) {
	// A request stays beside its response.
	if p.current != nil && p.current.Size() >= fullFile && record.Type != warc.Request {
		if err := p.publish(); err != nil {
			return err
		}
	}
	if p.current == nil {
		if p.current, err = startFile(p.folder, p.software); err != nil {
			return err
		}
		p.out = bufio.NewWriterSize(p.current, 1<<20)
	}
	_, err = writeRecords(p.out, []*pendingRecord{record})
	return err
}

// journal adds an entry to the next metadata record.
func (p *packer) journal(e entry) error {
	p.entries = append(p.entries, e)
	if len(p.entries) < entriesPerRecord {
		return nil
	}
	return p.flushJournal()
}

func (p *packer) flushJournal() error {
	if len(p.entries) == 0 {
		return nil
	}
	record := newJournal(p.entries)
	p.entries = nil
	return p.add(record)
}

func (p *packer) finish() error {
	if err := p.flushJournal(); err != nil || p.current == nil {
		return err
	}
	return p.publish()
}

func (p *packer) publish() error {
	if err := p.out.Flush(); err != nil {
		return err
	}
	if err := p.current.Publish(); err != nil {
		return err
	}
	name := p.current.Name()
	p.files = append(p.files, File{Info: volume.Info{Name: name, Size: p.current.Size()}, Volume: p.folder, Path: p.folder.Path(name)})
	p.current = nil
	return nil
}

// discard gives back the room of all that was written. Whatever stays behind is only a second copy.
func (p *packer) discard() {
	if p.current != nil {
		p.current.Discard()
	}
	if len(p.files) > 0 {
		p.folder.Remove(names(p.files))
	}
	p.current, p.files = nil, nil
}

func names(files []File) (names []string) {
	for _, file := range files {
		names = append(names, file.Name)
	}
	return names
}
