package bucket

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/holdfast/holdfast/internal/storage/volume"
)

const (
	// blockSize is what one request reads.
	blockSize = 4 << 20
	// blocksKept lets a record be checked and then copied with no second download.
	blocksKept = 3
)

// An object is a [volume.File] that is fetched by blocks.
type object struct {
	prefix Prefix
	name   string
	size   int64

	mu     sync.Mutex
	blocks []block // oldest first
	// err stands for all later reads, so that a search past the "damage" does not wait out every block.
	err error
}

type block struct {
	offset int64
	data   []byte
}

// Open implements [volume.Volume].
func (p Prefix) Open(name string) (volume.File, error) {
	first, size, err := p.fetch(name, 0)
	switch errorCode(err) {
	case "NoSuchKey":
		return nil, volume.ErrAbsent
	case "InvalidRange":
		return &object{}, nil // it is empty
	}
	if err != nil {
		return nil, p.failure("read", name, err)
	}
	return &object{prefix: p, name: name, size: size, blocks: []block{first}}, nil
}

func (o *object) Size() int64 { return o.size }

// Close returns the failure of any read, which must not pass for damage.
func (o *object) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}

func (o *object) ReadAt(p []byte, offset int64) (n int, _ error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for n < len(p) {
		if offset >= o.size {
			return n, io.EOF
		}
		data, err := o.from(offset)
		if err != nil {
			return n, &volume.ReadError{Err: err}
		}
		copied := copy(p[n:], data)
		n += copied
		offset += int64(copied)
	}
	return n, nil
}

// from returns the bytes from offset to the end of its block.
func (o *object) from(offset int64) ([]byte, error) {
	start := offset - offset%blockSize
	if i := slices.IndexFunc(o.blocks, func(b block) bool { return b.offset == start }); i >= 0 {
		return o.blocks[i].data[offset-start:], nil
	}
	if o.err != nil {
		return nil, o.err
	}
	b, size, err := o.prefix.fetch(o.name, start)
	// A later backup may have replaced it with a longer one that starts the same.
	if err == nil && size < o.size {
		err = errors.New("it has become shorter")
	}
	if err != nil {
		o.err = o.prefix.failure("read", o.name, err)
		return nil, o.err
	}
	b.data = b.data[:min(blockSize, o.size-start)]
	if len(o.blocks) == blocksKept {
		o.blocks = slices.Delete(o.blocks, 0, 1)
	}
	o.blocks = append(o.blocks, b)
	return b.data[offset-start:], nil
}

// fetch returns a block and the object's size. The library tries a request again, but not one whose body breaks off.
func (p Prefix) fetch(name string, offset int64) (_ block, size int64, _ error) {
	request := &s3.GetObjectInput{Bucket: &p.bucket, Key: p.key(name), Range: aws.String(fmt.Sprintf("bytes=%d-%d", offset, offset+blockSize-1))}
	for try := 1; ; try++ {
		answer, err := p.client.GetObject(p.ctx, request)
		if err != nil {
			return block{}, 0, err
		}
		size, err := sizeOf(answer, offset)
		if err != nil {
			answer.Body.Close()
			return block{}, 0, err
		}
		data := make([]byte, min(blockSize, size-offset))
		_, err = io.ReadFull(answer.Body, data)
		answer.Body.Close()
		if err == nil {
			return block{offset, data}, size, nil
		}
		if try >= p.client.Options().RetryMaxAttempts {
			return block{}, 0, fmt.Errorf("the connection broke off: %v", err)
		}
	}
}

// sizeOf returns the size of the object, of which an answer must have the part from offset on.
func sizeOf(answer *s3.GetObjectOutput, offset int64) (int64, error) {
	if answer.ContentRange == nil && answer.ContentLength != nil && offset == 0 {
		return *answer.ContentLength, nil
	}
	var first, last, size int64
	_, err := fmt.Sscanf(aws.ToString(answer.ContentRange), "bytes %d-%d/%d", &first, &last, &size)
	if err != nil || first != offset || size < offset {
		return 0, fmt.Errorf("the server gave the range %q for one from byte %d", aws.ToString(answer.ContentRange), offset)
	}
	return size, nil
}
