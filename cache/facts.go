package cache

import "github.com/holdfast/holdfast/internal/storage"

type (
	// A Link is what the store knows of one URL: its Last [Check], and a History
	// with a [Change] for each new verdict.
	Link = storage.Link
	// A Check is a link.Finding, made At a time.
	Check = storage.Check
	// A Change is a link.Finding, and the time At which it was first made.
	Change = storage.Change

	// A Capture is what one visit to a URL brought back At a time: a link.Finding,
	// a [Standing], and the RecordID of its content.
	Capture = storage.Capture
	// A Standing says what a capture is good for.
	Standing = storage.Standing
	// A Record is one answer in a WARC file, with its URL, Date, Status and ContentType.
	Record = storage.Record
	// A Copy is a [Capture] with the Record that holds its content.
	Copy = storage.Copy

	// A Run is the tally of one finished Command: its Verdicts, and when it Started and Ended.
	Run = storage.Run

	// A Verification counts the Files, Records and Bytes that were read, and lists their Damage.
	Verification = storage.Verification
	// Damage is a stretch of a File that cannot be read, and the Cause.
	Damage = storage.Damage
)

const (
	// Good is a whole answer that was judged alive or moved.
	Good = storage.Good
	// Beside is a good copy of a page whose API's document is the [Good] capture.
	Beside = storage.Beside
	// Bad is anything else. It is kept as evidence, and displaces nothing.
	Bad = storage.Bad
)
