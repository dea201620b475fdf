package viewer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/holdfast/holdfast/internal/storage/scratch"
)

const (
	indexFile = "index.html"
	mapFile   = "copies.json"
	styleFile = "holdfast.css"
	// ledgerFile lists the files that exports have written to a folder.
	ledgerFile = ".holdfast-files"
	draftFile  = ".holdfast-draft"
)

// generatedName is what may be removed, whatever else a ledger has come to list.
var generatedName = regexp.MustCompile(`^(pages/[a-z0-9-]*-[0-9a-f]{16}\.html|(images|files)/[0-9a-f]{24}\.[a-z]+)$`)

// A folder is an export's destination, which may hold other people's files too.
// It is safe for concurrent use.
type folder struct {
	root   *os.Root
	ledger *os.File

	space *scratch.Space

	mu sync.Mutex
	// ours has the names in the ledger, and written those of this export, which sorted lists.
	ours, written *scratch.Set[string]
	sorted        *scratch.Sorter[string]
}

func openFolder(ctx context.Context, dir string, space *scratch.Space) (*folder, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root, space: space, ours: scratch.NewSet[string](space), written: scratch.NewSet[string](space), sorted: scratch.NewSorter[string](space)}
	err = f.readLedger(ctx, func(name string) error {
		f.ours.Add(name)
		return nil
	})
	if err != nil {
		root.Close()
		return nil, err
	}
	return f, nil
}

func (f *folder) readLedger(ctx context.Context, visit func(name string) error) error {
	file, err := f.root.Open(ledgerFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	names := bufio.NewScanner(file)
	names.Split(bufio.ScanWords)
	for names.Scan() {
		if err := cmp.Or(ctx.Err(), visit(names.Text())); err != nil {
			return err
		}
	}
	return names.Err()
}

func (f *folder) close() {
	f.ledger.Close()
	f.root.Close()
}

// claim enters names in the ledger before their files exist, so that an export cut short can be repeated.
func (f *folder) claim(names ...string) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	names = slices.DeleteFunc(names, f.ours.Has)
	for _, name := range names {
		if _, err := f.root.Lstat(name); err == nil {
			return fmt.Errorf("%s is there, and holdfast did not write it; choose a folder without one", name)
		}
	}
	if f.ledger == nil {
		f.ledger, err = f.root.OpenFile(ledgerFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		if err != nil {
			return err
		}
	}
	for _, name := range names {
		if _, err := fmt.Fprintln(f.ledger, name); err != nil {
			return err
		}
		f.ours.Add(name)
	}
	return nil
}

// begin makes way for a file, unless this export has written it already.
func (f *folder) begin(name string) (isNew bool, _ error) {
	isNew = f.written.Add(name)
	if !isNew {
		return false, f.space.Err()
	}
	f.sorted.Add(name, "")
	if err := f.claim(name); err != nil {
		return false, err
	}
	return true, f.root.MkdirAll(path.Dir(name), 0o755)
}

// write writes a file, unless this export already has.
func (f *folder) write(name string, content []byte) error {
	isNew, err := f.begin(name)
	if !isNew || err != nil {
		return err
	}
	return f.root.WriteFile(name, content, 0o644)
}

// stream is write for a file that grows with the store.
func (f *folder) stream(name string, write func(io.Writer) error) error {
	if _, err := f.begin(name); err != nil {
		return err
	}
	return f.replace(name, write)
}

// replace leaves the old file in place until the new one is whole.
func (f *folder) replace(name string, write func(io.Writer) error) error {
	file, err := f.root.OpenFile(draftFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	defer f.root.Remove(draftFile)
	w := bufio.NewWriterSize(file, 64<<10)
	if err := cmp.Or(write(w), w.Flush(), file.Close()); err != nil {
		return err
	}
	return f.root.Rename(draftFile, name)
}

// prune removes what only earlier exports wrote, which may since have been withheld.
func (f *folder) prune(ctx context.Context) error {
	f.ledger.Close() // Windows replaces no file that is open
	err := f.readLedger(ctx, func(name string) error {
		stays := f.written.Has(name) || !generatedName.MatchString(name)
		if err := f.space.Err(); stays || err != nil {
			return err
		}
		if err := f.root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.replace(ledgerFile, func(w io.Writer) error {
		for name, err := range f.sorted.All(ctx) {
			if err != nil {
				return err
			}
			fmt.Fprintln(w, name.Key)
		}
		return nil
	})
}
