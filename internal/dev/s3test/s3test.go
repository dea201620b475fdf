// Package s3test runs a real S3 server, SeaweedFS, on loopback for tests.
package s3test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Bucket is the one bucket of a [Server].
const Bucket = "archive"

const (
	accessKey = "test-access-key"
	secretKey = "test-secret-key"
	startWait = 2 * time.Minute
)

// A Server is an S3 server that checks signatures.
type Server struct {
	// Client reaches it directly, and Line is the way that [Server.Env] gives to programs.
	Client *s3.Client
	Line   *Line
}

// Start runs a server until the test ends, or skips the test if SeaweedFS is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	if _, err := exec.LookPath("weed"); err != nil || testing.Short() {
		t.Skip("it needs SeaweedFS's weed, and is not short")
	}
	dir := t.TempDir()
	identities := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, accessKey, secretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.raftHashicorp", "-master.electionTimeout=500ms", "-master.heartbeatInterval=300ms",
		"-master.volumeSizeLimitMB=256", "-volume.max=40", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"}
	flags := []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
	ports := FreePorts(t, len(flags))
	for i, flag := range flags {
		args = append(args, fmt.Sprintf("-%s=%d", flag, ports[i]))
	}
	address := fmt.Sprint("127.0.0.1:", ports[0])
	s := &Server{Line: newLine(t, address)}
	s.Client = s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: aws.String("http://" + address), UsePathStyle: true,
		RetryMaxAttempts: 1, Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, "")})
	Serve(t, dir, "weed", args, func() error {
		s.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String(Bucket)})
		return s.Put(t, "ready", "yes")
	})
	return s
}

// Env returns the settings that lead a program to the server, and keep it from any other and from the user's own.
func (s *Server) Env() []string {
	return []string{"AWS_ENDPOINT_URL=http://" + s.Line.address, "AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull}
}

// Put writes an object.
func (s *Server) Put(t testing.TB, key, content string) error {
	_, err := s.Client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: aws.String(Bucket), Key: &key, Body: strings.NewReader(content)})
	return err
}

// Objects returns the content of each object under a prefix, by key.
func (s *Server) Objects(t testing.TB, prefix string) map[string]string {
	t.Helper()
	listed, err := s.Client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: aws.String(Bucket), Prefix: &prefix})
	if err != nil {
		t.Fatal(err)
	}
	objects := map[string]string{}
	for _, object := range listed.Contents {
		got, err := s.Client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: aws.String(Bucket), Key: object.Key})
		if err != nil {
			t.Fatal(err)
		}
		content, err := io.ReadAll(got.Body)
		got.Body.Close()
		if err != nil {
			t.Fatal(err)
		}
		objects[*object.Key] = string(content)
	}
	return objects
}

// FreePorts returns ports of loopback that nothing listens on.
func FreePorts(t testing.TB, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// Serve runs a program in dir until the test ends, and returns once ready gives no error.
func Serve(t testing.TB, dir, program string, args []string, ready func() error) {
	t.Helper()
	var log strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}, &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		cmd.Process.Kill()
		<-ended
	})
	defer time.AfterFunc(startWait, func() { cmd.Process.Kill() }).Stop()
	for err := ready(); err != nil; err = ready() {
		select {
		case <-ended:
			t.Fatalf("%s did not start: %v\n%s", program, err, log.String()[max(0, log.Len()-4000):])
		case <-time.After(200 * time.Millisecond):
		}
	}
}
