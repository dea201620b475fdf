package document

// MayRead reports whether a body of this type may be of a kind that [Read] reads,
// so that it is worth fetching or unpacking.
func MayRead(contentType string) bool {
	return KindOf(contentType, startOfHTML) != Other || IsScript(contentType)
}

var startOfHTML = []byte("<!doctype html>")
