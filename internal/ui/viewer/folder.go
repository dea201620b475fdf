package viewer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	indexFile = "index.html"
	mapFile   = "copies.json"
	styleFile = "holdfast.css"
	// ledgerFile lists the files that exports have written to a folder.
	ledgerFile = ".holdfast-files"
)

// generatedName is what may be removed, whatever else a ledger has come to list.
var generatedName = regexp.MustCompile(`^(pages/[a-z0-9-]*-[0-9a-f]{16}\.html|(images|files)/[0-9a-f]{24}\.[a-z]+)$`)

// A folder is an export's destination, which may hold other people's files too.
// It is safe for concurrent use.
type folder struct {
	root   *os.Root
	ledger *os.File

	mu            sync.Mutex
	ours, written map[string]bool
}

func openFolder(dir string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root, ours: map[string]bool{}, written: map[string]bool{}}
	names, err := root.ReadFile(ledgerFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		root.Close()
		return nil, err
	}
	for name := range strings.FieldsSeq(string(names)) {
		f.ours[name] = true
	}
	return f, nil
}

func (f *folder) close() {
	f.ledger.Close()
	f.root.Close()
}

// claim enters names in the ledger before their files exist, so that an export cut short can be repeated.
func (f *folder) claim(names ...string) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	names = slices.DeleteFunc(names, func(name string) bool { return f.ours[name] })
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
		f.ours[name] = true
	}
	return nil
}

// write writes a file, unless this export already has.
func (f *folder) write(name string, content []byte) error {
	f.mu.Lock()
	again := f.written[name]
	f.written[name] = true
	f.mu.Unlock()
	if again {
		return nil
	}
	if err := f.claim(name); err != nil {
		return err
	}
	if err := f.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return f.root.WriteFile(name, content, 0o644)
}

// prune removes what only earlier exports wrote, which may since have been withheld.
func (f *folder) prune() error {
	for name := range f.ours {
		if !f.written[name] && generatedName.MatchString(name) {
			if err := f.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return f.root.WriteFile(ledgerFile, []byte(strings.Join(slices.Sorted(maps.Keys(f.written)), "\n")+"\n"), 0o644)
}
