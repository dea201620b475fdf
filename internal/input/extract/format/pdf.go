package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/holdfast/holdfast/internal/page/pdf"
)

// MaxPDFTime bounds the search for one PDF's links that can be clicked.
const MaxPDFTime = 20 * time.Second

// pdf reads the links that can be clicked, and those that are only printed.
func (s *scan) pdf(data []byte) error {
	if err := s.clickedLinks(data); err != nil {
		return err
	}
	file, err := pdf.Read(data)
	if err != nil {
		return err
	}
	clicked := make([]string, len(s.Refs))
	for i, ref := range s.Refs {
		clicked[i] = ref.URL
	}
	slices.Sort(clicked)
	for _, page := range file.Pages {
		s.unplaced(pdf.JoinURLs(page), span{})
	}
	// What is printed of a link that can be clicked may be cut short, by a line's end or by its author.
	printed := slices.DeleteFunc(s.Refs[len(clicked):], func(ref Ref) bool {
		i, _ := slices.BinarySearch(clicked, ref.URL)
		return i < len(clicked) && strings.HasPrefix(clicked[i], ref.URL)
	})
	s.Refs = s.Refs[:len(clicked)+len(printed)]
	s.dropRepeats()
	return nil
}

func (s *scan) clickedLinks(data []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), MaxPDFTime)
	defer cancel()
	// On its own goroutine, in case the parser sticks where it does not look at ctx.
	var urls []string
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer catch(&err)
		urls, err = pdfLinks(ctx, data)
	}()
	select {
	case <-ctx.Done():
		return fmt.Errorf("not read within the limit of %v for a PDF", MaxPDFTime)
	case err := <-done:
		if errors.Is(err, model.ErrMaxRecursionDepthExceeded) {
			return fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
		} else if err != nil {
			return fmt.Errorf("not a readable PDF: %w", err)
		}
	}
	for _, url := range urls {
		s.add(strings.Trim(url, " \r\n\x00"), 0, 0, derived)
	}
	return nil
}

// pdfLinks looks at every object. api.Annotations would first validate the
// file, and refuse many that viewers show.
func pdfLinks(ctx context.Context, data []byte) ([]string, error) {
	config := model.NewStatelessConfiguration()
	config.Limits.MaxDecodeBytes, config.Limits.MaxRecursionDepth = MaxSize, MaxDepth
	file, err := pdfcpu.Read(ctx, bytes.NewReader(data), config)
	if err != nil {
		return nil, err
	}
	var urls []string
	var visit func(types.Object)
	visit = func(object types.Object) {
		switch object := object.(type) {
		case types.Array:
			for _, element := range object {
				visit(element)
			}
		case types.Dict:
			if uri, err := file.Dereference(object["URI"]); err == nil && uri != nil {
				if url, err := types.StringOrHexLiteral(uri); err == nil && url != nil {
					urls = append(urls, *url)
				}
			}
			visit(object["A"])
			visit(object["Annots"])
		}
	}
	for _, number := range slices.Sorted(maps.Keys(file.Table)) {
		if entry := file.Table[number]; entry != nil && !entry.Free && entry.Generation != nil {
			object, err := file.Dereference(*types.NewIndirectRef(number, *entry.Generation))
			if err != nil || ctx.Err() != nil {
				return nil, cmp.Or(err, ctx.Err())
			}
			// The library drops an object that it cannot parse, and only a second try says why.
			if object == nil && entry.Offset != nil {
				if _, err := pdfcpu.ParseObject(ctx, file, *entry.Offset, number, *entry.Generation); errors.Is(err, model.ErrMaxRecursionDepthExceeded) {
					return nil, err
				}
			}
			visit(object)
		}
	}
	return urls, nil
}
