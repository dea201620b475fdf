package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/ui/config"
	"github.com/holdfast/holdfast/link"
)

// A parsed is a flag's value that a function reads.
type parsed struct {
	text, kind string
	parse      func(string) error
}

func (p *parsed) String() string { return p.text }
func (p *parsed) Type() string   { return p.kind }

func (p *parsed) Set(text string) error {
	p.text = text
	return p.parse(text)
}

func durationFlag(d *time.Duration, shown string) *parsed {
	return &parsed{shown, "duration", func(text string) (err error) {
		*d, err = config.ParseDuration(text)
		return err
	}}
}

func countFlag(n *int, least int) *parsed {
	shown := ""
	if *n >= max(least, 1) {
		shown = strconv.Itoa(*n)
	}
	return &parsed{shown, "number", func(text string) (err error) {
		if *n, err = strconv.Atoi(text); err != nil || *n < least {
			return fmt.Errorf("want a whole number, %d or more", least)
		}
		return nil
	}}
}

func sizeFlag(size *int64) *parsed {
	return &parsed{strings.NewReplacer(".0", "", " ", "").Replace(humanize.IBytes(uint64(*size))), "size", func(text string) error {
		n, err := humanize.ParseBytes(text)
		if *size = int64(n); err != nil || n == 0 || n > math.MaxInt64/2 {
			return errors.New("want a size such as 20MiB or 2GiB")
		}
		return nil
	}}
}

// startFlag takes the first instant of a time, and endFlag the last: a date is a whole day.
func startFlag(t *time.Time) *parsed {
	return &parsed{"", "time", func(text string) (err error) {
		*t, _, err = config.ParseTime(text)
		return err
	}}
}

func endFlag(t *time.Time) *parsed {
	return &parsed{"", "time", func(text string) error {
		start, span, err := config.ParseTime(text)
		*t = start.Add(span - time.Nanosecond)
		return err
	}}
}

func shardFlag(shard *crawl.Shard) *parsed {
	return &parsed{"", "I/N", func(text string) error {
		index, count, _ := strings.Cut(text, "/")
		i, indexErr := strconv.Atoi(index)
		n, countErr := strconv.Atoi(count)
		if indexErr != nil || countErr != nil || n < 1 || n > math.MaxInt32 || i < 0 || i > n {
			return errors.New("want I/N, with I from 0 to N-1 or from 1 to N")
		}
		// Either way of counting covers every shard once.
		*shard = crawl.Shard{Index: i % n, Count: n}
		return nil
	}}
}

// addChoice adds a flag that takes one of a few words, and completes them.
func addChoice[T ~string](cmd *cobra.Command, value *T, name, usage string, choices ...string) {
	list := strings.Join(choices, ", ")
	cmd.Flags().Var(&parsed{string(*value), "word", func(text string) error {
		if *value = T(text); !slices.Contains(choices, text) {
			return errors.New("want one of " + list)
		}
		return nil
	}}, name, usage+": "+list)
	cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// hostFlag takes hosts as people paste them, a whole URL too, and gives their pace keys.
func hostFlag(take func(host string)) *parsed {
	return &parsed{"", "host", func(text string) error {
		if !strings.Contains(text, "://") {
			text = "http://" + strings.TrimLeft(text, "*. ")
		}
		ref, err := link.Parse(text)
		if err != nil || ref.User != nil || ref.URL.Path() != "/" || strings.Contains(ref.URL.Host(), ",") {
			return errors.New("want one host's name, such as example.org")
		}
		take(ref.URL.PaceKey())
		return nil
	}}
}

// wordsFlag gathers words that commas separate.
func wordsFlag[T ~string](words *[]T) *parsed {
	return &parsed{"", "words", func(text string) error {
		for word := range strings.SplitSeq(text, ",") {
			*words = append(*words, T(strings.ToLower(strings.TrimSpace(word))))
		}
		return nil
	}}
}
