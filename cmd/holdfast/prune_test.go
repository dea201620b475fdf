package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/storage"
)

// twin returns a keeper with a copy of a store, or of its WARC files alone.
func (k *keeper) twin(store, part string) *keeper {
	twin := &keeper{k.T, k.web, k.TempDir()}
	k.check(os.CopyFS(filepath.Join(twin.store(), part), withoutSockets{os.DirFS(filepath.Join(store, part))}))
	return twin
}

type withoutSockets struct{ fs.FS }

func (f withoutSockets) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Type()&fs.ModeSocket != 0 }), err
}

// facts returns each capture with its content, each change of verdict and each citation.
func (k *keeper) facts() map[string]bool {
	store, err := storage.OpenReader(k.store())
	k.check(err)
	defer store.Close()
	facts := map[string]bool{}
	for c, err := range store.Captures("") {
		k.check(err)
		record, err := store.Record(c.RecordID)
		k.check(err)
		body, err := store.Content(record, 1<<30)
		k.check(err)
		facts[fmt.Sprintf("%v %x", c, sha256.Sum256(body))] = true
	}
	for l, err := range store.Links() {
		k.check(err)
		facts[fmt.Sprint(l.URL, l.History, l.Accepted)] = true
	}
	for mention, err := range store.Mentions() {
		k.check(err)
		facts[fmt.Sprint(mention)] = true
	}
	return facts
}

func (k *keeper) wantAmong(want map[string]bool, when string) {
	k.Helper()
	got := k.facts()
	for fact := range want {
		if !got[fact] {
			k.Fatalf("%s: lost %s", when, fact)
		}
	}
}

// changesIn returns a function that counts how often a name has come or gone in a store or a backup.
func changesIn(dir string) func() int {
	list := func() map[string]bool {
		names := map[string]bool{}
		for _, folder := range []string{dir, filepath.Join(dir, "warc")} {
			entries, _ := os.ReadDir(folder)
			for _, entry := range entries {
				names[entry.Name()] = true
			}
		}
		return names
	}
	count, before := 0, list()
	return func() int {
		now := list()
		for name := range now {
			if !before[name] {
				count++
			}
			delete(before, name)
		}
		count += len(before)
		before = now
		return count
	}
}

// killAt runs a command, and kills it once its progress has reached a step. A time would
// not do: the steps that replace and remove files are a tiny and varying share of it.
func (k *keeper) killAt(step int, progress func() int, env []string, args ...string) (killed bool) {
	cmd := process(k.web, k.dir, args...)
	cmd.Env = append(cmd.Env, env...)
	k.check(cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && progress() < step {
		time.Sleep(200 * time.Microsecond)
	}
	cmd.Process.Kill()
	err := <-ended
	if err != nil && cmd.ProcessState.Exited() && runtime.GOOS != "windows" {
		k.Fatalf("holdfast %s: %v", args[0], err)
	}
	return err != nil
}

// leftovers tells where a kill fell, by the temporary files that it left.
func (k *keeper) leftovers() string {
	var found []string
	for _, pattern := range []string{"index.db.new", "warc/*.partial", "warc/*.unsealed", "warc/removed.txt"} {
		if matches, _ := filepath.Glob(filepath.Join(k.store(), pattern)); matches != nil {
			found = append(found, pattern)
		}
	}
	return fmt.Sprint(found, " and ", len(k.warcFiles(k.store())), " files")
}

func TestKillsOfPruneAndMigrationLoseNothing(t *testing.T) {
	k, random := newKeeper(t), rand.New(rand.NewPCG(20, 200))
	nights := k.twin(storeV1, "")
	blog := newBlogroll(20)
	for n := range 8 {
		nights.simulateNights(blog, n, n+1)
	}
	jobs := []struct {
		store string
		args  []string
		want  map[string]bool
		steps int
	}{
		{store: storeV1, args: []string{"accept", "https://a.test/essay"}},
		{store: nights.store(), args: []string{"prune"}},
		{store: nights.store(), args: []string{"prune", "--keep-daily", "2", "--exclude", "h1.test", "--exclude", "a.test/essay"}},
	}
	for i := range jobs {
		whole := k.twin(jobs[i].store, "")
		progress := changesIn(whole.store())
		whole.killAt(math.MaxInt, progress, nil, jobs[i].args...)
		jobs[i].steps, jobs[i].want = progress(), whole.facts()
	}
	left := map[string]int{}
	for kills, round := 0, 0; kills < *storeKills; round++ {
		if round > 10**storeKills {
			t.Fatalf("only %d of %d runs were killed before their end", kills, round)
		}
		job := &jobs[kills%len(jobs)]
		victim := k.twin(job.store, "")
		if !victim.killAt(1+random.IntN(job.steps), changesIn(victim.store()), nil, job.args...) {
			continue
		}
		kills++
		when := fmt.Sprintf("kill %d, of %v", kills, job.args)
		left[job.args[0]+": "+victim.leftovers()]++

		victim.run("verify")
		victim.wantAmong(job.want, when)
		filesAlone := k.twin(victim.store(), "warc")
		filesAlone.run("verify", "--repair")
		filesAlone.wantAmong(job.want, when+", from the files alone")
		victim.run(job.args...)
		if diff := cmp.Diff(job.want, victim.facts()); diff != "" {
			t.Fatalf("%s, and run again: %s", when, diff)
		}
	}
	t.Log(left)
}
