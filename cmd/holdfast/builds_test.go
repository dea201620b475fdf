package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

// A buildFolder is a user's repository, in which programs reach only a stand-in web.
type buildFolder struct {
	*testing.T
	dir string
	web *webtest.Web
}

func newBuildFolder(t *testing.T, programs ...string) buildFolder {
	for _, program := range append(programs, "git") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	t.Parallel()
	b := buildFolder{t, t.TempDir(), newWeb(t)}
	b.web.Handle("a.test", webtest.Site{})
	b.run(0, nil, "git", "init")
	return b
}

func (b buildFolder) write(name, text string) {
	path := filepath.Join(b.dir, name)
	os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		b.Fatal(err)
	}
}

func (b buildFolder) read(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return string(data)
}

func (b buildFolder) run(status int, env []string, program string, args ...string) string {
	b.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = b.dir, slices.Concat(process(b.web, b.dir).Env, env)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		b.Fatalf("%s: %v, want exit status %d:\n%s", program, err, status, out)
	}
	return string(out)
}

type actionStep struct {
	ID, If, Run string
	Env         map[string]string
}

func (b buildFolder) actionSteps() map[string]actionStep {
	var action struct{ Runs struct{ Steps []actionStep } }
	if err := yaml.Unmarshal([]byte(b.read("../../action.yml")), &action); err != nil {
		b.Fatal(err)
	}
	steps := map[string]actionStep{}
	for _, step := range action.Runs.Steps {
		if steps[step.ID] = step; strings.Contains(step.Run, "${{") {
			b.Errorf("step %s has an expression in its script", step.ID)
		}
	}
	return steps
}

// shell runs a step as the runner does, with the inputs in place of their expressions.
func (b buildFolder) shell(status int, step actionStep, inputs map[string]string, env ...string) string {
	b.Helper()
	for name, value := range step.Env {
		if input, ok := strings.CutPrefix(value, "${{ inputs."); ok {
			value = inputs[strings.TrimSuffix(input, " }}")]
		}
		env = append(env, name+"="+value)
	}
	checkout, _ := filepath.Abs("../..")
	env = append(env, "GITHUB_ACTION_PATH="+checkout, "RUNNER_TEMP="+filepath.Join(b.dir, "temp"), "GITHUB_OUTPUT="+filepath.Join(b.dir, "output"))
	return b.run(status, env, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
}

func TestActionBuilds(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	b := newBuildFolder(t, "bash", "go")
	steps := b.actionSteps()
	b.shell(0, steps["keys"], nil, "GITHUB_RUN_ID=7", "GITHUB_RUN_ATTEMPT=1")
	if got := b.read(filepath.Join(b.dir, "output")); !regexp.MustCompile(`^sources=[0-9a-f]{40,}\nunique=7-1-\d+\n$`).MatchString(got) {
		t.Errorf("the keys are %q", got)
	}
	b.shell(0, steps["build"], nil, os.Environ()...)
	b.run(0, nil, filepath.Join(b.dir, "temp/holdfast/bin/holdfast"), "--version")
}

func TestActionChecks(t *testing.T) {
	b := newBuildFolder(t, "bash")
	steps := b.actionSteps()
	b.write("temp/holdfast/bin/holdfast", "#!/bin/sh\necho \"token $GITHUB_TOKEN\"\nexec holdfast \"$@\"\n")
	const odd = `--a "b" $(touch ran) *.md`
	b.write(odd, "https://a.test/lost https://a.test/draft")
	inputs := map[string]string{"token": "t0k", "paths": "\n  " + odd + "\r\n", "args": "--exclude=draft\n\n--contact=`touch ran`"}
	out := b.shell(1, steps["check"], inputs)
	if !strings.Contains(out, "token t0k\n") || strings.Count(out, "::error file="+odd) != 1 {
		t.Errorf("the step printed:\n%s", out)
	}
	inputs["changed-since"] = "main; touch ran"
	if out := b.shell(2, steps["check"], inputs); !strings.Contains(out, `no commit "main; touch ran"`) {
		t.Errorf("the step printed:\n%s", out)
	}
	b.shell(0, steps["check"], map[string]string{"paths": odd, "args": "--exclude=a.test"})
	if got := b.read(filepath.Join(b.dir, "output")); got != "status=1\nstatus=2\nstatus=0\n" {
		t.Errorf("the outputs are %q", got)
	}
	if _, err := os.Stat(filepath.Join(b.dir, "ran")); err == nil {
		t.Error("an input was run as a command")
	}
	if b.read(filepath.Join(b.dir, "temp/holdfast/store/index.db")) == "" || !strings.HasPrefix(steps["save"].If, "always()") {
		t.Error("a failed check would not save its store")
	}
}

// TestActionLint lints the manual's workflow. actionlint reads no action's steps, so they go into a workflow too.
func TestActionLint(t *testing.T) {
	b := newBuildFolder(t, "actionlint")
	action := b.read("../../action.yml")
	_, example, _ := strings.Cut(b.read("../../docs/builds.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	b.write("action.yml", action)
	b.write(".github/workflows/example.yml", regexp.MustCompile(`\S+/holdfast@\S+`).ReplaceAllString(example, "./"))

	inputs := regexp.MustCompile(`(?s)\ninputs:\n(.*?)\n\n`).FindStringSubmatch(action)[1]
	inputs = regexp.MustCompile(`default: .*`).ReplaceAllString(strings.ReplaceAll("\n"+inputs, "\n", "\n    "), "type: string")
	_, steps, _ := strings.Cut(action, "\n  steps:\n")
	b.write(".github/workflows/steps.yml", "on:\n  workflow_call:\n    inputs:"+inputs+"\njobs:\n  steps:\n    runs-on: ubuntu-latest\n    steps:\n"+steps)
	b.run(0, nil, "actionlint")
}

func TestPreCommitHook(t *testing.T) {
	b := newBuildFolder(t, "pre-commit")
	env := []string{"PRE_COMMIT_HOME=" + t.TempDir()}
	hooks := b.read("../../.pre-commit-hooks.yaml")
	b.write("hooks.yaml", hooks)
	b.run(0, env, "pre-commit", "validate-manifest", "hooks.yaml")
	// The same hook, with the program under test in place of one that pre-commit builds.
	b.write(".pre-commit-config.yaml", "repos:\n- repo: local\n  hooks:\n  "+strings.NewReplacer("\n", "\n  ", "golang", "system").Replace(hooks))
	for _, c := range []struct {
		name, text string
		status     int
	}{{"logo.png", "\x89PNG\x00", 0}, {"-words.md", "No link.", 0}, {"post.md", "https://a.test/lost", 1}} {
		b.write(c.name, c.text)
		b.run(0, nil, "git", "add", "--", ".pre-commit-config.yaml", c.name)
		if out := b.run(c.status, env, "pre-commit", "run"); c.status == 1 && !strings.Contains(out, "post.md:1") {
			t.Errorf("the hook printed:\n%s", out)
		}
	}
}
