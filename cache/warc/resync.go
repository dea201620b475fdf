package warc

import (
	"bufio"
	"bytes"
	"io"
)

// Resync moves past damage to the next whole, valid record, and reports whether
// there is one.
//
// A payload may itself be a WARC file, whose records lie intact inside the
// damaged one and must not pass for ours. Their run breaks off before the outer
// record's end. So a record counts only if valid records follow it without a gap
// for as far as the damaged one could be read, or, if it names another warcinfo
// record than its forerunners, to the end of the file.
func (r *Reader) Resync() bool {
	if r.damage == nil || r.src == nil {
		return false // there is no damage, or an earlier call found nothing
	}
	if r.src.text == r.src.inflated {
		io.Copy(io.Discard, r.src.text) // to the member's end, or to the damage
	}
	covered := r.release()

	starts := r.newFinder(r.offset + 1)
	for from := r.offset + 1; ; {
		start, found := starts.next(from)
		if !found {
			return false
		}
		end, reached, ok := r.tryRun(start, covered)
		if ok {
			r.offset, r.damage = start, nil
			return true
		}
		from, covered = max(start+1, end), max(covered, reached)
		// False starts can be made to overlap, and trying them all would take quadratic time.
		r.wasted += reached - end
		if r.wasted > 4*r.size {
			from = max(from, reached)
		}
	}
}

// tryRun reads records from start, and reports whether they count as the file's
// own. If not, end is where the valid ones ended, and reached how far it read.
func (r *Reader) tryRun(start, covered int64) (end, reached int64, ok bool) {
	run := NewReader(r.file, start, r.size)
	for {
		record, err := run.Next()
		if err == nil {
			_, err = run.Finish()
		}
		if err != nil {
			return run.offset, run.release(), false
		}
		if id := record.warcinfo(); id != "" && r.warcinfoID != "" && id != r.warcinfoID {
			covered = r.size
		}
		if run.offset >= covered {
			return run.offset, run.offset, true
		}
	}
}

// warcinfo returns the ID of the warcinfo record that h belongs to, if it says.
func (h *Header) warcinfo() string {
	if h.Type == Info {
		return h.ID
	}
	return h.WarcinfoID
}

// A finder finds the places where a record may start.
type finder struct {
	magic  []byte
	rest   *bufio.Reader
	offset int64 // of rest
}

func (r *Reader) newFinder(offset int64) *finder {
	magic := make([]byte, len(plainMagic))
	if n, _ := r.file.ReadAt(magic, 0); string(magic[:n]) != plainMagic {
		magic = []byte(gzipMagic)
	}
	return &finder{magic, bufio.NewReader(io.NewSectionReader(r.file, offset, max(r.size-offset, 0))), offset}
}

// next returns the first such place at or after from, which must not decrease.
func (f *finder) next(from int64) (offset int64, found bool) {
	for {
		skipped, _ := io.CopyN(io.Discard, f.rest, from-f.offset)
		f.offset += skipped
		if _, err := f.rest.Peek(len(f.magic)); err != nil {
			return 0, false
		}
		window, _ := f.rest.Peek(f.rest.Buffered())
		if i := bytes.Index(window, f.magic); i >= 0 {
			return f.offset + int64(i), true
		}
		from = f.offset + int64(len(window)-len(f.magic)+1)
	}
}
