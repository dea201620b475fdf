// Package bucket is a [volume.Target] in S3, or in any server that speaks its protocol.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/holdfast/holdfast/internal/storage/volume"
)

// Scheme starts the address of a bucket.
const Scheme = "s3://"

const (
	// defaultRegion is what servers that have no regions expect.
	defaultRegion = "us-east-1"
	defaultTries  = 5
)

// A Prefix is the objects directly under one prefix of a bucket.
type Prefix struct {
	// ctx is that of the whole job, since an [io.ReaderAt] takes none.
	ctx    context.Context
	client *s3.Client
	bucket string
	prefix string // empty, or ending in a slash
}

// Open returns the prefix at s3://bucket/prefix, by the usual AWS settings. It is of use until ctx ends.
func Open(ctx context.Context, address string) (Prefix, error) {
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(address, Scheme), "/")
	if strings.ContainsAny(bucket, ":@") {
		return Prefix{}, errors.New("an address is s3://bucket/prefix; the server goes in AWS_ENDPOINT_URL, and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if bucket == "" {
		return Prefix{}, fmt.Errorf("%s names no bucket", address)
	}
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(giveUpOnSilence)),
		config.WithLogger(logging.Nop{}))
	if err != nil {
		return Prefix{}, fmt.Errorf("the AWS settings: %w", err)
	}
	settings.Region = cmp.Or(settings.Region, defaultRegion)
	settings.RetryMaxAttempts = cmp.Or(settings.RetryMaxAttempts, defaultTries)
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil && os.Getenv("HOLDFAST_S3_ADDRESSING") != "virtual"
		// Many servers refuse Amazon's newer checksums. All know Content-MD5, and records have their own digests.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return Prefix{ctx: ctx, client: client, bucket: bucket}.Under(prefix), nil
}

// Under returns the prefix that is a folder of p.
func (p Prefix) Under(folder string) Prefix {
	for name := range strings.FieldsFuncSeq(folder, func(r rune) bool { return r == '/' }) {
		p.prefix += name + "/"
	}
	return p
}

// Path implements [volume.Volume].
func (p Prefix) Path(name string) string { return Scheme + p.bucket + "/" + p.prefix + name }

func (p Prefix) key(name string) *string { return aws.String(p.prefix + name) }

// List implements [volume.Volume]. A prefix that has no objects is an empty volume.
func (p Prefix) List() ([]volume.Info, error) {
	var files []volume.Info
	query := &s3.ListObjectsV2Input{Bucket: &p.bucket, Prefix: &p.prefix, Delimiter: aws.String("/")}
	for pages := s3.NewListObjectsV2Paginator(p.client, query); pages.HasMorePages(); {
		page, err := pages.NextPage(p.ctx)
		if err != nil {
			return nil, p.failure("list", "", err)
		}
		for _, object := range page.Contents {
			name := strings.TrimPrefix(aws.ToString(object.Key), p.prefix)
			if volume.IsName(name) {
				files = append(files, volume.Info{Name: name, Size: aws.ToInt64(object.Size)})
			}
		}
	}
	slices.SortFunc(files, func(a, b volume.Info) int { return strings.Compare(a.Name, b.Name) })
	return files, nil
}

// Delete implements [volume.Target].
func (p Prefix) Delete(name string) error {
	_, err := p.client.DeleteObject(p.ctx, &s3.DeleteObjectInput{Bucket: &p.bucket, Key: p.key(name)})
	if errorCode(err) == "NoSuchKey" {
		return nil
	}
	return p.failure("delete", name, err)
}

// failure names an object, and keeps of the server's refusal what a user can act on.
func (p Prefix) failure(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	var answer *awshttp.ResponseError
	var refusal smithy.APIError
	switch {
	case errors.As(err, &answer) && answer.HTTPStatusCode() == http.StatusMovedPermanently:
		err = fmt.Errorf("the bucket is in another region; set AWS_REGION=%s", answer.Response.Header.Get("X-Amz-Bucket-Region"))
	case errors.As(err, &refusal):
		err = fmt.Errorf("%s: %s", refusal.ErrorCode(), refusal.ErrorMessage())
	}
	return fmt.Errorf("%s %s: %w", verb, p.Path(name), err)
}

func errorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}
