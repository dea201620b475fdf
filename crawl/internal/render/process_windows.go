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

// launch starts a browser that reads commands from in and answers on out.
// When kill returns, nothing is left of it, and nothing more is written to output.
// If holdfast is killed, the browser ends because its pipe closes.
func launch(path string, opts Options, in, out *os.File, output io.Writer) (kill func(), err error) {
	home, err := os.MkdirTemp("", "holdfast-browser-")
	if err != nil {
		return nil, err
	}
	pipes := fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", in.Fd(), out.Fd())
	cmd := exec.Command(path, append(arguments(opts, filepath.Join(home, "profile")), pipes)...)
	cmd.Env = []string{"TEMP=" + home, "TMP=" + home}
	for _, name := range []string{"SystemRoot", "SystemDrive", "ProgramFiles", "ProgramData", "LocalAppData"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags:              syscall.CREATE_NEW_PROCESS_GROUP,
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(in.Fd()), syscall.Handle(out.Fd())},
	}
	cmd.Stderr, cmd.WaitDelay = output, time.Second
	if err := cmd.Start(); err != nil {
		os.Remove(home)
		return nil, err
	}
	return func() {
		cmd.Process.Kill()
		cmd.Wait()
		// Its children take a moment to let go of their files.
		for try := 0; os.RemoveAll(home) != nil && try < 50; try++ {
			time.Sleep(100 * time.Millisecond)
		}
	}, nil
}
