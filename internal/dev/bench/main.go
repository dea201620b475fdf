//go:build linux

// Command bench times holdfast beside lychee and wget, against servers of its
// own on loopback. docs/performance.md has the method and the figures.
//
//	go run ./internal/dev/bench [-rounds N] [-links N] wide|pages|crawl|links|scale|store...
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// A bench is a scratch folder with holdfast built in it.
type bench struct {
	dir           string
	rounds, links int
}

var benchmarks = map[string]func(*bench) error{
	"wide": (*bench).wide, "pages": (*bench).pages, "crawl": (*bench).crawl, "links": (*bench).listLinks, "scale": (*bench).scale, "store": (*bench).store,
}

func main() {
	log.SetFlags(0)
	b := new(bench)
	flag.IntVar(&b.rounds, "rounds", 3, "how often to run each command; the median counts")
	flag.IntVar(&b.links, "links", 100_000, "the size of the scale and store benchmarks")
	flag.Parse()
	if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), func(name string) bool { return benchmarks[name] == nil }) {
		log.Fatal("usage: go run ./internal/dev/bench [-rounds N] [-links N] wide|pages|crawl|links|scale|store...")
	}
	if err := b.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(names []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "holdfast-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if out, err := exec.Command("go", "build", "-o", b.path("holdfast"), "./cmd/holdfast").CombinedOutput(); err != nil {
		return fmt.Errorf("build holdfast, from the project's root: %w\n%s", err, out)
	}
	for _, name := range names {
		fmt.Printf("\n%-44s %9s %9s %9s\n", name, "wall", "CPU", "memory")
		if err := benchmarks[name](b); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// A command is a program to time, and a check that it did the job.
type command struct {
	label  string
	args   []string
	before func()
	check  func(stdout []byte) error
}

type usage struct {
	wall, cpu float64 // in seconds
	megabytes float64
}

// compare runs the commands in turn, round after round, and prints each one's medians. For a
// peer it adds the ratios to the first command: each round gives a pair, and the median pair counts.
func (b *bench) compare(rounds int, commands ...command) error {
	runs := make([][]usage, len(commands))
	for range rounds {
		for i, c := range commands {
			u, err := b.time(c)
			if err != nil {
				return fmt.Errorf("%s: %w", c.label, err)
			}
			runs[i] = append(runs[i], u)
		}
	}
	for i, c := range commands {
		ours, these := runs[0], runs[i]
		fmt.Printf("  %-42s %7.3f s %7.2f s %6.0f MB", c.label, median(rounds, func(n int) float64 { return these[n].wall }),
			median(rounds, func(n int) float64 { return these[n].cpu }), median(rounds, func(n int) float64 { return these[n].megabytes }))
		if i > 0 {
			fmt.Printf("  holdfast is %.2fx as fast, on %.2fx the CPU", median(rounds, func(n int) float64 { return these[n].wall / ours[n].wall }),
				median(rounds, func(n int) float64 { return ours[n].cpu / these[n].cpu }))
		}
		fmt.Println()
	}
	return nil
}

func median(rounds int, of func(round int) float64) float64 {
	values := make([]float64, rounds)
	for n := range values {
		values[n] = of(n)
	}
	slices.Sort(values)
	return values[rounds/2]
}

// time runs a command under GNU time, since a direct child would inherit this process's peak memory.
func (b *bench) time(c command) (u usage, err error) {
	if c.before != nil {
		c.before()
	}
	stdout, err := os.Create(b.path("stdout"))
	if err != nil {
		return u, err
	}
	defer stdout.Close()
	var stderr bytes.Buffer
	cmd := exec.Command("time", append([]string{"-q", "-o", "usage", "-f", "%U %S %M"}, c.args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, stdout, &stderr
	cmd.Env = []string{"PATH=" + b.dir + ":" + os.Getenv("PATH"), "HOME=" + b.dir, "SSL_CERT_FILE=" + b.path(rootsName), "SSL_CERT_DIR=" + b.path("none")}
	began := time.Now()
	// The exit status says whether links are dead, so it is the check that says whether the job was done.
	if err := cmd.Run(); cmd.ProcessState == nil {
		return u, err
	}
	u.wall = time.Since(began).Seconds()

	var user, system, kilobytes float64
	figures, _ := os.ReadFile(b.path("usage"))
	fmt.Sscan(string(figures), &user, &system, &kilobytes)
	u.cpu, u.megabytes = user+system, kilobytes/1024
	output, err := os.ReadFile(stdout.Name())
	if err == nil && c.check != nil {
		err = c.check(output)
	} else if err == nil && !cmd.ProcessState.Success() {
		err = fmt.Errorf("exit status %d", cmd.ProcessState.ExitCode())
	}
	if err != nil {
		return u, fmt.Errorf("%w\n%.1000s", err, &stderr)
	}
	return u, nil
}
