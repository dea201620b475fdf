package sources

// An Exemplifier is a Source that can be tried against its live service.
type Exemplifier interface {
	// Examples returns links that the source takes as it is configured now: for
	// each way in which it asks, one that has long existed and one that never has.
	Examples() []Example
}

// An Example is a link whose fate is known.
type Example struct {
	URL    string
	Exists bool
}

// Pair returns the examples for a link that has long existed and one that never has.
func Pair(exists, never string) []Example { return []Example{{exists, true}, {never, false}} }
