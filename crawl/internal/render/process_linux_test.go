package render

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// openFolder returns a folder in which the browser's user can write.
func openFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	os.Chmod(dir, 0o777)
	return dir
}

// wrapped returns a program that runs a script, in which $browser is the real one, and the folder that it is in.
func wrapped(t *testing.T, script string) (program, dir string) {
	installed := Installed()
	if len(installed) == 0 {
		t.Skip(ErrNoBrowser)
	}
	dir = openFolder(t)
	program = filepath.Join(dir, "browser")
	// No other test may fork while the file is open for writing.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(program, fmt.Appendf(nil, "#!/bin/sh\ncd %s\nbrowser=%q\n%s\n", dir, installed[0], script), 0o755); err != nil {
		t.Fatal(err)
	}
	return program, dir
}

// noting is a script for wrapped that leaves the browser's process group and home in files.
const noting = `echo $$ >group; echo "$HOME" >home; env >env; id -u >user; exec "$browser" "$@"`

func noted(t *testing.T, dir, name string) string {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Error(err)
	}
	return strings.TrimSpace(string(text))
}

// members returns the folders in /proc of a group's living processes.
func members(group string) (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 2 && fields[0] != "Z" && fields[2] == group {
			found = append(found, filepath.Dir(file))
		}
	}
	return found
}

func wantGone(t *testing.T, dir string) {
	group, home := noted(t, dir, "group"), noted(t, dir, "home")
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		_, err := os.Stat(home)
		left := members(group)
		if len(left) == 0 && errors.Is(err, os.ErrNotExist) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("processes %v are left; %s: %v", left, home, err)
		}
	}
}

// Without this, the test that nothing arrives might pass because nothing was tried.
func TestAPageReachesPortsThatAreOpenedToIt(t *testing.T) {
	t.Parallel()
	program, _ := wrapped(t, `exec "$browser" "$@" --proxy-bypass-list=127.0.0.1 --host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"`)
	trap := newTrap(t)
	trap.spring(t, program)
	if trap.connections.Load() == 0 {
		t.Error("no connection arrived")
	}
}

func TestTheBrowserIsConfined(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "not-for-strangers")
	program, dir := wrapped(t, noting)
	b := New(Options{Path: program, Timeout: time.Minute})
	defer b.Close()
	var renderers, confined atomic.Int32
	job := new(site).job(`await fetch("/now").catch(() => {});` + done)
	job.Fetch = func(context.Context, Request) (Response, error) {
		for _, process := range members(noted(t, dir, "group")) {
			command, _ := os.ReadFile(process + "/cmdline")
			status, _ := os.ReadFile(process + "/status")
			if bytes.Contains(command, []byte("--type=renderer")) {
				renderers.Add(1)
				confined.Add(int32(bytes.Count(status, []byte("Seccomp:\t2"))))
			}
		}
		return Response{}, errRefused
	}
	draw(t, b, job)
	if confined.Load() == 0 {
		t.Errorf("none of %d renderers is under seccomp", renderers.Load())
	}
	if user, env := noted(t, dir, "user"), noted(t, dir, "env"); user == "0" || strings.Contains(env, "not-for-strangers") {
		t.Errorf("the browser runs as user %s, with:\n%s", user, env)
	}
	b.Close()
	wantGone(t, dir)
}

func TestNothingOutlivesAKill(t *testing.T) {
	if program := os.Getenv("RENDER_UNTIL_KILLED"); program != "" {
		job := new(site).job(`await fetch("/now").catch(() => {}); for (;;);`)
		job.Fetch = func(context.Context, Request) (Response, error) {
			fmt.Println("drawing")
			return Response{}, errRefused
		}
		draw(t, New(Options{Path: program, Timeout: time.Minute}), job)
		return
	}
	t.Parallel()
	draw(t, shared, new(site).job(done))
	program, dir := wrapped(t, noting)
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "RENDER_UNTIL_KILLED="+program)
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	running := members(noted(t, dir, "group"))
	cmd.Process.Kill()
	cmd.Wait()
	if line != "drawing\n" || len(running) == 0 {
		t.Fatalf("the child said %q, and its browser had %d processes", line, len(running))
	}
	wantGone(t, dir)
}

func TestACrashCostsOnePage(t *testing.T) {
	t.Parallel()
	draw(t, shared, new(site).job(done))
	program, dir := wrapped(t, noting)
	b := New(Options{Path: program, Timeout: time.Minute})
	defer b.Close()

	// The bystander is in the middle of a request when the other page first brings the browser down.
	asked, crashed := make(chan struct{}), make(chan struct{})
	ask, crash := sync.OnceFunc(func() { close(asked) }), sync.OnceFunc(func() { close(crashed) })
	bystander := new(site).job(`await fetch("/now").catch(() => {});` + done)
	culprit := bystander
	bystander.Fetch = func(context.Context, Request) (Response, error) {
		ask()
		<-crashed
		return Response{}, errRefused
	}
	culprit.Fetch = func(context.Context, Request) (Response, error) {
		<-asked
		if group, _ := strconv.Atoi(noted(t, dir, "group")); group > 1 {
			syscall.Kill(-group, syscall.SIGKILL)
		}
		crash()
		return Response{}, errRefused
	}
	failed := make(chan error)
	go func() {
		_, err := b.Draw(t.Context(), culprit)
		failed <- err
	}()
	wantHTML(t, draw(t, b, bystander), "come to its end")
	if err := <-failed; !errors.Is(err, errBrowserLost) {
		t.Errorf("the page that crashes the browser: %v", err)
	}
	wantHTML(t, draw(t, b, new(site).job(done)), "come to its end")
}

func TestMemoryIsLimited(t *testing.T) {
	if testing.Short() {
		t.Skip("fills memory")
	}
	_, err := shared.Draw(t.Context(), new(site).job(`for (const all = [];;) all.push(new Array(1e6).fill(0.5))`))
	skipWithoutBrowser(t, err)
	if !errors.Is(err, errCrashed) {
		t.Errorf("a page that fills its heap: %v", err)
	}
	// Buffers are outside the heap.
	buffers := `const all = []; try { while (all.length < 32) all.push(new ArrayBuffer(1 << 28)) } catch { root.append("Refused.") }`
	wantHTML(t, draw(t, shared, new(site).job(buffers+done)), "Refused.")
}

func TestStartErrors(t *testing.T) {
	const needsFlag = `case "$*" in *--no-sandbox*) exec "$browser" "$@";; esac; echo "FATAL: No usable sandbox!" >&2`
	program, _ := wrapped(t, needsFlag)
	other, _ := wrapped(t, "echo 'cannot open libnss3.so' >&2")
	for program, want := range map[string]string{program: ErrNoSandbox.Error(), other: "libnss3", "/no/such/browser": "no such file"} {
		_, err := New(Options{Path: program}).Draw(t.Context(), new(site).job(done))
		if _, ok := errors.AsType[*StartError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a StartError with %q", err, want)
		}
	}
	b := New(Options{Path: program, NoSandbox: true, Timeout: time.Minute})
	defer b.Close()
	wantHTML(t, draw(t, b, new(site).job(done)), "come to its end")

	t.Setenv("PATH", "")
	if _, err := New(Options{}).Draw(t.Context(), new(site).job(done)); !errors.Is(err, ErrNoBrowser) {
		t.Errorf("with no browser: %v", err)
	}
}
