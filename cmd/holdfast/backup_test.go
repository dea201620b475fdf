package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/dev/s3test"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// exits runs a command with more variables, wants an exit status, and returns all that it printed.
func (k *keeper) exits(status int, env []string, args ...string) string {
	k.Helper()
	cmd := process(k.web, k.dir, args...)
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		k.Fatalf("holdfast %s: %v, want exit status %d\n%.2000s", strings.Join(args, " "), err, status, out)
	}
	return string(out)
}

func (k *keeper) wantIn(output, want string) {
	k.Helper()
	if !strings.Contains(output, want) {
		k.Fatalf("want %q in: %s", want, output)
	}
}

// restored returns a keeper whose store is merged from a backup.
func (k *keeper) restored(env []string, backup string) *keeper {
	k.Helper()
	fresh := &keeper{k.T, k.web, k.TempDir()}
	fresh.exits(0, env, "merge", backup)
	return fresh
}

func (k *keeper) wantSameAs(other *keeper) {
	k.Helper()
	if diff := cmp.Diff(other.facts(), k.facts()); diff != "" {
		k.Fatal(diff)
	}
}

func (k *keeper) warcFiles(dir string) []string {
	files, err := filepath.Glob(filepath.Join(dir, "warc", "*.warc.gz"))
	k.check(err)
	return files
}

func (k *keeper) flipMiddleOf(path string) {
	data, err := os.ReadFile(path)
	k.check(err)
	data[len(data)/2] ^= 1
	k.check(os.WriteFile(path, data, 0o600))
}

// keepFiles archives new files in one run, which makes one WARC file.
func (k *keeper) keepFiles(size int, names ...string) {
	bodies := map[string]string{}
	for _, name := range names {
		bodies["https://"+name+".test/file"] = name + randomBody(len(name), size)
	}
	k.run(archiveAgain(k.serveBodies(bodies)...)...)
}

func newBackedUp(t *testing.T) (k *keeper, backup string) {
	t.Parallel()
	k, backup = newKeeper(t), t.TempDir()
	for _, name := range []string{"first", "withdrawn"} {
		k.keepFiles(20_000, name)
		k.wantIn(k.exits(0, nil, "backup", backup), "sent 1 file")
	}
	return k, backup
}

func TestBackupSendsOnlyWhatIsNewAndRestoresFreshness(t *testing.T) {
	k, backup := newBackedUp(t)
	k.wantIn(k.exits(0, nil, "backup", backup), "sent 0 files")
	k.exits(0, nil, "verify", backup)
	back := k.restored(nil, backup)
	back.wantSameAs(k)
	k.run(archiveAgain("https://first.test/file")...)
	k.exits(0, nil, "backup", backup)
	back.exits(0, nil, "merge", backup)
	if ours, theirs := k.lastCheck("https://first.test/file"), back.lastCheck("https://first.test/file"); !ours.Equal(theirs) {
		t.Errorf("last checked at %v, but restored as %v", ours, theirs)
	}
}

func (k *keeper) lastCheck(u link.URL) time.Time {
	store, err := storage.OpenReader(k.store())
	k.check(err)
	defer store.Close()
	l, err := store.Link(u)
	k.check(err)
	return l.Last.At
}

func TestBackupKeepsDamageOut(t *testing.T) {
	k, backup := newBackedUp(t)
	sound := k.twin(k.store(), "")
	k.flipMiddleOf(k.warcFiles(k.store())[0])
	k.exits(0, nil, "backup", "--quick", backup)
	k.wantIn(k.exits(1, nil, "backup", "--repair", backup), filepath.Base(k.warcFiles(k.store())[0]))
	k.check(os.Truncate(k.warcFiles(k.store())[1], 100))
	k.wantIn(k.exits(1, nil, "backup", "--quick", backup), "cut short")
	k.restored(nil, backup).wantSameAs(sound)

	// What the store has given up is not for --delete to take.
	k.run("prune", "--drop-damaged")
	k.wantIn(k.exits(1, nil, "backup", "--delete", backup), "does not know")
	k.run("merge", backup)
	k.wantIn(k.exits(0, nil, "backup", "--delete", backup), "deleted 2 files")
	k.restored(nil, backup).wantSameAs(sound)
}

func TestBackupSendsTheRestBesideADamagedNewFile(t *testing.T) {
	k, backup := newBackedUp(t)
	k.keepFiles(20_000, "third")
	k.keepFiles(20_000, "fourth")
	k.flipMiddleOf(k.warcFiles(k.store())[2])
	k.wantIn(k.exits(1, nil, "backup", "--quick", backup), "sent 1 file")
	k.wantIn(k.exits(1, nil, "verify", backup), filepath.Base(k.warcFiles(k.store())[2])+": the file is missing")
}

func TestVerifyFindsWhatBackupRepairs(t *testing.T) {
	k, backup := newBackedUp(t)
	file := k.warcFiles(backup)[0]
	for name, spoil := range map[string]func(){
		"flipped":     func() { k.flipMiddleOf(file) },
		"emptied":     func() { k.check(os.Truncate(file, 0)) },
		"gone":        func() { k.check(os.Remove(file)) },
		"state":       func() { k.flipMiddleOf(filepath.Join(backup, "state.jsonl.gz")) },
		"manifest":    func() { k.check(os.Truncate(filepath.Join(backup, "backup.json"), 20)) },
		"no manifest": func() { k.check(os.Remove(filepath.Join(backup, "backup.json"))) },
	} {
		t.Log(name)
		spoil()
		k.exits(1, nil, "verify", backup)
		k.exits(0, nil, "backup", "--repair", backup)
		k.exits(0, nil, "verify", backup)
	}
}

func TestATakedownReachesTheBackupOnRequest(t *testing.T) {
	k, backup := newBackedUp(t)
	before := k.twin(k.store(), "")
	k.run("prune", "--exclude", "withdrawn")
	k.run("verify", "--repair")
	k.wantIn(k.exits(0, nil, "backup", backup), "--delete would remove 2 files")
	k.restored(nil, backup).wantSameAs(before)
	k.wantIn(k.exits(0, nil, "backup", "--delete", backup), "deleted 2 files")
	k.restored(nil, backup).wantSameAs(k)
	for _, path := range append(k.warcFiles(backup), filepath.Join(backup, "state.jsonl.gz")) {
		packed, err := os.ReadFile(path)
		k.check(err)
		unpacked, err := gzip.NewReader(bytes.NewReader(packed))
		k.check(err)
		text, err := io.ReadAll(unpacked)
		k.check(err)
		if bytes.Contains(text, []byte("withdrawn")) {
			t.Errorf("%s still names the page", path)
		}
	}
}

func TestAnotherStoreCannotEmptyABackup(t *testing.T) {
	k, backup := newBackedUp(t)
	other := newKeeper(t)
	other.keepFiles(100, "other")
	other.wantIn(other.exits(1, nil, "backup", "--delete", backup), "2 files that this store does not know")
	k.restored(nil, backup).wantAmong(k.facts(), "after another store's backup")
	k.check(os.Remove(k.warcFiles(backup)[0]))
	k.exits(1, nil, "verify", backup)
}

func TestBackupRefusesWhatIsNoPlaceForOne(t *testing.T) {
	k, backup := newBackedUp(t)
	for _, place := range []string{"", "gs://archive/blog", "host:backups", "s3:archive", "s3://", "s3://key:secret@archive/blog"} {
		if out := k.exits(2, []string{"AWS_EC2_METADATA_DISABLED=true"}, "backup", place); strings.Contains(out, "key:secret") {
			t.Error(out)
		}
	}
	k.wantIn(k.exits(2, nil, "backup", k.store()), "is a store")
	k.wantIn(k.exits(2, nil, "verify", t.TempDir()), "no backup")
	k.exits(0, nil, "merge", "--skip-missing", "nowhere", t.TempDir())
	k.check(os.WriteFile(filepath.Join(backup, "backup.json"), []byte(`{"format": 99, "files": []}`), 0o600))
	for _, command := range []string{"backup", "verify", "merge"} {
		k.wantIn(k.exits(2, nil, command, backup), "format version 99")
	}
}

func TestBackupDuringARunHasAllThatWasReported(t *testing.T) {
	t.Parallel()
	k, backup, bodies := newKeeper(t), t.TempDir(), map[string]string{}
	for i := range 10 {
		bodies[fmt.Sprintf("https://site%d.test/file", i)] = randomBody(i, 5000)
	}
	urls := k.serveBodies(bodies)
	release := make(chan struct{})
	k.web.Handle("slow.test", webtest.Site{"/file": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-release
		io.WriteString(w, "at last")
	})})
	reported := make(chan struct{})
	run := process(k.web, k.dir, archiveAgain(append(urls, "https://slow.test/file")...)...)
	run.Stdout = &killer{lines: len(urls), arm: func() { close(reported) }}
	k.check(run.Start())
	finish := sync.OnceValue(func() error {
		close(release)
		return run.Wait()
	})
	defer finish()
	<-reported
	k.exits(0, nil, "backup", backup)
	k.exits(0, nil, "verify", backup)
	k.restored(nil, backup).wantBodies(bodies, urls)
	k.check(finish())
	start := k.twin(backup, "")
	k.wantIn(k.exits(0, nil, "backup", backup), "sent 1 file")
	k.restored(nil, backup).wantSameAs(k)

	// The start of a file does not stand for the whole, whichever is merged first.
	back := k.restored(nil, start.store())
	back.wantIn(back.exits(1, nil, "backup", "--delete", backup), "does not know")
	back.run("merge", backup)
	back.run("merge", start.store())
	back.wantIn(back.exits(0, nil, "backup", "--delete", backup), "deleted 1 file")
	k.restored(nil, backup).wantSameAs(k)
}

func TestBackupToABucket(t *testing.T) {
	t.Parallel()
	server, k := s3test.Start(t), newKeeper(t)
	const prefix, large = "our blog/ü+1/", 20 << 20
	backup := "s3://" + s3test.Bucket + "/" + prefix
	env := server.Env()
	impatient := append(server.Env(), "AWS_MAX_ATTEMPTS=1")
	k.keepFiles(20_000, "first", "withdrawn")
	k.exits(0, env, "backup", backup)
	early := k.twin(k.store(), "")
	k.keepFiles(large, "film")

	t.Log("the line goes down midway")
	server.Line.Cut(large/2, math.MaxInt)
	k.wantIn(k.exits(2, impatient, "backup", backup), "send "+backup)
	server.Line.Cut(0, 0)
	k.exits(0, env, "verify", backup)
	k.restored(env, backup).wantSameAs(early)

	t.Log("one connection is cut midway")
	cutOnce := func(args ...string) {
		server.Line.Cut(large/2, 1)
		k.exits(0, env, args...)
		if _, cuts := server.Line.Counts(); cuts != 1 {
			t.Fatalf("%s met %d cuts", args[0], cuts)
		}
	}
	cutOnce("backup", backup)
	cutOnce("verify", backup)
	cutOnce("merge", "--store", "back/.holdfast", backup)
	(&keeper{t, k.web, filepath.Join(k.dir, "back")}).wantSameAs(k)
	uploads, err := server.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: aws.String(s3test.Bucket)})
	if err != nil || len(uploads.Uploads) > 0 {
		t.Errorf("uploads are left: %v, %v", uploads, err)
	}

	t.Log("a line that is down is no damage")
	for _, args := range [][]string{{"verify", backup}, {"merge", "--store", "half", backup}} {
		server.Line.Cut(large/2, math.MaxInt)
		if out := k.exits(2, impatient, args...); strings.Contains(out, "damaged") {
			t.Error(out)
		}
	}
	server.Line.Cut(0, 0)
	k.exits(0, env, "backup", backup)
	if passed, _ := server.Line.Counts(); passed > 20_000 {
		t.Errorf("a backup of nothing new moved %d bytes", passed)
	}

	t.Log("damage in the bucket, and a takedown")
	first := prefix + "warc/" + filepath.Base(k.warcFiles(k.store())[0])
	k.check(server.Put(t, first, ""))
	k.wantIn(k.exits(1, env, "verify", backup), filepath.Base(first))
	k.run("prune", "--exclude", "withdrawn")
	k.exits(0, env, "backup", "--delete", backup)
	k.restored(env, backup).wantSameAs(k)
	if keys := slices.Collect(maps.Keys(server.Objects(t, prefix+"warc/"))); len(keys) != len(k.warcFiles(k.store())) {
		t.Errorf("the bucket has %q", keys)
	}

	t.Log("wrong settings")
	k.wantIn(k.exits(2, append(env, "AWS_SECRET_ACCESS_KEY=wrong"), "backup", backup), "SignatureDoesNotMatch")
	k.wantIn(k.exits(2, env, "merge", "--skip-missing", "s3://no-such-bucket/blog"), "NoSuchBucket")
	k.wantIn(k.exits(2, env, "merge", backup+"other"), "no backup")
}
