package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

const startTimeout = time.Minute

// The size of the window.
const width, height = 1280, 800

func arguments(opts Options, profile string) []string {
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile,
		fmt.Sprintf("--window-size=%d,%d", width, height), "--hide-scrollbars", "--mute-audio", "--lang=en-US",
		fmt.Sprintf("--js-flags=--max-old-space-size=%d", maxHeap>>20),

		// What is not intercepted, such as a WebSocket, goes to a proxy whose name does not resolve.
		"--proxy-server=http://nowhere.invalid", "--proxy-bypass-list=<-loopback>", "--host-resolver-rules=MAP * ~NOTFOUND",
		// UDP needs neither a proxy nor a name. The shell and the browser spell the switch differently.
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp", "--disable-quic",
		"--block-new-web-contents", "--deny-permission-prompts", "--no-pings",

		// A page's frames stay in its process, where they share its clock and its interception.
		"--disable-site-isolation-trials",
		"--disable-features=IsolateSandboxedIframes,WebRtcHideLocalIpsWithMdns,MediaRouter,BackForwardCache,Prerender2,Translate,OptimizationHints,PaintHolding,SpareRendererForSitePerProcess",
		"--blink-settings=lazyLoadEnabled=false",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",

		"--no-first-run", "--no-default-browser-check", "--no-startup-window", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-extensions", "--disable-default-apps", "--disable-breakpad", "--disable-crash-reporter",
		"--password-store=basic", "--use-mock-keychain", "--disable-gpu", "--disable-software-rasterizer",
		// A container's /dev/shm is too small.
		"--disable-dev-shm-usage",
	}
	if opts.UserAgent != "" {
		args = append(args, "--user-agent="+opts.UserAgent)
	}
	if opts.NoSandbox {
		args = append(args, "--no-sandbox")
	}
	return args
}

// A process is a running browser.
type process struct {
	conn *conn
	// stop ends the browser and its children, and removes its profile.
	stop func()
}

// startAny starts the first browser that will start. If none does, the error is that of the first.
func startAny(ctx context.Context, opts Options) (*process, error) {
	paths := []string{opts.Path}
	if opts.Path == "" {
		paths = Installed()
	}
	var first error
	for _, path := range paths {
		p, err := start(ctx, path, opts)
		if err == nil {
			return p, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, cmp.Or(first, ErrNoBrowser)
}

func start(ctx context.Context, path string, opts Options) (*process, error) {
	path, err := exec.LookPath(path)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ourIn, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirIn.Close(), ourOut.Close())
	}
	pipe := chromedp.NewPipeConn(ourIn, ourOut)
	var output opening
	kill, err := launch(path, opts, theirIn, theirOut, &output)
	theirIn.Close()
	theirOut.Close()
	if err != nil {
		pipe.Close()
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	p := &process{conn: newConn(pipe), stop: func() {
		kill()
		pipe.Close()
	}}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if _, err = call(ctx, p.conn.browser(), browser.GetVersion, cdp.Empty{}); err == nil {
		return p, nil
	}
	p.stop()
	said := strings.TrimSpace(string(output))
	if !opts.NoSandbox && blamesSandbox(said) {
		return nil, fmt.Errorf("start %s: %w", path, ErrNoSandbox)
	}
	lastLine := said[strings.LastIndexByte(said, '\n')+1:]
	return nil, fmt.Errorf("start %s: %s", path, cmp.Or(lastLine, "it does not answer as Chromium does"))
}

func blamesSandbox(output string) bool {
	output = strings.ToLower(output)
	return strings.Contains(output, "sandbox") || strings.Contains(output, "new namespace")
}

// An opening keeps the start of what is written to it.
type opening []byte

func (o *opening) Write(p []byte) (int, error) {
	const limit = 16 << 10
	*o = append(*o, p[:min(len(p), limit-len(*o))]...)
	return len(p), nil
}
