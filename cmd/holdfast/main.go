// Command holdfast checks and archives the links that people cite, without getting itself throttled.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/fetch"
)

// The exit statuses. After a signal it is 128 plus the signal's number.
const (
	exitFindings = 1
	exitTrouble  = 2
)

var (
	// errFindings ends a job that was done, and found something wrong.
	errFindings = errors.New("something is dead or damaged")
	// errReported ends a job whose errors have been printed already.
	errReported = errors.New("the job was not done in full")
)

// version is set by the release build. Otherwise the Go toolchain knows it.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	if version == "" {
		return "dev"
	}
	return version
}

func main() {
	go paceCollector()
	log.SetOutput(io.Discard) // net/http would log what servers send
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr, fetch.Network{}))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer, network fetch.Network) int {
	a := &app{started: time.Now(), stdin: stdin, stdout: stdout, console: newConsole(stderr), network: network}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		// A second signal kills at once, which the store survives.
		defer signal.Stop(signals)
		select {
		case s := <-signals:
			cancel(signalError(s.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()

	root := newRootCommand(a)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	var signalled signalError
	errors.As(context.Cause(ctx), &signalled)
	if err != nil && err != errFindings && err != errReported && (signalled == 0 || !errors.Is(err, context.Canceled)) {
		a.console.fail(err)
	}
	status := exitStatus(signalled, err)
	if err := a.tell(cmd, status, err); err != nil {
		a.console.fail(err)
		return max(status, exitTrouble)
	}
	return status
}

func exitStatus(signalled signalError, err error) int {
	switch {
	case signalled != 0:
		return 128 + int(signalled)
	case err == errFindings:
		return exitFindings
	case err != nil:
		return exitTrouble
	}
	return 0
}

type signalError syscall.Signal

func (s signalError) Error() string { return syscall.Signal(s).String() }

// A usageError is a mistake on the command line.
type usageError struct {
	error
	command string
}

// hint returns the next step after an error, if there is an obvious one.
func hint(err error) string {
	var usage usageError
	var proxy *fetch.ProxyError
	switch {
	case errors.As(err, &usage):
		return fmt.Sprintf("see %s --help", usage.command)
	case errors.Is(err, storage.ErrInUse):
		return "wait for the other run to finish, or choose another folder with --store"
	case errors.Is(err, storage.ErrBadIndex):
		return "holdfast verify --repair rebuilds the index from the WARC files"
	case errors.Is(err, storage.ErrNoStore):
		return "holdfast check or archive makes one; --store names another folder"
	case errors.Is(err, storage.ErrDamaged):
		return "holdfast verify finds all damage; the next archive run fetches those pages anew"
	case errors.Is(err, crawl.ErrNoNetwork):
		return "nothing was called or remembered as dead; behind a proxy, set --proxy or HTTPS_PROXY"
	case errors.As(err, &proxy):
		return "this is the proxy's doing; nothing was held against any site or link"
	}
	return ""
}
