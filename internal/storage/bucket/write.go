package bucket

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/storage/volume"
)

const (
	// A larger file goes in parts of partSize, so that a cut connection costs one of them.
	partSize    = 16 << 20
	partsAtOnce = 4
	// mostParts is S3's limit.
	mostParts = 10_000
	// abortWait bounds the tidying up after a failure or a signal. [Prefix.Sweep] does what is left.
	abortWait = time.Second
)

// Put implements [volume.Target]. The server refuses what does not arrive as it was read.
func (p Prefix) Put(name string, content *io.SectionReader) error {
	if content.Size() > partSize {
		return p.failure("send", name, p.putInParts(name, content))
	}
	sum, err := contentMD5(content)
	if err == nil {
		_, err = p.client.PutObject(p.ctx, &s3.PutObjectInput{Bucket: &p.bucket, Key: p.key(name), Body: content, ContentMD5: sum})
	}
	return p.failure("send", name, err)
}

func (p Prefix) putInParts(name string, content *io.SectionReader) error {
	upload, err := p.client.CreateMultipartUpload(p.ctx, &s3.CreateMultipartUploadInput{Bucket: &p.bucket, Key: p.key(name)})
	if err != nil {
		return err
	}
	parts, err := p.putParts(name, upload.UploadId, content)
	if err == nil {
		_, err = p.client.CompleteMultipartUpload(p.ctx, &s3.CompleteMultipartUploadInput{Bucket: &p.bucket, Key: p.key(name),
			UploadId: upload.UploadId, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts}})
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(p.ctx), abortWait)
		defer cancel()
		p.abort(ctx, p.key(name), upload.UploadId)
	}
	return err
}

func (p Prefix) putParts(name string, upload *string, content *io.SectionReader) ([]types.CompletedPart, error) {
	size := max(partSize, content.Size()/mostParts+1)
	parts := make([]types.CompletedPart, (content.Size()+size-1)/size)
	group, ctx := errgroup.WithContext(p.ctx)
	group.SetLimit(partsAtOnce)
	for i := range parts {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			offset, number := int64(i)*size, aws.Int32(int32(i+1))
			part := io.NewSectionReader(content, offset, min(size, content.Size()-offset))
			sum, err := contentMD5(part)
			if err != nil {
				return err
			}
			sent, err := p.client.UploadPart(ctx, &s3.UploadPartInput{Bucket: &p.bucket, Key: p.key(name),
				UploadId: upload, PartNumber: number, Body: part, ContentMD5: sum})
			if err != nil {
				return err
			}
			parts[i] = types.CompletedPart{PartNumber: number, ETag: sent.ETag}
			return nil
		})
	}
	return parts, group.Wait()
}

func contentMD5(content *io.SectionReader) (*string, error) {
	sum := md5.New()
	_, err := io.CopyN(sum, io.NewSectionReader(content, 0, content.Size()), content.Size())
	return aws.String(base64.StdEncoding.EncodeToString(sum.Sum(nil))), err
}

func (p Prefix) abort(ctx context.Context, key, upload *string) {
	p.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &p.bucket, Key: key, UploadId: upload})
}

// Sweep implements [volume.Target]. It ignores a refusal: a backup needs no right to list or abort uploads.
func (p Prefix) Sweep() error {
	found, err := p.client.ListMultipartUploads(p.ctx, &s3.ListMultipartUploadsInput{Bucket: &p.bucket, Prefix: &p.prefix})
	if errorCode(err) != "" {
		return nil
	} else if err != nil {
		return p.failure("list", "", err)
	}
	for _, upload := range found.Uploads {
		name, isUnder := strings.CutPrefix(aws.ToString(upload.Key), p.prefix)
		if isUnder && volume.IsName(name) {
			p.abort(p.ctx, upload.Key, upload.UploadId)
		}
	}
	return nil
}
