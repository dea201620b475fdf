//go:build unix

package render

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// nobody is the user and the group that the browser runs as in place of root.
const nobody = 65534

// warden is a script that outlives holdfast by a moment, however that ends. It reads
// the browser's process group, and cleans up when its input closes.
const warden = `trap '' HUP INT TERM
read group; read _
[ -z "$group" ] || kill -s KILL -- "-$group"
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`

// launch starts a browser that reads commands from in and answers on out.
// When kill returns, nothing is left of it, and nothing more is written to output.
func launch(path string, opts Options, in, out *os.File, output io.Writer) (kill func(), err error) {
	home, err := os.MkdirTemp(tempDir(), "holdfast-browser-")
	if err != nil {
		return nil, err
	}
	guard := shell(home, warden, home)
	leash, err := guard.StdinPipe()
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(home, nobody, nobody)
	}
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		os.Remove(home)
		return nil, err
	}

	// Only Linux counts mapped memory as data. If the limit is lower already, it stays.
	limited := fmt.Sprintf(`ulimit -c 0; ulimit -d %d 2>/dev/null; exec "$@"`, maxMemory>>10)
	cmd := shell(home, limited, append([]string{path}, arguments(opts, filepath.Join(home, "profile"))...)...)
	cmd.ExtraFiles = []*os.File{in, out}
	cmd.Stderr, cmd.WaitDelay = output, time.Second
	kill = func() {
		leash.Close()
		guard.Wait()
		// The group's number cannot go to another process before this.
		cmd.Wait()
	}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	fmt.Fprintln(leash, cmd.Process.Pid)
	return kill, nil
}

// shell returns a script's command. It has a process group of its own, and none of our environment or privileges.
func shell(home, script string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", script, "holdfast-browser"}, args...)...)
	cmd.Dir = "/"
	cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "TZ=UTC", "PATH=/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// tempDir returns a folder for temporary files that the browser can use.
func tempDir() string {
	// The browser makes a socket some 70 bytes further down, and a socket's path has about 104.
	const maxLength = 30
	dir := os.TempDir()
	if !filepath.IsAbs(dir) || len(dir) > maxLength || os.Geteuid() == 0 && !isOpenToAll(dir) {
		return "/tmp"
	}
	return dir
}

func isOpenToAll(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == "/" || isOpenToAll(filepath.Dir(dir)))
}
