package storage

import "github.com/holdfast/holdfast/internal/storage/frontier"

type (
	// A Frontier holds a run's tasks in the index.
	Frontier = frontier.Frontier
	// A Queue hands out a run's tasks.
	Queue = frontier.Queue
	// A Task is a URL that a run has to deal with.
	Task = frontier.Task
)

// Frontier returns the frontier of that name, as an earlier run left it. With no
// name it is new, and will not outlast the process.
func (s *Store) Frontier(name string) (*Frontier, error) { return frontier.Open(s.db, s.commits, name) }

// List returns an empty list of tasks.
func (s *Store) List() *frontier.List {
	return &frontier.List{Open: func() (*Frontier, error) { return s.Frontier("") }}
}
