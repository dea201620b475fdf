package gather

import (
	"context"
	"os"

	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/link"
)

// recordFile tells the store of a file's links, whether or not they count in this run.
func (j *Job) recordFile(file extract.File) error {
	if file.Name == "" || file.Name == extract.StdinName {
		return nil
	}
	return j.record.Read(file.Name, func(yield func(link.Mention, bool) bool) {
		for _, l := range file.Links {
			if !yield(l.Mention, l.Finding == nil && !j.excludes(l)) {
				return
			}
		}
	}, file.More)
}

// recordFolders tells the store that the input folders hold no other files that count.
func (j *Job) recordFolders() {
	for _, input := range j.Inputs {
		if info, err := os.Stat(input); err == nil && info.IsDir() {
			j.record.Covered(input)
		}
	}
}

func (j *Job) saveCitations(ctx context.Context) error {
	err := j.record.SaveCitations(ctx)
	if ctx.Err() != nil {
		return nil // the next run saves the rest
	}
	return err
}
