package config

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// ReadPatterns reads a file of regular expressions, one a line, with comments after "#". One that is missing has none.
func ReadPatterns(path string) (patterns []string, _ error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if _, err := Patterns([]string{line}); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		patterns = append(patterns, line)
	}
	return patterns, nil
}
