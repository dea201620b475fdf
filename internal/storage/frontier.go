package storage

import "github.com/holdfast/holdfast/internal/storage/frontier"

type (
	// A Frontier holds a run's tasks in the index.
	Frontier = frontier.Frontier
	// A Task is a URL that a run has to deal with.
	Task = frontier.Task
)

// Frontier returns the frontier of that name, as an earlier run left it. With no
// name it is new, and will not outlast the process.
func (s *Store) Frontier(name string) (*Frontier, error) { return frontier.Open(s.db, s.commits, name) }
