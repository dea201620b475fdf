package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// TestTheJobsCommandsWork runs the containers of deploy/ as processes, in the order that a cluster would.
func TestTheJobsCommandsWork(t *testing.T) {
	k, bodies := newKeeper(t), map[string]string{}
	for i := range 12 {
		bodies[fmt.Sprintf("https://site%d.test/file", i)] = randomBody(i, 100)
	}
	urls := k.serveBodies(bodies)
	k.check(os.WriteFile(filepath.Join(k.dir, "urls.csv"), []byte("url\n"+strings.Join(urls, "\n")), 0o600))
	for _, name := range []string{"shards.yaml", "finish.yaml"} {
		var job struct {
			Spec struct {
				Completions int
				Template    struct {
					Spec struct {
						Init       []struct{ Args []string } `yaml:"initContainers"`
						Containers []struct{ Args []string }
					}
				}
			}
		}
		manifest, err := os.ReadFile(filepath.Join("..", "..", "deploy", name))
		k.check(err)
		k.check(yaml.Unmarshal(manifest, &job))
		pod := job.Spec.Template.Spec
		for index := range max(job.Spec.Completions, 1) {
			for _, container := range append(pod.Init, pod.Containers...) {
				k.run(strings.Fields(strings.ReplaceAll(strings.Join(container.Args, " "), "$(SHARD)", strconv.Itoa(index)))...)
			}
		}
	}
	k.check(os.Rename(filepath.Join(k.dir, "all"), k.store()))
	k.wantBodies(bodies, urls)
	if got := len(k.web.Requests()); got != 2*len(urls) {
		t.Errorf("%d requests for %d files and their robots.txt", got, len(urls))
	}
}
