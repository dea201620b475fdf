package main

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/s3test"
)

func TestKillsOfBackupLoseNothing(t *testing.T) {
	t.Parallel()
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		killBackups(t, nil, t.TempDir(), changesIn)
	})
	t.Run("bucket", func(t *testing.T) {
		if kills := flag.Lookup("kills"); kills.Value.String() == kills.DefValue {
			t.Skip("it takes -kills")
		}
		t.Parallel()
		server := s3test.Start(t)
		killBackups(t, server.Env(), "s3://"+s3test.Bucket, func(string) func() int {
			server.Line.Cut(0, 0)
			return func() int {
				bytes, _ := server.Line.Counts()
				return int(bytes)
			}
		})
	})
}

func killBackups(t *testing.T, env []string, root string, watch func(backup string) (progress func() int)) {
	k, random, blog := newKeeper(t), rand.New(rand.NewPCG(20, 201)), newBlogroll(10)
	nights := func(from *keeper, first, end int) *keeper {
		next := k.twin(from.store(), "")
		for n := first; n < end; n++ {
			next.simulateNights(blog, n, n+1)
		}
		return next
	}
	k.simulateNights(blog, 0, 1)
	early := nights(k, 1, 3)
	late := nights(early, 3, 12)
	pruned := k.twin(late.store(), "")
	pruned.run("prune", "--keep-daily", "2", "--exclude", "h1.test")
	jobs := []struct {
		// The backup is of before, and is to become one of after. Meanwhile it must have all of least.
		before, after, least *keeper
		flag                 string
		steps                int
	}{
		{early, late, early, "--quick", 0},
		{late, pruned, pruned, "--delete", 0},
	}
	left := map[string]int{}
	for kills, round := 0, 0; kills < *storeKills; round++ {
		if round > 10**storeKills {
			t.Fatalf("only %d of %d runs were killed before their end", kills, round)
		}
		job, backup := &jobs[kills%len(jobs)], fmt.Sprint(filepath.ToSlash(root), "/", round)
		k.twin(job.before.store(), "").exits(0, env, "backup", backup)
		victim := k.twin(job.after.store(), "")
		progress, args := watch(backup), []string{"backup", job.flag, backup}
		if job.steps == 0 {
			victim.killAt(math.MaxInt, progress, env, args...)
			job.steps = progress()
			continue
		}
		if !victim.killAt(1+random.IntN(job.steps), progress, env, args...) {
			continue
		}
		kills++
		victim.exits(0, env, "verify", backup)
		k.restored(env, backup).wantAmong(job.least.facts(), fmt.Sprintf("kill %d, of backup %s", kills, job.flag))
		rest, _, _ := strings.Cut(victim.exits(0, env, args...), ";")
		left[job.flag+" then "+sizes.ReplaceAllString(rest, "")]++
		k.restored(env, backup).wantSameAs(job.after)
		victim.wantSameAs(job.after)
	}
	t.Log(left)
}

var sizes = regexp.MustCompile(` \(.*?\)`)
