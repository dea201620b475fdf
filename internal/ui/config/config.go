// Package config reads holdfast.toml: flags, rules for hosts, and declared sources.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/declared"
)

// DefaultName is the file that is read from the working folder.
const DefaultName = "holdfast.toml"

// MaxSize is the largest file that is read.
const MaxSize = 1 << 20

// A File is a configuration. The zero value is an empty one.
type File struct {
	path string
	// trusted says that the user named the file. One that was merely found may be a stranger's.
	trusted bool
	flags   []Flag
	tables  tables
	// lines holds the line of each key, by its dotted path.
	lines map[string]int
}

type tables struct {
	Host   map[string]hostTable     `toml:"host"`
	Source map[string]declared.Spec `toml:"source"`
}

// A Flag is a command-line flag that the file sets.
type Flag struct {
	Name   string
	Values []string
	// Where is the file and line, for messages.
	Where string
}

// Load reads the file at path or, if that is empty, [DefaultName] if there is
// one. isFlag says which names are flags of some command.
func Load(path string, isFlag func(name string) bool) (*File, error) {
	f := &File{path: path, trusted: path != "", lines: map[string]int{}}
	if !f.trusted {
		f.path = DefaultName
	}
	text, err := readText(f.path)
	if !f.trusted && errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, err
	}
	if err := f.parse(text, isFlag); err != nil {
		return nil, err
	}
	// A mistake is reported by every command, whether or not it needs the secrets.
	if _, err := f.rules(noSecret); err != nil {
		return nil, err
	}
	_, err = f.Sources()
	return f, err
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, MaxSize+1), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: larger than %d MiB", path, MaxSize>>20)
	}
	return text, err
}

func (f *File) parse(text []byte, isFlag func(string) bool) error {
	// Flags are whatever the commands define, so they have no struct to decode into.
	var top map[string]any
	if err := toml.Unmarshal(text, &top); err != nil {
		return f.decodeError(err)
	}
	f.indexLines(text)
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&f.tables)
	if unknown := (*toml.StrictMissingError)(nil); errors.As(err, &unknown) {
		for _, e := range unknown.Errors {
			key := e.Key()
			line, _ := e.Position()
			switch isTable := key[0] == "host" || key[0] == "source"; {
			case !isTable && !isFlag(flagName(key[0])):
				return fmt.Errorf("%s:%d: unknown key %q", f.path, line, key[0])
			case key[0] == "host" && len(key) > 2 && !strings.Contains(key[1], "."):
				return fmt.Errorf(`%s:%d: unknown key %q; a host's name needs quotes, as in [host."example.org"]`, f.path, line, key[2])
			case isTable:
				return fmt.Errorf("%s:%d: unknown key %q", f.path, line, key[len(key)-1])
			}
		}
	} else if err != nil {
		return f.decodeError(err)
	}

	for _, key := range slices.Sorted(maps.Keys(top)) {
		if key == "host" || key == "source" {
			continue
		}
		flag := Flag{Name: flagName(key), Where: f.where(key)}
		values, isList := top[key].([]any)
		if !isList {
			values = []any{top[key]}
		}
		for _, value := range values {
			switch value.(type) {
			case []any, map[string]any:
				return fmt.Errorf("%s: %s takes a value or a list of values", flag.Where, key)
			}
			flag.Values = append(flag.Values, fmt.Sprint(value))
		}
		f.flags = append(f.flags, flag)
	}
	return nil
}

func flagName(key string) string { return strings.ReplaceAll(key, "_", "-") }

func (f *File) decodeError(err error) error {
	if bad := (*toml.DecodeError)(nil); errors.As(err, &bad) {
		line, _ := bad.Position()
		return fmt.Errorf("%s:%d: %s", f.path, line, strings.TrimPrefix(bad.Error(), "toml: "))
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

const keySeparator = "\x00"

func (f *File) indexLines(text []byte) {
	var parser unstable.Parser
	parser.Reset(text)
	var table []string
	line, counted := 1, 0
	for parser.NextExpression() {
		expression, path := parser.Expression(), slices.Clip(table)
		if expression.Kind != unstable.KeyValue {
			path = nil
		}
		for parts := expression.Key(); parts.Next(); {
			offset := int(parts.Node().Raw.Offset)
			line, counted = line+bytes.Count(text[counted:offset], []byte("\n")), offset
			path = append(path, string(parts.Node().Data))
			if key := strings.Join(path, keySeparator); f.lines[key] == 0 {
				f.lines[key] = line
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
}

// where returns the file and the line of a key, or of the nearest table that holds it.
func (f *File) where(path ...string) string {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if line := f.lines[strings.Join(path, keySeparator)]; line > 0 {
			return fmt.Sprintf("%s:%d", f.path, line)
		}
	}
	return f.path
}

// Flags that a stranger could do harm with: by reaching other addresses, by
// changing files, by running programs, or by laying the store open.
var (
	trustedFlags = []string{"proxy", "allow-private", "write", "update-baseline", "from", "site", "addr", "include-private", "repair", "forget", "config", "discussions", "wayback",
		"browser", "no-browser-sandbox", "notify", "metrics"}
	pathFlags = []string{"store", "root", "to"}
)

// Flags returns those of the file's flags that wanted picks, with variables expanded.
func (f *File) Flags(wanted func(name string) bool) ([]Flag, error) {
	var flags []Flag
	for _, flag := range f.flags {
		isOff := slices.Equal(flag.Values, []string{"false"})
		if !f.trusted && slices.Contains(trustedFlags, flag.Name) && !isOff {
			return nil, fmt.Errorf("%s: %s is honoured only on the command line, or in a file named by --config", flag.Where, flag.Name)
		}
		if !wanted(flag.Name) {
			continue
		}
		flag.Values = slices.Clone(flag.Values)
		for i, value := range flag.Values {
			value, err := expand(value, os.LookupEnv)
			if err == nil && slices.Contains(pathFlags, flag.Name) {
				value, err = f.resolvePath(value)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", flag.Where, flag.Name, err)
			}
			flag.Values[i] = value
		}
		flags = append(flags, flag)
	}
	return flags, nil
}

// resolvePath reads a path as relative to the file.
func (f *File) resolvePath(path string) (string, error) {
	folder := filepath.Dir(f.path)
	if f.trusted && filepath.IsAbs(path) {
		return path, nil
	}
	if !f.trusted {
		root, err := os.OpenRoot(folder)
		if err != nil {
			return "", err
		}
		defer root.Close()
		// A Root refuses to leave its folder through a symbolic link too.
		if _, err := root.Stat(filepath.Clean(path)); !filepath.IsLocal(path) || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", errors.New("a path outside this folder is honoured only in a file named by --config")
		}
	}
	resolved := filepath.Join(folder, path)
	if strings.HasSuffix(path, "/") {
		resolved += "/"
	}
	return resolved, nil
}

var variablePattern = regexp.MustCompile(`\$\{([^}]*)\}`)

// expand replaces ${HOLDFAST_…}. Any other variable is refused, so that the file cannot read the environment's secrets.
func expand(text string, lookUp func(string) (string, bool)) (_ string, err error) {
	return variablePattern.ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[2 : len(reference)-1]
		if !strings.HasPrefix(name, "HOLDFAST_") {
			err = fmt.Errorf("only HOLDFAST_* variables are expanded, not %s", name)
			return ""
		}
		value, set := lookUp(name)
		if !set {
			err = fmt.Errorf("the variable %s is not set", name)
		}
		return value
	}), err
}

// Sources returns the sources that the file declares.
func (f *File) Sources() (sources.Registry, error) {
	var registry sources.Registry
	for _, name := range slices.Sorted(maps.Keys(f.tables.Source)) {
		spec := f.tables.Source[name]
		spec.Name, spec.Trusted = name, f.trusted
		source, err := declared.New(spec)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.where("source", name), err)
		}
		registry = append(registry, source)
	}
	return registry, nil
}
