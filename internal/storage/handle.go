package storage

// A Handle holds a Store and shows none of its methods. Package cache embeds
// one, so that library users can hand a store to the engine without its plumbing
// becoming their API.
type Handle struct{ store *Store }

// Handle returns a handle on s.
func (s *Store) Handle() Handle { return Handle{s} }

func (h Handle) unwrap() *Store { return h.store }

// Of returns the Store behind a [Handle], or behind a value that embeds one.
func Of(h interface{ unwrap() *Store }) *Store { return h.unwrap() }
