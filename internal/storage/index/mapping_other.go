//go:build !linux

package index

import "go.etcd.io/bbolt"

// A mapping leaves the index's pages to the system.
type mapping struct{}

func (*mapping) shed(*bbolt.Tx) {}
