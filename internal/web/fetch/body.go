package fetch

import (
	"bytes"
	"crypto/sha256"
	"hash"
	"math/bits"
	"os"
	"sync"
)

// maxInMemory is the largest body that is not spooled to a file.
const maxInMemory = 256 << 10

// A Body is the bytes of a response as they came, still content-encoded.
// It may be read concurrently.
type Body struct {
	size   int64
	memory []byte // the whole body or, once there is a file, the buffer for writing it

	summed sync.Once
	sum    [32]byte

	spoolDir string
	file     *os.File
	digest   hash.Hash // of file; kept while writing, so that Sum need not read it back

	decoding decoding
}

func newBody(spoolDir string, expected int64) *Body {
	b := &Body{spoolDir: spoolDir}
	if 0 <= expected && expected <= maxInMemory {
		b.memory = borrow(int(expected) + 1) // with room for the read that finds the end
	}
	return b
}

// spare holds buffers by the logarithm of their size. Bodies would otherwise be
// most of what a run allocates.
var spare [bits.UintSize]sync.Pool

func borrow(size int) []byte {
	class := bits.Len(uint(max(size, 1<<10) - 1))
	if buffer, ok := spare[class].Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return make([]byte, 0, 1<<class)
}

func giveBack(buffer []byte) {
	if cap(buffer) > 0 {
		spare[bits.Len(uint(cap(buffer)-1))].Put(&buffer)
	}
}

// room returns the space for the next read, so that a small body is never copied.
func (b *Body) room() []byte {
	if len(b.memory) == cap(b.memory) {
		full := b.memory
		b.memory = append(borrow(max(2*len(full), 16<<10)), full...)
		giveBack(full)
	}
	return b.memory[len(b.memory):cap(b.memory)]
}

// add keeps p, which is the start of the last room.
func (b *Body) add(p []byte) (err error) {
	b.memory = b.memory[:len(b.memory)+len(p)]
	b.size += int64(len(p))
	if b.size <= maxInMemory {
		return nil
	}
	if b.file == nil {
		if b.spoolDir != "" {
			if err := os.MkdirAll(b.spoolDir, 0o700); err != nil {
				return err
			}
		}
		b.file, err = createSpool(b.spoolDir)
		if err != nil {
			return err
		}
		b.digest = sha256.New()
	}
	b.digest.Write(b.memory)
	_, err = b.file.Write(b.memory)
	b.memory = b.memory[:0]
	return err
}

// ReadAt implements [io.ReaderAt].
func (b *Body) ReadAt(p []byte, offset int64) (int, error) {
	if b.file != nil {
		return b.file.ReadAt(p, offset)
	}
	return bytes.NewReader(b.memory).ReadAt(p, offset)
}

// Size returns the number of bytes.
func (b *Body) Size() int64 { return b.size }

// Sum returns the SHA-256 digest.
func (b *Body) Sum() [32]byte {
	if b.file != nil {
		return [32]byte(b.digest.Sum(nil))
	}
	b.summed.Do(func() { b.sum = sha256.Sum256(b.memory) })
	return b.sum
}

// Close frees the body's memory and file. Closing again does nothing to the memory.
func (b *Body) Close() error {
	giveBack(b.memory)
	b.memory = nil
	b.decoding.close()
	if b.file != nil {
		return b.file.Close()
	}
	return nil
}
