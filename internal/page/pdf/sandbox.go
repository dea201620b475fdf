package pdf

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// maxSandboxes is how many files are read at once.
	maxSandboxes = 4
	wasmPageSize = 64 << 10
)

// newSandbox waits until there is room for one more.
func newSandbox() (pdfium.Pdfium, error) {
	sandboxes, err := pool()
	if err != nil {
		return nil, err
	}
	return sandboxes.GetInstanceWithContext(context.Background())
}

// pool compiles PDFium when the first PDF is met. That takes seconds, so the
// result is kept in the user's cache folder, if there is one and it works.
var pool = sync.OnceValues(func() (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemory / wasmPageSize).
		WithCloseOnContextDone(true)
	if sandboxes, err := startCached(config); err == nil {
		return sandboxes, nil
	}
	return start(config)
})

func startCached(config wazero.RuntimeConfig) (pdfium.Pool, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "holdfast-pdfium"))
	if err != nil {
		return nil, err
	}
	return start(config.WithCompilationCache(cache))
}

func start(config wazero.RuntimeConfig) (pdfium.Pool, error) {
	cores := runtime.GOMAXPROCS(0)
	return webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), cores),
		RuntimeConfig: config,
		MaxTotal:      min(cores, maxSandboxes),
		FSConfig:      wazero.NewFSConfig(), // The default would mount the whole disk.
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
}

// firstLine leaves out the stack that comes with a fault in the sandbox.
func firstLine(err error) error {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(line)
}
