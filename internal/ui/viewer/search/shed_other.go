//go:build !linux

package search

import index "github.com/blevesearch/bleve_index_api"

func (x *Index) shed(index.Index) (stop func()) { return func() {} }
