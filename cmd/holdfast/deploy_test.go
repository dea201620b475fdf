package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/dev/s3test"
)

func readManifest(t *testing.T, name string) []byte {
	manifest, err := os.ReadFile(filepath.Join("..", "..", "deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	return manifest
}

type container struct {
	Name          string
	Args          []string
	RestartPolicy string `yaml:"restartPolicy"`
}

// readJob returns how many pods a Job has, and their containers in the order in which they start.
func (k *keeper) readJob(name string) (pods int, _ []container) {
	var job struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct {
					Init       []container `yaml:"initContainers"`
					Containers []container
				}
			}
		}
	}
	k.check(yaml.Unmarshal(readManifest(k.T, name), &job))
	return max(job.Spec.Completions, 1), append(job.Spec.Template.Spec.Init, job.Spec.Template.Spec.Containers...)
}

// runPod runs containers as processes on a new disk, of which nothing is left afterwards.
func (k *keeper) runPod(containers []container, index int, env []string, bucket string) {
	data := k.TempDir()
	expand := strings.NewReplacer("$(SHARD)", strconv.Itoa(index), "$(BUCKET)", bucket, "/data", data)
	for _, c := range containers {
		args := slices.Clone(c.Args)
		for i := range args {
			args[i] = expand.Replace(args[i])
		}
		if c.RestartPolicy != "Always" {
			k.exits(0, env, args...)
			continue
		}
		sidecar := process(k.web, k.dir, args...)
		sidecar.Env = append(sidecar.Env, env...)
		said := make(chan struct{})
		out := &killer{lines: 1, arm: func() { close(said) }}
		sidecar.Stdout, sidecar.Stderr = out, out
		k.check(sidecar.Start())
		<-said
		defer func() {
			sidecar.Process.Kill()
			sidecar.Wait()
			k.wantIn(string(out.report), "the backup has")
		}()
	}
}

func TestTheJobsHandOverThroughABucket(t *testing.T) {
	t.Parallel()
	env, bucket := s3test.Start(t).Env(), "s3://"+s3test.Bucket+"/job"
	k, bodies := newKeeper(t), map[string]string{}
	for i := range 12 {
		bodies[fmt.Sprintf("https://site%d.test/file", i)] = randomBody(i, 100)
	}
	urls := k.serveBodies(bodies)
	k.check(os.WriteFile(filepath.Join(k.dir, "urls.csv"), []byte("url\n"+strings.Join(urls, "\n")), 0o600))
	for _, name := range []string{"shards.yaml", "finish.yaml"} {
		pods, containers := k.readJob(name)
		for index := range pods {
			k.runPod(containers, index, env, bucket)
		}
		// A pod that takes another's place goes on from what that has handed over.
		k.runPod(containers, 0, env, bucket)
	}
	k.restored(env, bucket+"/all").wantBodies(bodies, urls)
	if got := len(k.web.Requests()); got != 2*len(urls) {
		t.Errorf("%d requests for %d files and their robots.txt", got, len(urls))
	}
}

// An apiServer is Kubernetes' own, on loopback, with no nodes.
type apiServer struct {
	url    string
	client *http.Client
}

const apiToken = "test-token"

func startAPIServer(k *keeper) *apiServer {
	for _, program := range []string{"etcd", "kube-apiserver"} {
		if _, err := exec.LookPath(program); err != nil || testing.Short() {
			k.Skipf("it needs %s, and is not short", program)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	k.check(err)
	der, err := x509.MarshalECPrivateKey(key)
	k.check(err)
	k.check(os.WriteFile(filepath.Join(k.dir, "accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600))
	k.check(os.WriteFile(filepath.Join(k.dir, "tokens.csv"), []byte(apiToken+",admin,admin,system:masters\n"), 0o600))
	ports := s3test.FreePorts(k.T, 3)
	etcd, peer := fmt.Sprint("http://127.0.0.1:", ports[0]), fmt.Sprint("http://127.0.0.1:", ports[1])
	s3test.Serve(k.T, k.dir, "etcd", []string{"--unsafe-no-fsync", "--listen-client-urls=" + etcd, "--advertise-client-urls=" + etcd,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer}, func() error { return nil })
	// The server signs its own certificate.
	s := &apiServer{fmt.Sprint("https://127.0.0.1:", ports[2]), &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}}
	s3test.Serve(k.T, k.dir, "kube-apiserver", []string{"--etcd-servers=" + etcd, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", ports[2]),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--cert-dir=.",
		"--token-auth-file=tokens.csv", "--service-account-issuer=" + s.url, "--service-account-key-file=accounts.key",
		"--service-account-signing-key-file=accounts.key"},
		func() error {
			return s.create("/api/v1/namespaces", []byte(`{"metadata": {"name": "links", "labels": {"pod-security.kubernetes.io/warn": "restricted"}}}`))
		})
	return s
}

// create fails for a field that the server does not know, and for any warning.
func (s *apiServer) create(path string, manifest []byte) error {
	request, err := http.NewRequest(http.MethodPost, s.url+path+"?fieldValidation=Strict", bytes.NewReader(manifest))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + apiToken}, "Content-Type": {"application/yaml"}}
	answer, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	said, err := io.ReadAll(answer.Body)
	if warnings := answer.Header.Values("Warning"); answer.StatusCode != http.StatusCreated || len(warnings) > 0 {
		return fmt.Errorf("%s %q: %.500s", answer.Status, warnings, said)
	}
	return err
}

func TestKubernetesAcceptsTheJobs(t *testing.T) {
	t.Parallel()
	const jobs = "/apis/batch/v1/namespaces/links/jobs"
	server := startAPIServer(newKeeper(t))
	for _, name := range []string{"shards.yaml", "finish.yaml"} {
		manifest := readManifest(t, name)
		for i, mistake := range []struct{ right, wrong, said string }{
			{"workingDir:", "workDir:", "unknown field"},
			{"{name: tmp,", "{name: temp,", "Not found"},
			{"runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"},
		} {
			wrong := strings.NewReplacer(mistake.right, mistake.wrong, "\n  name: holdfast-", fmt.Sprintf("\n  name: wrong%d-", i)).Replace(string(manifest))
			if err := server.create(jobs, []byte(wrong)); err == nil || !strings.Contains(err.Error(), mistake.said) {
				t.Errorf("%s with %s: %v", name, mistake.wrong, err)
			}
		}
		if err := server.create(jobs, manifest); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
